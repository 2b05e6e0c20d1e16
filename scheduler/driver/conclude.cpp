#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/metrics.h"
#include "analysis/triage/cause/hidden_failure.h"
#include "analysis/triage/cause/stall.h"
#include "analysis/triage/diagnose.h"
#include "analysis/triage/files.h"
#include "common/logs/mask.h"
#include "common/logs/text.h"
#include "common/platform/stop_file.h"
#include "common/yaml/value.h"
#include "scheduler/driver/attempt_steps.h"
#include "scheduler/executors/batch_job.h"
#include "scheduler/executors/executor.h"
#include "scheduler/policy/follow.h"
#include "scheduler/policy/moves.h"
#include "scheduler/workspace/workspace.h"
#include "store/history/attempt_log.h"
#include "store/history/comparison.h"
#include "store/history/known_failure.h"

namespace meshci::driver {
namespace {

bool requires_steps(const Work& work) {
  const auto found = work.variables.find("REQUIRE_FINITE_METRICS");
  return found != work.variables.end() && yaml::Value::scalar(found->second, false).as_flag().value_or(false);
}

Time time_of_end(const Pipeline& pipeline, const Job& job, const std::vector<Event>& events, const AttemptDir& dir,
                 Time now) {
  const auto claim = executors::read_claim(dir);
  const auto claimed_at = claim && claim->job_id ? std::optional(claim->made_at) : std::nullopt;
  return policy::end_of_attempt(pipeline.cluster_of(job), job, events, claimed_at, now);
}

// Why an agent is gone, as far as anyone knows.
std::string lost_detail(const AttemptDir& dir, int node, std::optional<StopReason> ordered, const logs::Mask& mask) {
  std::string said;
  try {
    said = platform::read_range(dir.agent_errors(node), 0, 1 << 16).value_or("");
  } catch (const EnvironmentError&) {  // NOLINT(bugprone-empty-catch): the job has put something else there.
  }
  mask.apply(said);
  if (!said.empty()) return logs::shortened(logs::plain_text(said.substr(0, said.find('\n'))), 200);
  return ordered == StopReason::time_limit ? "it did not answer after the time limit" : "";
}

void advise_more_nodes(const JobPlan& job, Diagnosis& diagnosis) {
  const bool is_oom = diagnosis.category == Category::cuda_oom || diagnosis.category == Category::host_oom;
  if (!is_oom || (job.nodes_source != NodesSource::inferred && !job.next_nodes)) return;
  const std::string next =
      job.next_nodes ? fmt::format("Set ci.nodes to {}, the next count that works.", *job.next_nodes)
                     : fmt::format("No larger count on cluster {} works with this mesh and batch.", job.cluster);
  diagnosis.advice = fmt::format("The job had the fewest nodes on which it starts. {} {}", next, diagnosis.advice);
}

// Where the engine has lost a job, every node falls silent, and none of them is to blame.
void excuse_hosts_of_a_lost_job(const Engine& engine, const Attempt& attempt, Diagnosis& diagnosis) {
  if (diagnosis.category != Category::node_failure || !attempt.doubted_since) return;
  diagnosis.summary =
      fmt::format("{} has no record of how job {} ended, and {}", engine.title, attempt.engine_job.id.value_or(0),
                  attempt.started_at ? diagnosis.summary : "it never started");
  if (diagnosis.hosts.size() == attempt.placement.hosts.size()) diagnosis.hosts.clear();
}

// The engine knows which host failed even where every node fell silent, or none began.
void blame_faulty_hosts(const Engine& engine, const Attempt& attempt, Diagnosis& diagnosis) {
  const std::vector<FaultyHost>& faulty = attempt.engine_job.faulty_hosts;
  if (diagnosis.category != Category::node_failure || faulty.empty()) return;
  diagnosis.hosts.clear();
  for (const auto& [host, reason] : faulty) {
    diagnosis.hosts.push_back(host);
    diagnosis.evidence.push_back({0, fmt::format("{} has taken {} out of service: {}", engine.title, host, reason)});
  }
  diagnosis.summary += fmt::format(" ({}: {})", faulty.front().host, logs::shortened(faulty.front().reason, 200));
}

// Identifies the job in a signature, so that a generic failure of two jobs is not one incident.
std::string identity_of(const Job& job) { return job.plan.recipe + "\n" + job.plan.variant.value_or(""); }

// A diagnosis does not depend on what was in quarantine.
std::vector<Finding> own_findings(const Attempt& attempt) {
  std::vector<Finding> findings = attempt.findings;
  std::erase_if(findings, [](const Finding& one) { return one.kind == FindingKind::beyond_quarantine; });
  return findings;
}

triage::AttemptFacts circumstances_of(const store::Store& store, const Cluster& cluster, const Job& job,
                                      const Attempt& attempt) {
  triage::AttemptFacts known{.nodes = job.plan.nodes,
                             .ranks_per_node = job.plan.gpus_per_node,
                             .time_limit = job.plan.time_limit,
                             .events = store.attempts.events_of(attempt.id),
                             .findings = own_findings(attempt),
                             .hosts = attempt.placement.hosts,
                             .ending = executors::executor_for(cluster).ending_of(attempt.engine_job.state),
                             .job = identity_of(job)};
  policy::excuse_signalled_exits(known.ending.reason, known.events);
  known.lost_nodes = policy::unfinished_nodes(known.events, known.nodes);
  return known;
}

// The attempt's own folder goes when its pipeline ends.
void keep_dumps(const AttemptDir& dir, const platform::Path& kept) {
  namespace fs = std::filesystem;
  std::error_code none;
  if (fs::is_empty(dir.flight_recorder(), none) || none) return;
  fs::create_directories(kept, none);
  fs::copy(dir.flight_recorder(), kept,
           fs::copy_options::overwrite_existing | fs::copy_options::skip_symlinks | fs::copy_options::recursive, none);
  // A rank that was stopped in the middle of its dump leaves an empty or cut file, which must not pass for a dump.
  for (const InputError& fault : triage::triage_dumps(kept).faults) {
    if (fault.file == kept) continue;  // The folder holds no dump.
    if (fs::is_empty(fault.file, none)) {
      fs::remove(fault.file, none);
    } else {
      fs::rename(fault.file, fault.file + ".unreadable", none);
    }
  }
}

// A job may name any path in what it prints, so only the files of its own tree are read.
std::optional<std::string> read_own_file(const platform::Path& tree, const std::string& path) {
  namespace fs = std::filesystem;
  constexpr std::size_t kMostBytes = 1 << 20;
  std::error_code error;
  const platform::Path file = fs::canonical(tree / path, error);
  // The job may have put a link in the place of the tree itself.
  const platform::Path top = fs::canonical(tree.parent_path(), error) / tree.filename();
  if (!platform::is_within(file, top) || !fs::is_regular_file(file, error)) return std::nullopt;
  auto text = platform::read_input(file, kMostBytes);
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

Diagnosis diagnosis_of(const store::Store& store, const Cluster& cluster, const Job& job, const Attempt& attempt,
                       triage::AttemptFacts known, const triage::HiddenFailures& hidden, const triage::LogSource& log,
                       const triage::RuleBook& rules) {
  if (auto absent = diagnose_absent_agents(store, cluster, job, attempt, known.events)) return std::move(*absent);
  known.stall = triage::stall_in(known.events, known.nodes, known.ranks_per_node);
  for (const auto& [node, messages] : store.observations.kernel_messages_of(attempt.id)) {
    for (const NodeMessage& message : messages) known.kernel_messages.push_back({node, message.time, message.text});
  }
  known.settings = triage::settings_of(store.jobs.work_of(job.id));
  known.flight_recorder = triage::triage_dumps(store.state().dumps(attempt.key)).diagnosis;
  Diagnosis diagnosis = triage::diagnose(hidden, known, log, rules);
  advise_more_nodes(job.plan, diagnosis);
  if (!known.lost_nodes.empty() && known.ending.reason == EndReason::unknown)
    excuse_hosts_of_a_lost_job(cluster.engine(), attempt, diagnosis);
  blame_faulty_hosts(cluster.engine(), attempt, diagnosis);
  return diagnosis;
}

// For an attempt that would otherwise pass. One that crashed lacks steps, which is not worth a finding.
void judge_numbers(const store::Store& store, const Pipeline& pipeline, std::int64_t job_id, const Work& work,
                   const triage::RuleBook& rules, store::Conclusion& conclusion) {
  Job job = store.jobs.find(job_id).value();  // The caller's is from before its last steps were stored.
  Attempt& attempt = job.attempts.back();
  attempt.ended_at = conclusion.ended_at;
  conclusion.findings = history::compare_attempt(store, pipeline, job, *job.last_attempt(), work);
  if (pipeline.source.makes_history()) {
    conclusion.measurements =
        regression::measure(attempt, store.attempts.curves_of(attempt.id).front(), work.expectation.tolerance);
  }
  if (std::ranges::count(conclusion.findings, Severity::error, &Finding::severity) == 0) return;
  conclusion.status = AttemptStatus::failed;
  conclusion.job_status = JobStatus::failed;
  conclusion.diagnosis = triage::diagnose_findings(conclusion.findings, identity_of(job), rules);
}

void check_quarantine(const store::Store& store, const Pipeline& pipeline, const Job& job, const Work& work,
                      store::Conclusion& conclusion) {
  if (!conclusion.diagnosis) return;
  const auto cover = std::ranges::find(job.quarantines, conclusion.diagnosis->signature, &Quarantine::signature);
  if (cover == job.quarantines.end()) return;
  if (auto worse = history::beyond_quarantine(store, pipeline, store.jobs.find(job.id).value(), work, *cover))
    conclusion.findings.push_back(std::move(*worse));
}

store::Conclusion judge_attempt(const store::Store& store, const Pipeline& pipeline, const Job& job, const Work& work,
                                const triage::RuleBook& rules, const AttemptDir& dir, Time now) {
  const Cluster& cluster = pipeline.cluster_of(job);
  const Attempt& attempt = *job.last_attempt();
  triage::AttemptFacts known = circumstances_of(store, cluster, job, attempt);
  const Curves curves = store.attempts.curves_of(attempt.id);
  known.findings = regression::in_each_phase(
      curves.size(), [&](std::size_t phase) { return regression::check_finite(curves[phase], requires_steps(work)); });
  const auto ordered = platform::read_stop(dir);

  store::Conclusion conclusion{.status = policy::outcome_of(known.events, known.nodes, known.findings, ordered),
                               .findings = known.findings};
  conclusion.status = policy::outcome_under(known.ending.reason, conclusion.status);
  std::string damage;
  const auto log = [&](const logs::LineVisitor& visit) {
    try {
      history::read_log(store, attempt, visit);
    } catch (const EnvironmentError& error) {
      damage = error.what();  // A damaged log must not stop every pipeline.
    }
  };
  const auto read = [&](const std::string& path) { return read_own_file(dir.checkout(), path); };
  const auto hidden = triage::hidden_failures(known, {work.command, read}, log, rules);
  if (conclusion.status == AttemptStatus::passed && !damage.empty()) {
    return failure_to_start(
        damage, now, "The job exited 0, but nothing shows how it ended. Find what changed its log, and run it again.");
  }
  if (const auto reader = logs::StepReader::with(work.step_patterns);
      conclusion.status == AttemptStatus::passed && !reader) {
    return failure_to_start(
        reader.error().message, now,
        "The job exited 0, but its steps could not be read. Correct step_patterns, and start a new pipeline.");
  }
  if (conclusion.status == AttemptStatus::passed && !hidden.empty()) conclusion.status = AttemptStatus::failed;
  conclusion.job_status = policy::status_after(conclusion.status);
  conclusion.ended_at = known.lost_nodes.empty() ? time_of_end(pipeline, job, known.events, dir, now) : now;
  if (conclusion.job_status != JobStatus::failed) {
    if (conclusion.job_status == JobStatus::passed) judge_numbers(store, pipeline, job.id, work, rules, conclusion);
    check_quarantine(store, pipeline, job, work, conclusion);
    return conclusion;
  }

  if (!known.lost_nodes.empty()) {
    known.lost_detail = lost_detail(dir, known.lost_nodes.front(), ordered,
                                    logs::Mask(workspace::secrets_of(store.state(), pipeline, job)));
  }
  keep_dumps(dir, store.state().dumps(attempt.key));
  conclusion.diagnosis = diagnosis_of(store, cluster, job, attempt, std::move(known), hidden, log, rules);
  check_quarantine(store, pipeline, job, work, conclusion);
  return conclusion;
}

}  // namespace

store::Conclusion conclusion_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                const AttemptDir& dir, Time now) {
  const Work work = store.jobs.work_of(job.id);
  const auto rules = triage::rules_of(work);
  store::Conclusion conclusion =
      judge_attempt(store, pipeline, job, work, rules.value_or(triage::Rules()).book(), dir, now);
  if (!rules && conclusion.diagnosis) {
    conclusion.diagnosis->advice += fmt::format(
        " This diagnosis was made without the project's triage rules and step patterns, which cannot be used: {}.",
        rules.error().message);
  }
  return conclusion;
}

Diagnosis rediagnose(const store::Store& store, const Cluster& cluster, const Job& job, const Attempt& attempt,
                     const triage::RuleBook& rules) {
  const Work work = store.jobs.work_of(job.id);
  // Other rules cannot explain an attempt that failed because its steps could not be read.
  if (attempt.diagnosis && attempt.diagnosis->category == Category::environment &&
      !logs::StepReader::with(work.step_patterns))
    return *attempt.diagnosis;
  if (attempt.diagnosis && attempt.diagnosis->category == Category::regression && !attempt.diagnosis->rule) {
    return triage::diagnose_findings(own_findings(attempt), identity_of(job), rules);
  }
  const auto log = [&](const logs::LineVisitor& visit) { history::read_log(store, attempt, visit); };
  triage::AttemptFacts known = circumstances_of(store, cluster, job, attempt);
  const auto hidden = triage::hidden_failures(known, {work.command}, log, rules);
  return diagnosis_of(store, cluster, job, attempt, std::move(known), hidden, log, rules);
}

store::Conclusion failure_to_start(const std::string& why, Time now, const std::string& advice) {
  const triage::AttemptFacts known{.events = {{.time = now, .fact = AgentFailed{why, advice}}}};
  return {.status = AttemptStatus::failed,
          .job_status = JobStatus::failed,
          .ended_at = now,
          .diagnosis = triage::diagnose(known, [](const logs::LineVisitor& /*visit*/) {})};
}

}  // namespace meshci::driver
