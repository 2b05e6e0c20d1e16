// Chooses the jobs that a change can affect. One observation adds a job, and only a record that still holds drops one.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "common/platform/git.h"
#include "common/platform/reach.h"
#include "scheduler/policy/budget.h"
#include "scheduler/policy/cover.h"
#include "scheduler/policy/moves.h"
#include "server/operations/changes.h"
#include "server/operations/claims.h"
#include "server/operations/drift.h"
#include "server/operations/job_records.h"
#include "server/operations/selection.h"
#include "server/operations/set_up.h"

namespace meshci::operations {
namespace {

constexpr std::size_t kMostReasons = 5;

void add_reason(PlannedJob& job, SelectionReason reason) {
  JobChoice& choice = job.choice ? *job.choice : job.choice.emplace();
  if (choice.reasons.size() < kMostReasons) {
    choice.reasons.push_back(std::move(reason));
  } else {
    ++choice.more_reasons;
  }
}

std::pair<ReasonKind, const char*> meaning_of(changes::Why why) {
  switch (why) {
    case changes::Why::ran:
      return {ReasonKind::function, "the job ran that code"};
    case changes::Why::imported:
      return {ReasonKind::import, "the job imported code which that affects"};
    case changes::Why::may_load:
      return {ReasonKind::import, "the job may import that file"};
    case changes::Why::opened:
      return {ReasonKind::file, "the job opened that file"};
    case changes::Why::listed:
      return {ReasonKind::file, "the job listed that folder"};
    case changes::Why::unknown:
      break;
  }
  return {ReasonKind::unknown_change, "no record can show which jobs that affects"};
}

SelectionReason reason_from(const changes::Change& change, changes::Why why) {
  const auto [kind, words] = meaning_of(why);
  return {kind, change.path, changes::is_function(change) ? std::optional(change.name) : std::nullopt,
          fmt::format("{}: {}, and {}", change.path, changes::describe(change), words)};
}

// The project file and its triage rules bear on every job.
std::vector<std::string> own_files_of(const recipes::Project& project) {
  std::vector<std::string> paths;
  for (const std::string& file : {project.file, project.triage_rules}) {
    for (const platform::Path& tree : {project.tree, project.exported_from}) {
      if (!file.empty() && !tree.empty()) paths.push_back(std::filesystem::relative(file, tree));
    }
  }
  return paths;
}

class Chooser {
 public:
  Chooser(const Request& request, Planned& planned, const JobRecords& records, const Comparison& comparison,
          TreeChanges change)
      : request_(request),
        project_(planned.project),
        plan_(planned.plan),
        records_(records),
        change_(std::move(change)),
        claims_(project_.tree, change_.paths),
        drift_(comparison),
        selection_{.base = comparison.older, .branch = records.branch} {
    for (const Cluster& cluster : project_.clusters)
      set_ups_.try_emplace(cluster.name, cluster.remote.setup, comparison);
  }

  void choose() && {
    add_claims();
    for (PlannedJob& job : plan_.jobs) {
      add_observed(job);
      if (!job.choice) add_named(job);
    }
    const std::vector<ChangedFunction> unrun = unrun_functions();
    // It costs time to learn whether a record still holds, which for a selected job matters only to `unrun`.
    for (PlannedJob& job : plan_.jobs) {
      if (!job.choice || !unrun.empty() || !has_own_record(job)) add_doubt(job);
    }
    (selection_.unknown.empty() ? selection_.untested : selection_.possibly_untested) = unrun;
    add_related();
    mark_cover();
    narrow();
  }

 private:
  bool will_run(const PlannedJob& job) const {
    return policy::enqueue(job, request_.with_quarantined).status == JobStatus::queued;
  }

  bool has_own_record(const PlannedJob& job) const {
    const JobRecord* record = records_.of(job);
    return record != nullptr && record->is_same_work && !job.blocked();
  }

  // A job that no cluster takes has no set-up.
  const SetUp& set_up_of(const PlannedJob& job) { return set_ups_.try_emplace(job.cluster).first->second; }

  PlannedJob* base_of(const PlannedJob& job) {
    return job.needs ? &*std::ranges::find(plan_.jobs, *job.needs, &PlannedJob::name) : nullptr;
  }

  void add_claims() {
    for (const std::string& path : own_files_of(project_)) {
      const auto changed = claims_.claim(path);
      if (!changed || !code_.insert(*changed).second) continue;
      for (PlannedJob& job : plan_.jobs)
        add_reason(job, {ReasonKind::recipe, changed, {}, *changed + " has changed, and holds for every job"});
    }
    for (PlannedJob& job : plan_.jobs) {
      const CodeRecord* record = has_own_record(job) ? records_.of(job)->code.get() : nullptr;
      for (const std::string& path : claims_.claim(job)) {
        job.touched = true;
        // What a change to a module means is for the record to say, if the job imported it.
        if (record == nullptr || !record->imported.contains(path))
          add_reason(job, {ReasonKind::recipe, path, {}, path + " has changed, and the job is planned from it"});
      }
    }
    for (const SkippedRecipe& skipped : plan_.skipped) claims_.claim(skipped.recipe);
    for (const std::string& path : change_.paths) {
      const bool is_only_planned = claims_.claimed().contains(path) && !changes::is_python(path);
      if (is_only_planned) {
        change_.passive.insert(path);
        change_.data.erase(path);
      }
      if (!is_only_planned && !is_under_any(project_.documentation, path)) code_.insert(path);
    }
  }

  void add_observed(PlannedJob& job) {
    const JobRecord* record = records_.of(job);
    std::vector<std::pair<changes::Why, std::size_t>> reached;
    for (std::size_t index = 0; record != nullptr && index < change_.changes.size(); ++index) {
      if (const auto why = change_.reach_of(change_.changes[index], *record->code)) reached.emplace_back(*why, index);
    }
    std::ranges::sort(reached);
    for (const auto& [why, index] : reached) {
      const changes::Change& change = change_.changes[index];
      add_reason(job, reason_from(change, why));
      const bool runs_it =
          changes::is_function(change) ? changes::ran_function(change, *record->code) : why != changes::Why::unknown;
      if (runs_it) parts_[job.name].push_back(index);
    }
  }

  // What the job may use without its record showing it.
  void add_named(PlannedJob& job) {
    for (const std::string& path : change_.passive) {
      if ((!changes::is_python(path) || !has_own_record(job)) && names_file(job.work, path))
        add_reason(job, {ReasonKind::file, path, {}, path + " has changed, and the job's command or recipe names it"});
    }
    const JobRecord* record = records_.of(job);
    const std::set<std::string> names = names_in(job.work.command + "\n" + job.work.config, "");
    const SetUp& set_up = set_up_of(job);
    for (const changes::Change& change : change_.changes) {
      const auto add = [&](ReasonKind kind, const char* why) {
        add_reason(job,
                   {kind, change.path, {}, fmt::format("{}: {}, and {}", change.path, changes::describe(change), why)});
      };
      const bool is_removed =
          change.kind == changes::Kind::removed_function || change.kind == changes::Kind::removed_import;
      if (is_removed && names.contains(change.name) && record != nullptr &&
          record->code->imported.contains(change.path))
        add(ReasonKind::import, "the job's command or recipe has that name");
      if (set_up.names(change.path)) add(ReasonKind::file, "the cluster's set-up lines may use that file");
    }
  }

  std::optional<SelectionReason> doubt_of(const PlannedJob& job) {
    const JobRecord* record = records_.of(job);
    const auto because = [&](const std::string& why) {
      return SelectionReason{.file = *code_.begin(),
                             .message = fmt::format("{} has changed, and {}", *code_.begin(), why)};
    };
    if (job.blocked()) return because("the job cannot start");
    if (record == nullptr)
      return because(fmt::format("no run of the job has passed{} with a complete record",
                                 records_.branch ? " on " + *records_.branch : ""));
    if (!record->is_same_work) return because("the job's record is of another recipe or command");
    const auto is_code = [&](const changes::Change& one) { return code_.contains(one.path); };
    if (std::ranges::none_of(change_.changes, is_code)) return std::nullopt;
    return job.choice ? drift_.at_base(*record, set_up_of(job)) : drift_.with_change(*record, set_up_of(job));
  }

  // A job that may run anything is affected by any change to code. One that only follows another, and would not run,
  // must not bring that one in.
  void add_doubt(PlannedJob& job) {
    if (code_.empty() || (job.needs && !will_run(job))) return;
    auto doubt = doubt_of(job);
    if (!doubt) return;
    if (will_run(job)) selection_.unknown.push_back(job.name);
    add_reason(job, std::move(*doubt));
  }

  // Nothing is said of a part of the scope, since the rest may run them.
  std::vector<ChangedFunction> unrun_functions() const {
    if (!request_.jobs.empty()) return {};
    std::vector<const CodeRecord*> records;
    for (const PlannedJob& job : plan_.jobs) {
      if (const JobRecord* record = records_.of(job); record != nullptr && will_run(job))
        records.push_back(record->code.get());
    }
    std::set<ChangedFunction> unrun;
    for (const changes::Change* change : changes::untested(change_.changes, records)) {
      if (code_.contains(change->path)) unrun.insert({change->path, change->name});
    }
    return {unrun.begin(), unrun.end()};
  }

  // A job that follows another uses what that one wrote, and cannot run without it.
  void add_related() {
    for (PlannedJob& job : plan_.jobs) {
      if (const PlannedJob* base = base_of(job); base != nullptr && base->choice && !job.choice)
        add_reason(job, {.kind = ReasonKind::needed, .message = fmt::format("the job follows {}", base->name)});
    }
    for (const PlannedJob& job : plan_.jobs) {
      if (PlannedJob* base = base_of(job); base != nullptr && job.choice && !base->choice)
        add_reason(*base, {.kind = ReasonKind::needed, .message = fmt::format("{} needs the job", job.name)});
    }
  }

  // A job that may fail proves nothing, and neither does one that can never fit the budget.
  void mark_cover() {
    selection_.budget = policy_of(request_, project_).gpu_hours;
    std::vector<PlannedJob*> jobs;
    std::vector<policy::CoverCandidate> candidates;
    for (PlannedJob& job : plan_.jobs) {
      const PlannedJob* base = base_of(job);
      const double cost = job.gpu_hours() + (base == nullptr ? 0 : base->gpu_hours());
      if (!parts_.contains(job.name) || job.allow_failure || !will_run(job) || cost > selection_.budget.value_or(cost))
        continue;
      jobs.push_back(&job);
      candidates.push_back({cost, std::move(parts_[job.name])});
    }
    for (const std::size_t index : policy::cheapest_cover(candidates)) {
      for (PlannedJob* job : {jobs[index], base_of(*jobs[index])}) {
        if (job != nullptr) job->choice.value().is_in_cover = true;
      }
    }
  }

  void narrow() {
    for (const PlannedJob& job : plan_.jobs) {
      if (job.choice || !will_run(job)) continue;
      selection_.unaffected.push_back(job.name);
      selection_.gpu_hours_unaffected += job.gpu_hours();
    }
    std::erase_if(plan_.jobs, [](const PlannedJob& job) { return !job.choice; });
    if (code_.empty() || plan_.jobs.empty())
      std::erase_if(plan_.skipped, [&](const SkippedRecipe& skipped) { return !claims_.claim(skipped.recipe); });
    if (selection_.budget) selection_.left_out = policy::beyond_budget(plan_.jobs, *selection_.budget);
    plan_.selection = std::move(selection_);
  }

  const Request& request_;
  const recipes::Project& project_;
  Plan& plan_;
  const JobRecords& records_;
  TreeChanges change_;
  Claims claims_;
  Drift drift_;
  std::map<std::string, SetUp> set_ups_;  // By cluster.
  Selection selection_;
  std::set<std::string> code_;  // The changed files that are neither documentation nor only read by the planner.
  std::map<std::string, std::vector<std::size_t>> parts_;  // By job, the changes that it is known to run.
};

Comparison comparison_for(const Request& request, const Planned& planned, const JobRecords& records, std::string base) {
  Comparison comparison{.repository = request.commit ? platform::Path(request.tree) : planned.project.tree,
                        .older = std::move(base),
                        .newer = request.commit,
                        .documentation = planned.project.documentation};
  std::set<const CodeRecord*> distinct;
  for (const auto& entry : records.by_job) distinct.insert(entry.second.code.get());
  comparison.records.assign(distinct.begin(), distinct.end());
  for (const PlannedJob& job : planned.plan.jobs) {
    comparison.planned_from.insert(job.recipe);
    comparison.planned_from.insert(job.inputs.begin(), job.inputs.end());
  }
  return comparison;
}

}  // namespace

Result<void> keep_only_changed(const Request& request, Planned& planned, const store::Store* store) {
  auto base = platform::git_fork_point(request.tree, request.changed_since.value(), request.commit);
  if (!base) return fail(base.error());
  const JobRecords records = records_for(request, planned.plan, store);
  const Comparison comparison = comparison_for(request, planned, records, std::move(*base));
  // Python's parser reads a pull request's files, so it gets the sandbox in which they were planned.
  std::optional<platform::ConfinedThread> thread;
  if (planned.sandbox) thread.emplace(planned.sandbox->confinement, planned.sandbox->variables);
  auto change = changes_between(comparison);
  if (!change) return fail(change.error());
  Chooser(request, planned, records, comparison, std::move(*change)).choose();
  return {};
}

}  // namespace meshci::operations
