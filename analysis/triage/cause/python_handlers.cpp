#include <string>
#include <vector>

#include "analysis/triage/cause/hidden_failure.h"
#include "analysis/triage/rules/pattern.h"
#include "common/core/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kNoCode = std::string_view::npos;

std::size_t indent_of(std::string_view line) {
  const std::size_t indent = line.find_first_not_of(" \t\r");
  return indent == kNoCode || line[indent] == '#' ? kNoCode : indent;
}

// Returns the text of the `except` clauses of the `try` at line `start`.
std::string handlers_of(const std::vector<std::string_view>& lines, std::size_t start) {
  const std::size_t indent = indent_of(lines[start]);
  std::string handlers;
  for (std::size_t at = start + 1; at < lines.size(); ++at) {
    const std::size_t own = indent_of(lines[at]);
    if (own == kNoCode) continue;
    if (own < indent || (own == indent && !lines[at].substr(own).starts_with("except"))) break;
    if (own == indent || !handlers.empty()) handlers.append(lines[at]).push_back('\n');
  }
  return handlers;
}

}  // namespace

bool prints_and_goes_on(std::string_view code) {
  static const Pattern handlers(R"((?s)\bexcept\b(.*))");
  static const Pattern prints(R"(traceback|print_exc|format_exc|\.exception\(|exc_info)");
  static const Pattern leaves(R"(\braise\b|exit\( *[^0) ])");
  const std::vector<std::string_view> found = handlers.groups_in(code);
  return !found.empty() && prints.is_in(found[1]) && !leaves.is_in(found[1]);
}

bool is_handled_at(std::string_view source, int line) {
  const std::vector<std::string_view> lines = split(source, '\n');
  if (line < 1 || line > std::ssize(lines)) return false;
  // Going upwards, each line with a new least indent opens a block that contains the given line.
  std::size_t least = kNoCode;
  for (std::size_t at = line; at-- > 0 && least > 0;) {
    const std::size_t indent = indent_of(lines[at]);
    if (indent >= least) continue;
    least = indent;
    if (lines[at].substr(indent).starts_with("try:") && prints_and_goes_on(handlers_of(lines, at))) return true;
  }
  return false;
}

}  // namespace meshci::triage
