#pragma once

// Reads the files that triage needs: logs, dumps, rules and recipes.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/triage/job_files.h"
#include "analysis/triage/rules/rules.h"
#include "analysis/triage/scan/settings.h"
#include "common/core/diagnosis.h"
#include "common/core/error.h"
#include "common/core/recipe.h"
#include "common/platform/files.h"

namespace meshci::triage {

struct Rules {
  std::string text;  // The project's own rules. It is empty if there are only the built-in ones.
  std::shared_ptr<const RuleBook> own;

  const RuleBook& book() const { return own ? *own : RuleBook::built_in(); }
};

// With an empty path this gives the built-in rules.
Result<Rules> read_rules(const std::string& path, const std::vector<std::string>& step_patterns = {});
// The rules and step patterns that a job was planned with. This can fail if another version of meshci planned it.
Result<Rules> rules_of(const Work& work);

enum class Lists { left_out, joined };
Settings settings_of(const Work& work, Lists lists = Lists::left_out);

// A file can give both a diagnosis and faults: an archive that is cut short is diagnosed as far as it goes.
struct Reading {
  std::optional<Diagnosis> diagnosis;
  std::vector<InputError> faults;
  std::size_t file = 0;  // Of a job's several files, the one that holds the cause.
};

// The path "-" means standard input.
Reading triage_job(const JobFiles& files, const RuleBook& rules);

// Diagnoses a folder of flight-recorder dumps, one for each rank.
Reading triage_dumps(const platform::Path& folder);

}  // namespace meshci::triage
