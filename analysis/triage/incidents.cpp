#include "analysis/triage/incidents.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

namespace meshci::triage {
namespace {

// What a pass at `to` means for a job, given what its last failure foretold.
RecoveryKind recovery_at(const JobOutcome& to, const Ledger::Failing& failing) {
  if (failing.recovery != RecoveryKind::commits) return failing.recovery;
  if (to.dirty) return RecoveryKind::uncommitted;
  return to.where.commit == failing.last.commit ? RecoveryKind::same_commit : RecoveryKind::commits;
}

RecoveryKind recovery_after(const JobOutcome& job, const FailedAttempt& failure) {
  if (job.passed) return RecoveryKind::same_commit;
  if (failure.is_infrastructure) return RecoveryKind::infrastructure;
  return job.dirty ? RecoveryKind::uncommitted : RecoveryKind::commits;
}

class Replay {
 public:
  Replay(const Ledger& earlier, const std::vector<JobOutcome>& history) {
    for (const auto& [incident, failing] : earlier.open) {
      Open& open = open_[incident.signature] = {
          incident, {incident.jobs.begin(), incident.jobs.end()}, {incident.owners.begin(), incident.owners.end()}};
      for (const Ledger::Failing& one : failing) open.failing[one.key] = one;
    }
    for (const auto& [key, where] : earlier.last_passes) last_passes_[key] = where;
    for (auto begin = history.begin(); begin != history.end();) {
      const auto end = std::find_if(begin, history.end(),
                                    [&](const JobOutcome& job) { return job.where.pipeline != begin->where.pipeline; });
      add_pipeline({begin, end});
      begin = end;
    }
  }

  Ledger ledger(std::int64_t now) const {
    Ledger ledger{.position = now};
    for (const auto& [signature, open] : open_) {
      Ledger::Open& entry = ledger.open.emplace_back(Ledger::Open{open.whole()});
      for (const auto& [key, failing] : open.failing) entry.failing.push_back(failing);
    }
    for (const auto& [key, where] : last_passes_) ledger.last_passes.push_back({key, where});
    return ledger;
  }

  std::vector<Incident> incidents(std::int64_t now) && {
    for (auto& [signature, open] : open_) closed_.push_back(std::move(open));
    std::vector<Incident> all;
    for (const Open& entry : closed_) {
      Incident& incident = all.emplace_back(entry.as_shown());
      incident.status = incident.fixed                   ? IncidentStatus::fixed
                        : incident.first.position == now ? IncidentStatus::is_new
                                                         : IncidentStatus::ongoing;
    }
    sort_incidents(all);
    return all;
  }

 private:
  struct Open {
    Incident incident;
    std::set<std::string> jobs;
    std::set<std::string> owners;
    std::map<JobKey, Ledger::Failing> failing;
    std::vector<Ledger::Failing> leaving;  // In the pipeline that is being added.

    Incident whole() const {
      Incident filled = incident;
      filled.jobs.assign(jobs.begin(), jobs.end());
      filled.owners.assign(owners.begin(), owners.end());
      return filled;
    }

    Incident as_shown() const {
      Incident shown = whole();
      std::set<std::string> names;
      std::set<std::string> blamed;
      for (const auto& [key, job] : failing) {
        names.insert(job.name);
        if (!job.owner.empty()) blamed.insert(job.owner);
      }
      shown.failing.assign(names.begin(), names.end());
      if (!failing.empty()) shown.owners.assign(blamed.begin(), blamed.end());
      shown.is_gone = failing.empty() && were_all_removed(shown.recoveries);
      return shown;
    }

    // Moves the jobs that have just left into the incident's recoveries, the cheapest first.
    void add_recoveries(const Milestone& now) {
      std::ranges::stable_sort(leaving, {}, &Ledger::Failing::planned_gpu_hours);
      std::vector<Recovery>& all = incident.recoveries;
      // A job that has moved and still fails this way has left only under its old key.
      std::erase_if(leaving, [&](const Ledger::Failing& job) {
        return job.recovery == RecoveryKind::removed &&
               std::ranges::any_of(failing, [&](const auto& entry) { return entry.second.name == job.name; });
      });
      for (const Ledger::Failing& job : std::exchange(leaving, {})) {
        auto alike = std::ranges::find_if(all, [&](const Recovery& one) {
          return one.kind == job.recovery && one.from.pipeline == job.last.pipeline && one.to.pipeline == now.pipeline;
        });
        if (alike == all.end()) alike = all.insert(alike, {job.recovery, {}, job.scope, job.last, now});
        alike->jobs.push_back(job.name);
      }
    }

    void leave(const JobKey& key, RecoveryKind kind) {
      leaving.emplace_back(std::move(failing.extract(key).mapped())).recovery = kind;
    }
  };

  void add_pipeline(std::span<const JobOutcome> jobs) {
    for (const JobOutcome& job : jobs) {
      for (const FailedAttempt& failure : job.failures) add_failure(job, failure);
    }
    for (const JobOutcome& job : jobs) {
      if (job.passed) add_pass(job);
    }
    if (jobs.front().of_whole_scope) forget_all_but(jobs);
    for (auto entry = open_.begin(); entry != open_.end();) {
      entry->second.add_recoveries(jobs.front().where);
      if (!entry->second.failing.empty()) {
        ++entry;
        continue;
      }
      closed_.emplace_back(std::move(entry->second)).incident.fixed = jobs.front().where;
      entry = open_.erase(entry);
    }
  }

  void add_failure(const JobOutcome& job, const FailedAttempt& failure) {
    Open& open = open_[failure.signature];
    Incident& incident = open.incident;
    if (incident.failures++ == 0) incident.first = job.where;
    if (incident.last.pipeline != job.where.pipeline) incident.summary = failure.summary;
    incident.signature = failure.signature;
    incident.category = failure.category;
    incident.last = job.where;
    incident.gpu_hours_lost += failure.gpu_hours;
    const auto pass = last_passes_.find(job.key);
    if (pass != last_passes_.end() && incident.first.pipeline == job.where.pipeline &&
        pass->second.position > incident.last_good.value_or(Milestone{}).position) {
      incident.last_good = pass->second;
    }
    open.jobs.insert(job.name);
    if (!job.owner.empty()) open.owners.insert(job.owner);
    open.failing[job.key] = {
        job.key, job.scope, job.name, job.owner, job.where, recovery_after(job, failure), job.planned_gpu_hours};
    keep_jobs(incident.recoveries, [&](const std::string& name) { return name != job.name; });
  }

  // Only a clean pass takes a job out of an incident. A job that fails in another way may not have got as far, and one
  // that passes on retry has still failed. A late pass at an old commit does not count if the job has failed since.
  void add_pass(const JobOutcome& job) {
    last_passes_[job.key] = job.where;
    if (job.failed_later) return;
    for (auto& [signature, open] : open_) {
      const auto failing = open.failing.find(job.key);
      if (failing != open.failing.end() && failing->second.last.pipeline != job.where.pipeline)
        open.leave(job.key, recovery_at(job, failing->second));
    }
  }

  // Drops the jobs whose recipes were renamed or deleted, since they will never pass. A job that was skipped, could not
  // be read or has moved to another cluster still exists, and has yet to pass.
  void forget_all_but(std::span<const JobOutcome> jobs) {
    if (open_.empty()) return;
    std::set<JobKey> present;
    for (const JobOutcome& job : jobs) present.insert(job.passed ? job.key : JobKey{job.key.recipe, job.key.variant});
    const auto is_gone = [&](const JobKey& key) {
      return !present.contains(key) && !present.contains({key.recipe, key.variant}) && !present.contains({key.recipe});
    };
    for (auto& [signature, open] : open_) {
      for (const auto& [key, failing] : std::map(open.failing)) {
        if (failing.scope != jobs.front().scope || !is_gone(key)) continue;
        // A job that has moved to another cluster or file keeps its name.
        const auto moved = std::ranges::find(jobs, failing.name, &JobOutcome::name);
        open.leave(key, moved != jobs.end() && moved->passed ? recovery_at(*moved, failing) : RecoveryKind::removed);
      }
    }
  }

  std::map<std::string, Open> open_;
  std::vector<Open> closed_;
  std::map<JobKey, Milestone> last_passes_;
};

}  // namespace

std::vector<Incident> incidents_in(const std::vector<JobOutcome>& history, std::int64_t now, const Ledger& earlier) {
  return Replay(earlier, history).incidents(now);
}

void sort_incidents(std::vector<Incident>& incidents) {
  std::ranges::stable_sort(incidents, {}, [](const Incident& one) {
    return std::tuple(one.status, -one.last.position, -std::ssize(one.jobs));
  });
}

void keep_jobs(std::vector<Recovery>& recoveries, const std::function<bool(const std::string&)>& is_kept) {
  for (Recovery& one : recoveries) std::erase_if(one.jobs, std::not_fn(is_kept));
  std::erase_if(recoveries, [](const Recovery& one) { return one.jobs.empty(); });
}

bool were_all_removed(const std::vector<Recovery>& recoveries) {
  return std::ranges::count(recoveries, RecoveryKind::removed, &Recovery::kind) == std::ssize(recoveries);
}

Ledger ledger_after(const std::vector<JobOutcome>& history, std::int64_t now, const Ledger& earlier) {
  return Replay(earlier, history).ledger(now);
}

void find_shared_settings(Incident& incident, const std::vector<JobOutcome>& history,
                          const std::function<const Settings&(std::int64_t)>& settings_of) {
  std::vector<std::int64_t> failed;
  std::vector<std::int64_t> passed;
  const auto position_of = [](const JobOutcome& job) { return job.where.position; };
  for (const JobOutcome& job : std::ranges::equal_range(history, incident.last.position, {}, position_of)) {
    if (std::ranges::count(job.failures, incident.signature, &FailedAttempt::signature) > 0) {
      failed.push_back(job.job_id);
    } else if (job.passed) {
      passed.push_back(job.job_id);
    }
  }
  // One failed recipe differs from the others in many settings, and with no passing job every setting would be suspect.
  if (failed.size() < 2 || passed.empty()) return;
  Settings shared = settings_of(failed.front());
  const auto keep = [&](const std::vector<std::int64_t>& jobs, bool if_set) {
    for (auto job = jobs.begin(); job != jobs.end() && !shared.empty(); ++job) {
      const Settings& settings = settings_of(*job);
      std::erase_if(shared, [&](const auto& entry) {
        const auto found = settings.find(entry.first);
        return (found != settings.end() && found->second == entry.second) != if_set;
      });
    }
  };
  keep(failed, true);
  keep(passed, false);
  incident.shared_settings = std::move(shared);
}

}  // namespace meshci::triage
