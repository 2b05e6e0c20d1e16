#include <algorithm>
#include <csignal>
#include <ranges>

#include "analysis/triage/summary/summary.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostSymptoms = 6;
constexpr std::size_t kMostSurvived = 2;

Category apparent_category(const Clue& clue) {
  if (clue.role != Role::exit) return clue.category;
  if (clue.fatal_signal() == 0) return Category::unknown;
  return clue.fatal_signal() == SIGKILL ? Category::host_oom : Category::crash;
}

const char* why_not(const Clue& clue, const Clue& root) {
  if (clue.role == Role::exit && clue.fatal_signal() == SIGKILL) {
    return &clue > &root
               ? "a launcher kills the ranks that do not leave after a failure, and nothing says that memory ran out"
               : "a SIGKILL alone does not say who sent it";
  }
  if (clue.role == Role::exit || clue.category == Category::crash) {
    return root.is_timeout() ? "the watchdog aborts a rank that has waited too long"
                             : "a process that has failed, or lost its peers, often crashes on its way out";
  }
  if (clue.is_timeout()) return "ranks time out when they wait for one that has failed";
  if (clue.role == Role::symptom) return "ranks lose their connections when a peer ends";
  if (clue.role == Role::teardown) return "launchers stop what is left of a job after any failure";
  if (clue.role == Role::external) return "the job had already gone wrong, and was still there when this ended it";
  if (root.is_external(Category::host_oom)) return "it follows from the process that was killed";
  if (!clue.fatal && &clue < &root) return "it was only logged, and its process did not end by it";
  return &clue > &root ? "it came after the cause" : "it follows from the cause, which was reported later";
}

}  // namespace

std::vector<Symptom> symptoms_of(const Clue* root, const Diagnosis& diagnosis, const Episode& episode) {
  std::vector<Symptom> symptoms;
  const auto add = [&](const Clue& clue, const char* reason) {
    const Category look = apparent_category(clue);
    if (look == Category::unknown || look == diagnosis.category || clue.evidence.empty() ||
        symptoms.size() >= kMostSymptoms || std::ranges::count(symptoms, look, &Symptom::category) > 0) {
      return false;
    }
    const auto quoted = std::ranges::find_if(
        clue.evidence, [&](const Evidence& line) { return line.text.starts_with(clue.message.substr(0, 40)); });
    const Evidence& line = clue.role == Role::exit || quoted == clue.evidence.end() ? clue.evidence.back() : *quoted;
    symptoms.push_back({line.line, line.text, look, reason});
    return true;
  };
  for (const Clue& clue : episode.clues) {
    if (root != nullptr && apparent_category(clue) != apparent_category(*root)) add(clue, why_not(clue, *root));
  }
  std::size_t survived = 0;
  for (auto clue = episode.survived.rbegin(); clue != episode.survived.rend() && survived < kMostSurvived; ++clue) {
    survived += static_cast<std::size_t>(add(*clue, "the job went on after it"));
  }
  std::ranges::stable_sort(symptoms, {}, &Symptom::line);
  return symptoms;
}

}  // namespace meshci::triage
