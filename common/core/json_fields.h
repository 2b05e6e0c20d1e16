#pragma once

// The fields of plans, pipelines and what they hold.

#include "common/core/json_codec.h"

namespace meshci {

void fields(Is<JobKey> auto& it, auto&& field) { MESHCI_FIELDS(it, recipe, variant, cluster); }

void fields(Is<Band> auto& it, auto&& field) { MESHCI_FIELDS(it, absolute, relative); }

void fields(Is<Tolerance> auto& it, auto&& field) {
  MESHCI_FIELDS(it, profile, first_loss, loss, grad_norm, memory, throughput, warmup_steps, headroom, without_golden);
}

void fields(Is<Expectation> auto& it, auto&& field) { MESHCI_FIELDS(it, tolerance, baseline, steps); }

void fields(Is<TrialPolicy> auto& it, auto&& field) { MESHCI_FIELDS(it, every, passes, gpu_hours); }

void fields(Is<BisectPolicy> auto& it, auto&& field) { MESHCI_FIELDS(it, gpu_hours, parallel, fixes); }

void fields(Is<Trigger> auto& it, auto&& field) {
  MESHCI_FIELDS(it, kind, by, pull_request, pull_branch, pull_head, merged_with, queue_ref, retry_of);
}

void fields(Is<Culprit> auto& it, auto&& field) { MESHCI_FIELDS(it, bisection, candidate, subject, author); }

void fields(Is<Quarantine> auto& it, auto&& field) {
  MESHCI_FIELDS(it, id, project, job);
  fields(it.key, field);
  MESHCI_FIELDS(it, branch, signature, summary, reason, link, owner, every, created_at, expires_at, lifted_at);
}

void fields(Is<Problem> auto& it, auto&& field) { MESHCI_FIELDS(it, code, severity, message, line, fix); }

void fields(Is<Container> auto& it, auto&& field) { MESHCI_FIELDS(it, runtime, image, mounts, args); }

void fields(Is<RemoteSettings> auto& it, auto&& field) {
  MESHCI_FIELDS(it, partition, account, qos, constraint, gpu_request, gpu_type, exclusive, cpus_per_gpu, segment,
                sbatch_args, srun_args, setup, container, programs);
  field("time_margin_s", it.time_margin);
  field("max_queue_time_s", it.max_queue_time);
  field("grace_s", it.grace);
  field("poll_interval_s", it.poll_interval);
}

void fields(Is<FaultyHost> auto& it, auto&& field) { MESHCI_FIELDS(it, host, reason); }

void fields(Is<EngineJob> auto& it, auto&& field) {
  MESHCI_FIELDS(it, id, state, reason, refusal, lacks_nodes, image, driver_version, faulty_hosts, hung_work_dir);
}

void fields(Is<Policy> auto& it, auto&& field) {
  MESHCI_FIELDS(it, retries, hold_after, gpu_hours, trials, bisect, documentation);
}

void fields(Is<Exclusion> auto& it, auto&& field) { MESHCI_FIELDS(it, cluster, host, until, reason); }

void fields(Is<Confinement> auto& it, auto&& field) {
  MESHCI_FIELDS(it, isolation, readable, writable, hidden_files, hidden_folders);
  field("network", it.has_network);
}

void fields(Is<Cluster> auto& it, auto&& field) {
  MESHCI_FIELDS(it, name, executor, nodes, gpus_per_node, gpu_memory_gib, tags);
  field("default", it.is_default);
  MESHCI_FIELDS(it, work_dir, probe_backend, pass_env, max_jobs, max_nodes, exclude_after);
  field("exclude_for_s", it.exclude_for);
  field("slurm", it.remote);
  field("confinement", it.confinement);
}

void fields(Is<PhaseConfig> auto& it, auto&& field) { MESHCI_FIELDS(it, variable, config, templated_keys); }

void fields(Is<MatrixValue> auto& it, auto&& field) { MESHCI_FIELDS(it, axis, value); }

void fields(Is<Work> auto& it, auto&& field) {
  MESHCI_FIELDS(it, command, launcher, variables, config, templated_keys, templated_variables, later_configs, python,
                modules, dump_folders, triage_rules, step_patterns, expectation, record);
}

void fields(Is<SkippedRecipe> auto& it, auto&& field) {
  MESHCI_FIELDS(it, recipe, reason, variant);
  field("unplaced", it.is_unplaced);
}

void fields(Is<SelectionReason> auto& it, auto&& field) { MESHCI_FIELDS(it, kind, file, function, message); }

void fields(Is<JobChoice> auto& it, auto&& field) {
  MESHCI_FIELDS(it, reasons, more_reasons);
  field("in_cover", it.is_in_cover);
}

void fields(Is<ChangedFunction> auto& it, auto&& field) { MESHCI_FIELDS(it, file, function); }

void fields(Is<Selection> auto& it, auto&& field) {
  MESHCI_FIELDS(it, base, branch, unaffected, gpu_hours_unaffected, untested, possibly_untested, unknown, budget,
                left_out);
}

void fields(Is<JobPlan> auto& it, auto&& field) {
  MESHCI_FIELDS(it, name, recipe, variant, matrix, needs, quarantine, stage, owner, cluster, nodes, gpus_per_node,
                nodes_source, next_nodes, segment);
  field("time_limit_s", it.time_limit);
  field("stall_timeout_s", it.timeouts.stall);
  field("startup_timeout_s", it.timeouts.startup);
  MESHCI_FIELDS(it, allow_failure, problems, touched, golden, has_phases, choice);
}

void fields(Is<Step> auto& it, auto&& field) {
  field("step", it.number);
  MESHCI_FIELDS(it, loss, grad_norm, lr);
  field("mem", it.mem_gib);
  field("tps", it.tps);
  field("step_time", it.seconds);
}

void fields(Is<Finding> auto& it, auto&& field) {
  MESHCI_FIELDS(it, kind, severity, metric, step, message, measured, expected, size);
}

void fields(Is<Evidence> auto& it, auto&& field) { MESHCI_FIELDS(it, line, text); }

void fields(Is<Symptom> auto& it, auto&& field) { MESHCI_FIELDS(it, line, text, category, reason); }

void fields(Is<OomDetail> auto& it, auto&& field) {
  MESHCI_FIELDS(it, requested_gib, free_gib, capacity_gib, after_step, phase);
}

void fields(Is<Diagnosis> auto& it, auto&& field) {
  MESHCI_FIELDS(it, category, ranks, summary, advice, evidence, signature, hosts, set_aside, oom, rule, transient);
}

void fields(Is<Milestone> auto& it, auto&& field) { MESHCI_FIELDS(it, pipeline, commit, time); }

void fields(Is<IssueLink> auto& it, auto&& field) { MESHCI_FIELDS(it, number, url); }

void fields(Is<Recovery> auto& it, auto&& field) { MESHCI_FIELDS(it, kind, jobs, scope, from, to, fixed_by); }

void fields(Is<Retry> auto& it, auto&& field) { MESHCI_FIELDS(it, job, pipeline, status); }

void fields(Is<Incident> auto& it, auto&& field) {
  MESHCI_FIELDS(it, signature, status, category, summary, first, last, last_good, fixed, jobs, owners, failures,
                gpu_hours_lost, shared_settings, culprit, fixed_by, issue, failing, recoveries, retries);
  field("gone", it.is_gone);
}

void fields(Is<Placement> auto& it, auto&& field) { MESHCI_FIELDS(it, hosts, gpus, gpu_use, avoided_hosts); }

void fields(Is<Usage> auto& it, auto&& field) {
  MESHCI_FIELDS(it, peak_host_mem_gib, peak_gpu_mem_gib, peak_gpu_temperature_c, peak_allocated_gib, fullest_rank);
}

}  // namespace meshci
