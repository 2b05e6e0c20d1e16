#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/metrics.h"
#include "common/core/json.h"
#include "common/platform/git.h"
#include "server/operations/bisect.h"
#include "server/operations/revision.h"
#include "store/history/review.h"

namespace meshci::operations {
namespace {

Result<void> set_values(const BisectRequest& asked, BisectionGoal& goal) {
  const auto is_fit = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (asked.variable.empty() || std::isdigit(static_cast<unsigned char>(asked.variable[0])) != 0 ||
      !std::ranges::all_of(asked.variable, is_fit)) {
    return fail({.message = fmt::format("'{}' cannot be a variable's name", asked.variable),
                 .fix = "use letters, digits and _"});
  }
  if (asked.values.size() < 2 || std::set(asked.values.begin(), asked.values.end()).size() < asked.values.size()) {
    return fail({.message = "--values needs two or more, each once",
                 .fix = "list them from the good one to the bad one: 5.1.0,5.2.0,5.3.0"});
  }
  const auto commit = platform::git_commit_of(goal.tree, asked.at);
  if (!commit) return fail(commit.error());
  goal.commit = *commit;
  goal.variable = asked.variable;
  goal.values = asked.values;
  goal.good = asked.values.front();
  goal.bad = asked.values.back();
  return {};
}

Result<void> set_commits(const std::string& good, const std::string& bad, BisectionGoal& goal) {
  for (const auto& [revision, hash] : {std::pair(&good, &goal.good), std::pair(&bad, &goal.bad)}) {
    const auto commit = platform::git_commit_of(goal.tree, *revision);
    if (!commit) return fail(commit.error());
    *hash = *commit;
  }
  if (goal.good == goal.bad) {
    return fail({.message = fmt::format("the good and the bad commit are both {}", goal.good.substr(0, 8)),
                 .fix = "if the job has begun to fail with no new commit, `meshci show` says what else changed"});
  }
  const std::string base = platform::git_merge_base(goal.tree, goal.good, goal.bad);
  goal.finds_fix = base == goal.bad;
  if (goal.finds_fix || base == goal.good) return {};
  return fail({goal.tree, 0, fmt::format("neither of {} and {} is in the other's history", good, bad),
               base.empty()
                   ? "if this is a shallow clone, fetch more of it"
                   : fmt::format("they part at {}: give that as --good to find the break, or as --bad to find the fix",
                                 base.substr(0, 12))});
}

// An end that lacks the job could only ever be inconclusive.
Result<void> set_recipe(const Request& request, const BisectRequest& asked, const store::StateDir& state,
                        BisectionGoal& goal) {
  const bool of_values = !goal.values.empty();
  const auto& [older, newer] = of_values        ? std::tie(goal.commit, goal.commit)
                               : goal.finds_fix ? std::tie(goal.bad, goal.good)
                                                : std::tie(goal.good, goal.bad);
  return choose_recipe({request, {goal.key}}, {older}, newer, asked.todays_recipe, state)
      .map([&](const RecipeChoice& chosen) { goal.todays_recipe = chosen.todays_recipe; });
}

}  // namespace

Result<Bisection> new_bisection(const Request& request, const BisectRequest& asked, const store::Store& store,
                                Time now) {
  const auto planned =
      plan_named_jobs(request, {asked.values.empty() ? asked.bad : asked.at, asked.good}, store.state());
  if (!planned) return fail(planned.error());
  const std::vector<PlannedJob>& jobs = planned->plan.jobs;
  if (jobs.size() != 1) {
    return fail({.message = fmt::format("--job matches {} jobs, and a bisection follows one", jobs.size()),
                 .fix = "name the cheapest that shows the fault"});
  }
  if (asked.metric && !regression::kind_of(*asked.metric)) {
    return fail({.message = fmt::format("there is no metric '{}'", *asked.metric),
                 .fix = "use tps, peak_mem_gib, last_loss, duration_s, or another that `meshci history` shows"});
  }
  const PipelineHeader next{.id = INT64_MAX,
                            .project = planned->plan.project,
                            .scope = request.scope,
                            .source = source_of(request, planned->project)};
  Bisection bisection{.goal = {.project = next.project,
                               .scope = next.scope,
                               .tree = next.source.tree,
                               .project_file = next.source.project_file,
                               .job = jobs[0].name,
                               .key = jobs[0].key(),
                               .metric = asked.metric,
                               .threshold = asked.threshold},
                      .branch = next.source.branch,
                      .created_at = now};
  if (next.source.commit.empty() && !platform::git(bisection.goal.tree, {"rev-parse", "--git-dir"}))
    return fail({bisection.goal.tree, 0, "this is not in a git repository",
                 "bisection runs commits, so commit the project first"});
  std::string good = asked.good;
  if (good.empty() && asked.values.empty()) {
    const auto run = history::last_good_run(store, next, jobs[0].key(), asked.metric.has_value());
    if (!run)
      return fail({.message = fmt::format("job {} has no good run on this branch", jobs[0].name),
                   .fix = "name a commit at which it works with --good"});
    good = run->where.commit;
  }
  const auto set =
      asked.values.empty() ? set_commits(good, asked.bad, bisection.goal) : set_values(asked, bisection.goal);
  return set.and_then([&] { return set_recipe(request, asked, store.state(), bisection.goal); }).map([&] {
    return std::move(bisection);
  });
}

Result<Candidates> candidates_of(const BisectionGoal& goal) {
  const auto& [older, newer] = goal.finds_fix ? std::tie(goal.bad, goal.good) : std::tie(goal.good, goal.bad);
  Candidates all{.names = {older}, .parents = {{}}};
  for (std::size_t index = 1; index < goal.values.size(); ++index) {
    all.names.push_back(goal.values[index]);
    all.parents.push_back({index - 1});
  }
  if (goal.values.empty()) {
    for (const std::string& end : {older, newer}) {
      if (const auto known = platform::git_commit_of(goal.tree, end); !known) return fail(known.error());
    }
    std::map<std::string, std::size_t> places{{older, 0}};
    const auto add = [&](const std::string& hash, std::vector<std::size_t> parents) {
      places[hash] = all.names.size();
      all.names.push_back(hash);
      all.parents.push_back(std::move(parents));
    };
    for (const platform::GitCommit& commit : platform::git_range(goal.tree, older, newer)) {
      std::vector<std::size_t> parents;
      for (const std::string& parent : commit.parents) {
        if (!places.contains(parent)) add(parent, {});
        parents.push_back(places[parent]);
      }
      add(commit.hash, std::move(parents));
    }
  }
  if (all.names.size() <= policy::kMostCandidates) return all;
  return fail({.message = fmt::format("there are {} candidates, and a bisection takes {} at most", all.names.size(),
                                      policy::kMostCandidates),
               .fix = "give ends that are closer together"});
}

}  // namespace meshci::operations
