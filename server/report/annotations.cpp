#include <fmt/core.h>

#include "common/core/words.h"
#include "server/report/plan_text.h"

namespace meshci::report {
namespace {

// A newline in a recipe's text could otherwise start a command of its own.
std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char letter : text) {
    safe += special.find(letter) == std::string_view::npos ? std::string(1, letter)
                                                           : fmt::format("%{:02X}", static_cast<int>(letter));
  }
  return safe;
}

}  // namespace

std::string annotation(std::string_view level, const std::string& title, const InputError& problem) {
  constexpr std::string_view kInProperty = "%\r\n:,";
  return fmt::format("::{} file={},line={},title={}::{}\n", level, escaped(problem.file, kInProperty),
                     std::max(problem.line, 1), escaped(title, kInProperty),
                     escaped(problem.message + (problem.fix.empty() ? "" : "\nfix: " + problem.fix), "%\r\n"));
}

std::string plan_annotations(const Plan& plan, const std::string& prefix) {
  std::string text;
  for (const PlannedJob& job : plan.jobs) {
    const std::string file = prefix + job.recipe;
    for (const Problem& problem : job.problems) {
      text += annotation(name_of(problem.severity), fmt::format("{} in {}", words_of(problem.code), job.name),
                         {file, problem.line, problem.message, problem.fix});
    }
    if (job.nodes_source == NodesSource::inferred && !job.blocked()) {
      text += annotation(
          "notice", fmt::format("{} is given {} nodes", job.name, job.nodes),
          {file, job.ci_line, kInferredCaveat, fmt::format("set ci.nodes to {} or more", job.nodes_to_declare)});
    }
  }
  return text;
}

}  // namespace meshci::report
