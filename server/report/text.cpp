#include "server/report/text.h"

#include <algorithm>

#include <fmt/core.h>

#include "common/logs/text.h"

namespace meshci::report {
namespace {

// This width is right for accented letters, though not for double-width ones.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(logs::shown_text(text), [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string Style::paint(Tone tone, std::string_view text) const {
  constexpr auto kCodes = name_list("", "32", "1;31", "33", "1", "2");
  std::string plain = logs::shown_text(text);
  if (!color || tone == Tone::plain || plain.empty()) return plain;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(tone)), plain);
}

Tone tone_of(const Job& job) {
  if (job.broken()) return job.is_excused() ? Tone::warning : Tone::bad;
  if (job.status == JobStatus::passed) return Tone::good;
  return job.status == JobStatus::running ? Tone::plain : Tone::faint;
}

Tone tone_of(PipelineStatus status) {
  if (status == PipelineStatus::passed) return Tone::good;
  return status == PipelineStatus::failed ? Tone::bad : Tone::warning;
}

std::string table(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows, Style style) {
  std::vector<std::vector<Cell>> all(1);
  for (const std::string& heading : headings) all[0].push_back({heading, Tone::faint});
  all.insert(all.end(), rows.begin(), rows.end());
  std::vector<std::size_t> widths(headings.size());
  for (const auto& row : all) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), width_of(row[column].text));
    }
  }
  std::string text;
  for (const auto& row : all) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += style.paint(row[column].tone, row[column].text);
      text.append(widths[column] - width_of(row[column].text) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string problem_text(const InputError& error, Severity severity, Style style) {
  std::string place = error.file.empty() ? "meshci" : error.file;
  if (error.line > 0) place += fmt::format(":{}", error.line);
  std::string text =
      fmt::format("{}: {}: {}\n", style.paint(Tone::strong, place),
                  style.paint(severity == Severity::error ? Tone::bad : Tone::warning, name_of(severity)),
                  style.paint(Tone::plain, error.message));
  if (!error.fix.empty()) text += fmt::format("  fix: {}\n", style.paint(Tone::plain, error.fix));
  return text;
}

std::string problem_text(const JobPlan& job, const Problem& problem, Style style) {
  // The file and the line do not say which of its jobs is meant.
  const std::string message = job.variant ? fmt::format("{}: {}", *job.variant, problem.message) : problem.message;
  return problem_text({job.recipe, problem.line, message, problem.fix}, problem.severity, style);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string number_text(std::optional<double> number) {
  if (!number) return "-";
  constexpr double kTooLongForFour = 1e4;
  const bool is_large = std::abs(*number) >= kTooLongForFour && std::abs(*number) < 1e9;
  return is_large ? fmt::format("{:.0f}", *number) : fmt::format("{:.4g}", *number);
}

std::string near_path(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path here = std::filesystem::current_path(ignored);
  const std::string relative = here.has_filename() ? path.lexically_relative(here) : "";
  const bool is_fit = !relative.empty() && !relative.starts_with("..") && !relative.starts_with('-');
  return is_fit ? relative : path.string();
}

}  // namespace meshci::report
