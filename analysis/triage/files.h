#pragma once

// Gives the triage engine what it needs from files: logs, dumps, rules and recipes.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/settings.h"
#include "common/core/diagnosis.h"
#include "common/core/error.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::triage {

struct Rules {
  std::string text;  // Of a project's own. Empty if there are only the built-in ones.
  std::shared_ptr<const RuleBook> own;

  const RuleBook& book() const { return own ? *own : RuleBook::built_in(); }
};

// With no path, only the built-in ones.
Result<Rules> read_rules(const std::string& path, const std::vector<std::string>& step_patterns = {});
// Those that a pipeline was planned with. If this version cannot take them, only the built-in ones.
Rules rules_of(const Work& work);

enum class Lists { left_out, joined };
Settings settings_of(const Work& work, Lists lists = Lists::left_out);

// Either can be there without the other: a cut archive has a diagnosis of its start.
struct Reading {
  std::optional<Diagnosis> diagnosis;
  std::vector<InputError> faults;
};

// "-" is standard input.
Reading triage_log(const std::string& path, const RuleBook& rules);

// A folder of flight-recorder dumps, one a rank.
Reading triage_dumps(const platform::Path& folder);

}  // namespace meshci::triage
