#pragma once

// The pieces that every text report is made of.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/error.h"
#include "common/core/pipeline.h"

namespace meshci::report {

enum class Tone { plain, good, bad, warning, strong, faint };

struct Style {
  bool color = false;

  // Text from recipes and logs passes through here, which strips whatever a terminal would act on.
  std::string paint(Tone tone, std::string_view text) const;
};

Tone tone_of(const Job& job);
Tone tone_of(PipelineStatus status);

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

// Left-aligned columns under faint headings.
std::string table(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows, Style style);

// "file:line: error: message", and the fix on a line of its own.
std::string problem_text(const InputError& error, Severity severity, Style style);
std::string problem_text(const JobPlan& job, const Problem& problem, Style style);

// "1 job", "2 jobs"
std::string counted(std::int64_t count, std::string_view noun);

// Four significant digits, or "-".
std::string number_text(std::optional<double> number);

// Relative to the current folder if it is inside it, which is shorter to read and to paste.
std::string near_path(const std::filesystem::path& path);

}  // namespace meshci::report
