#include "store/history/lookup.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "common/platform/tree.h"
#include "recipes/fields.h"

namespace meshci::history {
namespace {

InputError no_night_on(const std::string& branch) {
  return {.message = fmt::format("no pipeline has ended on a branch '{}'", branch),
          .fix = "`meshci list --json` gives each one's branch"};
}

// A night of the line's scope is preferred to one of another.
std::optional<std::int64_t> night_on(const store::Store& store, const store::Line& line, OtherProjects others) {
  if (const auto id = store.timeline.latest_night(line)) return id;
  if (const auto id = store.timeline.latest_night({line.branch, line.project})) return id;
  if (others == OtherProjects::left_out) return std::nullopt;
  return night_on(store, {line.branch, std::nullopt, line.scope}, OtherProjects::left_out);
}

Result<Pipeline> pipeline_or_branch(const store::Store& store, const std::string& word, const store::Line& line,
                                    OtherProjects others) {
  const auto id = find_pipeline(store, word, line);
  if (id && names_a_pipeline(word)) return store.pipelines.find(*id).value();
  const auto night = night_on(store, {word, line.project, line.scope}, others);
  if (night || id) return store.pipelines.find(night ? *night : *id).value();
  if (names_a_pipeline(word)) return fail(id.error());
  return fail({.message = no_night_on(word).message,
               .fix = "give two pipelines or branches, or two revisions with --job to run on both"});
}

}  // namespace

Result<std::int64_t> find_pipeline(const store::Store& store, const std::string& word, const store::Line& line) {
  if (word == "last" || word == "night" || word == "newest") {
    auto id = word == "newest" ? store.timeline.latest_run(line) : std::nullopt;
    if (!id) id = word == "night" ? store.timeline.latest_night(line) : store.timeline.last_pipeline();
    if (id) return *id;
    if (word == "night" && line.branch) return fail(no_night_on(*line.branch));
    return fail({.message = word == "night" ? "no night has ended yet" : "there is no pipeline yet",
                 .fix = "`meshci run` starts one"});
  }
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), id);
  if (error != std::errc{} || end != word.data() + word.size()) {
    return fail({.message = fmt::format("'{}' is not a pipeline's number", word),
                 .fix = "give a number from `meshci list`, or `last`, `night` or `newest`"});
  }
  if (store.pipelines.header(id)) return id;
  return fail({.message = fmt::format("there is no pipeline {}", id), .fix = "`meshci list` shows them"});
}

Result<Job> find_job(const Pipeline& pipeline, const std::string& name) {
  std::set<std::string> names;
  for (const Job& job : pipeline.jobs) {
    if (job.plan.name == name) return job;
    names.insert(job.plan.name);
  }
  const auto likely = recipes::nearest(name, names);
  return fail({.message = fmt::format("pipeline {} has no job '{}'", pipeline.id, name),
               .fix = likely ? fmt::format("did you mean {}?", *likely)
                             : fmt::format("`meshci show {}` lists its jobs", pipeline.id)});
}

Result<Bisection> find_bisection(const store::Store& store, std::int64_t id) {
  std::vector<Bisection> all = store.bisections.all();
  const auto found = std::ranges::find(all, id, &Bisection::id);
  if (found != all.end()) return std::move(*found);
  return fail({.message = fmt::format("there is no bisection {}", id), .fix = "`meshci bisections` lists them"});
}

std::set<std::string> names_matching(const std::set<std::string>& names, const std::vector<std::string>& patterns) {
  std::set<std::string> matched;
  for (const std::string& pattern : patterns) {
    std::ranges::copy_if(names, std::inserter(matched, matched.end()), [&](const std::string& name) {
      return names.contains(pattern) ? name == pattern : platform::matches(pattern, name);
    });
  }
  return matched;
}

// git shortens no hash to fewer than seven digits by itself.
bool names_a_pipeline(const std::string& word) {
  return word == "last" ||
         (word.size() < 7 && !word.empty() && word.find_first_not_of("0123456789") == std::string::npos);
}

Result<std::pair<Pipeline, Pipeline>> find_pair(const store::Store& store, const std::string& before,
                                                const std::string& after, const store::Line& line,
                                                OtherProjects others) {
  auto newer = pipeline_or_branch(store, after, line, others);
  if (!newer) return fail(newer.error());
  auto older = pipeline_or_branch(store, before, {line.branch, newer->project, newer->scope}, others);
  if (!older) return fail(older.error());
  return std::pair(std::move(*older), std::move(*newer));
}

}  // namespace meshci::history
