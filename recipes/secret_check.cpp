#include "recipes/secret_check.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "common/core/text.h"
#include "common/platform/process.h"
#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

std::string longest_unquoted_piece(const std::string& value) {
  static const RE2 unquoted(R"(([^\x00-\x20"'\\\x7F]+))", RE2::Latin1);
  std::string longest;
  re2::StringPiece rest(value);
  for (std::string piece; RE2::FindAndConsume(&rest, unquoted, &piece);) {
    if (piece.size() > longest.size()) longest = piece;
  }
  return longest;
}

// Every text of a job that is stored or shown, apart from its problems, with a line break around each.
std::string stored_text_of(const Recipe& recipe) {
  const Work& work = recipe.work;
  std::vector<std::string> texts = {recipe.name, recipe.variant.value_or(""), recipe.command_across_nodes, work.command,
                                    work.config};
  for (const PhaseConfig& phase : work.later_configs) texts.push_back(phase.config);
  for (const Variables* values : {&work.variables, &work.modules}) {
    for (const auto& [name, value] : *values) texts.push_back(value);
  }
  return fmt::format("\n{}\n", fmt::join(texts, "\n"));
}

}  // namespace

SecretCheck::SecretCheck(platform::Path tree)
    : tree_(std::move(tree)), variables_(platform::own_variables()), mask_(logs::secrets_in(variables_)) {
  for (const auto& [name, value] : variables_) {
    for (const std::string& secret : logs::secrets_in(name, value))
      secrets_.push_back({name, secret, longest_unquoted_piece(secret)});
  }
}

bool SecretCheck::is_in(const Secret& secret, const std::string& text, const Recipe& recipe) const {
  if (secret.piece.empty() || !has(text, secret.piece)) return false;
  const bool is_short = secret.piece.size() < logs::kShortestSecret;
  if (!is_short && logs::names_a_secret(secret.variable)) return true;
  // The rest can match by chance, as DB_PASSWORD=test does, or a hash in CI_COMMIT_MESSAGE. So a short one must stand
  // alone, and none counts if the job's own files spell it out.
  const std::string alone = fmt::format(R"([\s=:'"]{}[\s@'"\\])", RE2::QuoteMeta(secret.piece));
  if (is_short && !RE2::PartialMatch(text, RE2(alone, RE2::Latin1))) return false;
  const auto spells_it = [&](const std::string& path) {
    return has(platform::read_input(tree_ / path, yaml::kMaxBytes).value_or(""), secret.piece);
  };
  return !spells_it(recipe.path) && std::ranges::none_of(recipe.inputs, spells_it);
}

bool SecretCheck::block_if_leaking(Recipe& recipe) const {
  for (Problem& problem : recipe.problems) mask_.apply(problem.message);
  const std::string text = secrets_.empty() ? "" : stored_text_of(recipe);
  std::set<std::string> names;
  std::vector<std::string> values;
  for (const Secret& secret : secrets_) {
    if (!is_in(secret, text, recipe)) continue;
    names.insert(secret.variable);
    values.push_back(secret.value);
  }
  if (names.empty()) return false;
  const logs::Mask found(values);
  found.apply(recipe.name);
  if (recipe.variant) found.apply(*recipe.variant);
  for (MatrixValue& cell : recipe.matrix) found.apply(cell.value);
  recipe.work = {};
  recipe.command_across_nodes.clear();
  recipe.problems.push_back(
      {ProblemCode::invalid_recipe, Severity::error,
       fmt::format("the job's command or configuration holds the value of {}, and meshci stores no secret",
                   fmt::join(names, " and ")),
       1, "have the job read the variable when it runs, and name it in the cluster's pass_env"});
  return true;
}

void SecretCheck::mask(SkippedRecipe& skipped) const {
  Recipe job{.path = skipped.recipe, .variant = skipped.variant};
  if (block_if_leaking(job)) skipped.variant = job.variant;
}

}  // namespace meshci::recipes
