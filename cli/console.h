#pragma once

#include <unistd.h>

#include <string_view>

#include "cli/command.h"
#include "common/core/error.h"
#include "common/core/problem.h"
#include "server/report/documents.h"
#include "server/report/text.h"

namespace meshci::cli {

// Opens /dev/null on any of the three that is closed. Else a database could take its number and be printed into.
void fill_standard_descriptors();

// Whether the cursor can be moved on this descriptor.
bool is_terminal(int descriptor);

// Colour only on a terminal, and never with NO_COLOR.
report::Style style_for(int descriptor);

// To standard output. Throws if it cannot be written, so that a full disk does not pass for a finished report.
void print(std::string_view text);

// Prints the document with --json, and otherwise `as_text(arguments..., style)`.
ExitCode print_document(const Options& options, const auto& document, auto as_text, const auto&... arguments) {
  print(options.json ? report::to_json(document) : as_text(arguments..., style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

// To standard error, which a run outlives: failures are ignored.
void print_aside(std::string_view text);

// One line to standard error, without the control characters that a name or a message in it may hold.
void print_remark(const std::string& line);

void print_problem(const InputError& error, Severity severity);
void print_warnings(const std::vector<InputError>& warnings);

}  // namespace meshci::cli
