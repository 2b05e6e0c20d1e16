#include "server/operations/retriage.h"

#include <map>

#include <fmt/core.h>

#include "analysis/triage/files.h"
#include "scheduler/driver/attempt_steps.h"
#include "server/operations/request.h"

namespace meshci::operations {
namespace {

// Nothing if the project is no longer where it was.
Result<std::optional<triage::Rules>> current_rules(const Source& source) {
  if (!platform::is_present(source.project_file.empty() ? source.tree : source.project_file)) return std::nullopt;
  const auto project = load_project({.tree = source.tree, .project_file = source.project_file});
  if (!project) return fail(project.error());
  auto rules = triage::read_rules(project->triage_rules, project->step_patterns);
  if (!rules) return fail(rules.error());
  return std::move(*rules);
}

class RuleFinder {
 public:
  explicit RuleFinder(std::vector<InputError>& warnings) : warnings_(warnings) {}

  Result<void> use_file(const std::string& path) {
    return triage::read_rules(path).map([this](triage::Rules rules) { given_ = std::move(rules); });
  }

  // Returns null if the pipeline must keep the rules that it ran with.
  Result<const triage::Rules*> rules_for(const Source& source) {
    if (given_) return &*given_;
    const auto key = std::pair(source.tree, source.project_file);
    if (!by_project_.contains(key)) {
      auto rules = current_rules(source);
      if (!rules) return fail(rules.error());
      if (!*rules)
        warnings_.push_back({source.tree, 0, "this project is gone, so its pipelines keep the rules that they ran with",
                             "name others with --rules"});
      by_project_[key] = std::move(*rules);
    }
    return by_project_[key] ? &*by_project_[key] : nullptr;
  }

 private:
  std::vector<InputError>& warnings_;
  std::optional<triage::Rules> given_;
  std::map<std::pair<std::string, std::string>, std::optional<triage::Rules>> by_project_;
};

void diagnose_again(const store::Store& store, const Pipeline& pipeline, const triage::Rules* rules, Retriage& done,
                    std::vector<std::int64_t>& ids) {
  for (const Job& job : pipeline.jobs) {
    for (const Attempt& attempt : job.attempts) {
      // One whose agents never started was not judged by rules.
      if (!attempt.diagnosis || store.attempts.events_of(attempt.id).empty()) continue;
      try {
        const auto used = rules != nullptr ? *rules : triage::rules_of(store.jobs.work_of(job.id));
        if (!used) throw EnvironmentError("the rules that it was planned with cannot be used: " + used.error().message);
        done.attempts.push_back({pipeline.id, job.plan.name, attempt.number, *attempt.diagnosis,
                                 driver::rediagnose(store, pipeline.cluster_of(job), job, attempt, used->book())});
        ids.push_back(attempt.id);
      } catch (const EnvironmentError& error) {
        done.warnings.push_back({.message = fmt::format("job {} of pipeline {} keeps its diagnosis: {}", job.plan.name,
                                                        pipeline.id, error.what())});
      }
    }
  }
}

}  // namespace

Result<Retriage> retriage(store::Store& store, const RetriageRequest& request) {
  Retriage done;
  RuleFinder finder(done.warnings);
  if (!request.rules_file.empty()) {
    if (const auto used = finder.use_file(request.rules_file); !used) return fail(used.error());
  }
  std::vector<std::int64_t> ids;
  for (const std::int64_t id : request.pipeline ? std::vector{*request.pipeline} : store.diagnoses.pipelines()) {
    const Pipeline pipeline = store.pipelines.find(id).value_or(Pipeline{});
    if (pipeline.logs_removed) continue;
    const auto rules = finder.rules_for(pipeline.source);
    if (!rules) return fail(rules.error());
    diagnose_again(store, pipeline, *rules, done, ids);
  }
  for (std::size_t index = 0; index < ids.size() && !request.dry_run; ++index)
    store.diagnoses.replace(ids[index], done.attempts[index].after);
  return done;
}

}  // namespace meshci::operations
