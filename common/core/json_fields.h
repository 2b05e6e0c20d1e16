#pragma once

// The fields of plans, pipelines and what they hold.

#include "common/core/json_codec.h"

namespace meshci {

void fields(Is<JobKey> auto& it, auto&& field) {
  field("recipe", it.recipe);
  field("variant", it.variant);
  field("cluster", it.cluster);
}

void fields(Is<Band> auto& it, auto&& field) {
  field("absolute", it.absolute);
  field("relative", it.relative);
}

void fields(Is<Tolerance> auto& it, auto&& field) {
  field("profile", it.profile);
  field("first_loss", it.first_loss);
  field("loss", it.loss);
  field("grad_norm", it.grad_norm);
  field("memory", it.memory);
  field("throughput", it.throughput);
  field("warmup_steps", it.warmup_steps);
  field("headroom", it.headroom);
  field("without_golden", it.without_golden);
}

void fields(Is<Expectation> auto& it, auto&& field) {
  field("tolerance", it.tolerance);
  field("baseline", it.baseline);
  field("steps", it.steps);
}

void fields(Is<TrialPolicy> auto& it, auto&& field) {
  field("every", it.every);
  field("passes", it.passes);
  field("gpu_hours", it.gpu_hours);
}

void fields(Is<BisectPolicy> auto& it, auto&& field) {
  field("gpu_hours", it.gpu_hours);
  field("parallel", it.parallel);
  field("fixes", it.fixes);
}

void fields(Is<Trigger> auto& it, auto&& field) {
  field("kind", it.kind);
  field("by", it.by);
  field("pull_request", it.pull_request);
  field("pull_branch", it.pull_branch);
  field("retry_of", it.retry_of);
}

void fields(Is<Culprit> auto& it, auto&& field) {
  field("bisection", it.bisection);
  field("candidate", it.candidate);
  field("subject", it.subject);
  field("author", it.author);
}

void fields(Is<Quarantine> auto& it, auto&& field) {
  field("id", it.id);
  field("project", it.project);
  field("job", it.job);
  fields(it.key, field);
  field("branch", it.branch);
  field("signature", it.signature);
  field("summary", it.summary);
  field("reason", it.reason);
  field("link", it.link);
  field("owner", it.owner);
  field("every", it.every);
  field("created_at", it.created_at);
  field("expires_at", it.expires_at);
  field("lifted_at", it.lifted_at);
}

void fields(Is<Problem> auto& it, auto&& field) {
  field("code", it.code);
  field("severity", it.severity);
  field("message", it.message);
  field("line", it.line);
  field("fix", it.fix);
}

void fields(Is<Container> auto& it, auto&& field) {
  field("runtime", it.runtime);
  field("image", it.image);
  field("mounts", it.mounts);
  field("args", it.args);
}

void fields(Is<RemoteSettings> auto& it, auto&& field) {
  field("partition", it.partition);
  field("account", it.account);
  field("qos", it.qos);
  field("constraint", it.constraint);
  field("gpu_request", it.gpu_request);
  field("gpu_type", it.gpu_type);
  field("exclusive", it.exclusive);
  field("cpus_per_gpu", it.cpus_per_gpu);
  field("sbatch_args", it.sbatch_args);
  field("srun_args", it.srun_args);
  field("setup", it.setup);
  field("container", it.container);
  field("programs", it.programs);
  field("time_margin_s", it.time_margin);
  field("max_queue_time_s", it.max_queue_time);
  field("grace_s", it.grace);
  field("poll_interval_s", it.poll_interval);
}

void fields(Is<EngineJob> auto& it, auto&& field) {
  field("id", it.id);
  field("state", it.state);
  field("reason", it.reason);
  field("refusal", it.refusal);
  field("lacks_nodes", it.lacks_nodes);
  field("image", it.image);
  field("driver_version", it.driver_version);
}

void fields(Is<Policy> auto& it, auto&& field) {
  field("retries", it.retries);
  field("hold_after", it.hold_after);
  field("gpu_hours", it.gpu_hours);
  field("trials", it.trials);
  field("bisect", it.bisect);
}

void fields(Is<Exclusion> auto& it, auto&& field) {
  field("cluster", it.cluster);
  field("host", it.host);
  field("until", it.until);
  field("reason", it.reason);
}

void fields(Is<Confinement> auto& it, auto&& field) {
  field("isolation", it.isolation);
  field("readable", it.readable);
  field("writable", it.writable);
  field("hidden_files", it.hidden_files);
  field("hidden_folders", it.hidden_folders);
  field("network", it.has_network);
}

void fields(Is<Cluster> auto& it, auto&& field) {
  field("name", it.name);
  field("executor", it.executor);
  field("nodes", it.nodes);
  field("gpus_per_node", it.gpus_per_node);
  field("gpu_memory_gib", it.gpu_memory_gib);
  field("tags", it.tags);
  field("default", it.is_default);
  field("work_dir", it.work_dir);
  field("probe_backend", it.probe_backend);
  field("pass_env", it.pass_env);
  field("max_jobs", it.max_jobs);
  field("max_nodes", it.max_nodes);
  field("exclude_after", it.exclude_after);
  field("exclude_for_s", it.exclude_for);
  field("slurm", it.remote);
  field("confinement", it.confinement);
}

void fields(Is<PhaseConfig> auto& it, auto&& field) {
  field("variable", it.variable);
  field("config", it.config);
  field("templated_keys", it.templated_keys);
}

void fields(Is<MatrixValue> auto& it, auto&& field) {
  field("axis", it.axis);
  field("value", it.value);
}

void fields(Is<Work> auto& it, auto&& field) {
  field("command", it.command);
  field("launcher", it.launcher);
  field("variables", it.variables);
  field("config", it.config);
  field("templated_keys", it.templated_keys);
  field("templated_variables", it.templated_variables);
  field("later_configs", it.later_configs);
  field("python", it.python);
  field("modules", it.modules);
  field("dump_folders", it.dump_folders);
  field("triage_rules", it.triage_rules);
  field("step_patterns", it.step_patterns);
  field("expectation", it.expectation);
}

void fields(Is<SkippedRecipe> auto& it, auto&& field) {
  field("recipe", it.recipe);
  field("reason", it.reason);
  field("variant", it.variant);
  field("unplaced", it.is_unplaced);
}

void fields(Is<PlannedJob> auto& it, auto&& field) {
  field("name", it.name);
  field("recipe", it.recipe);
  field("variant", it.variant);
  field("matrix", it.matrix);
  field("needs", it.needs);
  field("quarantine", it.quarantine);
  field("stage", it.stage);
  field("owner", it.owner);
  field("cluster", it.cluster);
  field("nodes", it.nodes);
  field("gpus_per_node", it.gpus_per_node);
  field("nodes_source", it.nodes_source);
  field("next_nodes", it.next_nodes);
  field("time_limit_s", it.time_limit);
  field("stall_timeout_s", it.timeouts.stall);
  field("startup_timeout_s", it.timeouts.startup);
  field("allow_failure", it.allow_failure);
  field("problems", it.problems);
  field("touched", it.touched);
  field("golden", it.golden);
  field("has_phases", it.has_phases);
}

void fields(Is<Step> auto& it, auto&& field) {
  field("step", it.number);
  field("loss", it.loss);
  field("grad_norm", it.grad_norm);
  field("lr", it.lr);
  field("mem", it.mem_gib);
  field("tps", it.tps);
  field("step_time", it.seconds);
}

void fields(Is<Finding> auto& it, auto&& field) {
  field("kind", it.kind);
  field("severity", it.severity);
  field("metric", it.metric);
  field("step", it.step);
  field("message", it.message);
  field("measured", it.measured);
  field("expected", it.expected);
  field("size", it.size);
}

void fields(Is<Evidence> auto& it, auto&& field) {
  field("line", it.line);
  field("text", it.text);
}

void fields(Is<Symptom> auto& it, auto&& field) {
  field("line", it.line);
  field("text", it.text);
  field("category", it.category);
  field("reason", it.reason);
}

void fields(Is<OomDetail> auto& it, auto&& field) {
  field("requested_gib", it.requested_gib);
  field("free_gib", it.free_gib);
  field("capacity_gib", it.capacity_gib);
  field("after_step", it.after_step);
  field("phase", it.phase);
}

void fields(Is<Diagnosis> auto& it, auto&& field) {
  field("category", it.category);
  field("ranks", it.ranks);
  field("summary", it.summary);
  field("advice", it.advice);
  field("evidence", it.evidence);
  field("signature", it.signature);
  field("hosts", it.hosts);
  field("set_aside", it.set_aside);
  field("oom", it.oom);
  field("rule", it.rule);
  field("transient", it.transient);
}

void fields(Is<Milestone> auto& it, auto&& field) {
  field("pipeline", it.pipeline);
  field("commit", it.commit);
  field("time", it.time);
}

void fields(Is<Incident> auto& it, auto&& field) {
  field("signature", it.signature);
  field("status", it.status);
  field("category", it.category);
  field("summary", it.summary);
  field("first", it.first);
  field("last", it.last);
  field("last_good", it.last_good);
  field("fixed", it.fixed);
  field("jobs", it.jobs);
  field("owners", it.owners);
  field("failures", it.failures);
  field("gpu_hours_lost", it.gpu_hours_lost);
  field("shared_settings", it.shared_settings);
  field("culprit", it.culprit);
  field("fixed_by", it.fixed_by);
}

void fields(Is<Placement> auto& it, auto&& field) {
  field("hosts", it.hosts);
  field("gpus", it.gpus);
  field("gpu_use", it.gpu_use);
  field("avoided_hosts", it.avoided_hosts);
}

void fields(Is<Usage> auto& it, auto&& field) {
  field("peak_host_mem_gib", it.peak_host_mem_gib);
  field("peak_gpu_mem_gib", it.peak_gpu_mem_gib);
  field("peak_gpu_temperature_c", it.peak_gpu_temperature_c);
}

}  // namespace meshci
