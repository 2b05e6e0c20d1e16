#include <algorithm>
#include <array>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/triage/files.h"
#include "store/history/baseline.h"

namespace meshci::history {
namespace {

// Automodel's launchers are told these, and train the same whatever they are.
constexpr std::array<std::string_view, 4> kLabelVariables{"CI_JOB_STAGE", "KNOWN_ISSUE_ID", "RECIPE_OWNER", "TIME"};

// Of `ci:` only what reaches the job counts, and that is in its command and variables by now. So an edit of an owner, a
// time limit or a tolerance cannot turn a red job green.
triage::Settings training_settings(const JobSetup& setup, bool reads_config) {
  const Work& work = setup.work;
  triage::Settings settings = reads_config ? triage::settings_of(work, triage::Lists::joined) : work.variables;
  std::erase_if(settings, [](const auto& one) {
    return one.first.starts_with("ci.") || std::ranges::count(kLabelVariables, one.first) > 0;
  });
  settings["ci.command"] = work.command;
  settings["ci.launcher"] = name_of(work.launcher);
  for (const PhaseConfig& phase : work.later_configs) {
    for (const auto& [key, value] : triage::settings_of({.config = phase.config}, triage::Lists::joined)) {
      if (!key.starts_with("ci.")) settings[key] += "\n" + value;
    }
  }
  if (setup.plan.has_phases) settings["its phases"] = "apart";
  return settings;
}

std::vector<std::string> changed_settings(const JobSetup& earlier, const JobSetup& later) {
  const bool reads_config = earlier.work.config != later.work.config;
  std::vector<std::pair<std::string, std::string>> unshared;
  std::ranges::set_symmetric_difference(training_settings(earlier, reads_config),
                                        training_settings(later, reads_config), std::back_inserter(unshared));
  std::set<std::string> names;
  for (const auto& [name, value] : unshared) names.insert(name);
  // A bisection asks what the value does to the numbers, so they are held to those without it.
  names.erase(later.tried_variable.substr(0, later.tried_variable.find('=')));
  return {names.begin(), names.end()};
}

std::optional<Restart> first_change(const JobSetup& earlier, const JobSetup& later) {
  const JobPlan& was = earlier.plan;
  const JobPlan& is = later.plan;
  if (const std::string& text = later.work.expectation.baseline; text != earlier.work.expectation.baseline)
    return Restart{"baseline", text.empty() ? "ci.baseline is gone" : fmt::format("ci.baseline is now '{}'", text)};
  if (is.cluster != was.cluster)
    return Restart{"cluster", fmt::format("its cluster changed from {} to {}", was.cluster, is.cluster)};
  if (is.recipe != was.recipe) return Restart{"recipe", fmt::format("its recipe moved from {}", was.recipe)};
  if (is.nodes != was.nodes || is.gpus_per_node != was.gpus_per_node) {
    return Restart{"size", fmt::format("its size changed from {} × {} to {} × {} ranks", was.nodes, was.gpus_per_node,
                                       is.nodes, is.gpus_per_node)};
  }
  if (const auto names = changed_settings(earlier, later); !names.empty()) {
    constexpr std::size_t kNamed = 3;
    return Restart{"recipe",
                   fmt::format("its recipe changed ({}{})",
                               fmt::join(std::span(names).first(std::min(names.size(), kNamed)), ", "),
                               names.size() > kNamed ? fmt::format(" and {} more", names.size() - kNamed) : "")};
  }
  if (!earlier.gpu.empty() && !later.gpu.empty() && earlier.gpu != later.gpu)
    return Restart{"gpu", fmt::format("its GPU changed from {} to {}", earlier.gpu, later.gpu)};
  // New golden values say that new numbers are meant. Deleting the file says nothing of the kind.
  if (const std::string& golden = later.work.expectation.golden_text;
      !golden.empty() && golden != earlier.work.expectation.golden_text)
    return Restart{"golden", "its golden file changed"};
  return std::nullopt;
}

}  // namespace

std::optional<Restart> change_between(const JobSetup& earlier, const JobSetup& later) {
  auto restart = first_change(earlier, later);
  const Work& was = earlier.work;
  const Work& is = later.work;
  if (restart) restart->keeps_steps = is.command == was.command && is.expectation.baseline == was.expectation.baseline;
  return restart;
}

}  // namespace meshci::history
