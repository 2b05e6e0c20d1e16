#pragma once

#include <string>
#include <vector>

#include "common/core/problem.h"
#include "recipes/fields.h"

namespace meshci::recipes {

// A combination of settings that does not work.
struct Incompatibility {
  ProblemCode code = ProblemCode::incompatible;
  Severity severity = Severity::error;
  std::vector<Value> when;          // Tests, by dotted key, that must all hold.
  std::vector<Value> unless;        // If any of these holds, all is well.
  std::vector<std::string> stages;  // Patterns. Empty for all.
  std::string message;
  std::string fix;
};

// The `rules` of a project file.
std::vector<Incompatibility> read_incompatibilities(Fields& file);

// Those of automodel_rules.yaml.
const std::vector<Incompatibility>& automodel_incompatibilities();

// At most one problem for each message, from the first rule that applies.
std::vector<Problem> check_incompatibilities(const std::vector<Incompatibility>& rules, const Value& config,
                                             const std::string& stage);

}  // namespace meshci::recipes
