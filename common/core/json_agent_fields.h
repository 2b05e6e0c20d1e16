#pragma once

// The fields of what agents read and write.

#include "common/core/json_codec.h"
#include "common/core/node_report.h"

namespace meshci {

void fields(Is<Origin> auto& it, auto&& field) {
  field("tree", it.tree);
  field("ignored", it.ignored);
}

void fields(Is<Launch> auto& it, auto&& field) {
  field("version", it.version);
  field("command", it.command);
  field("launcher", it.launcher);
  field("nodes", it.nodes);
  field("ranks_per_node", it.ranks_per_node);
  field("time_limit_s", it.time_limit);
  field("checkout", it.checkout);
  field("origin", it.origin);
  field("variables", it.variables);
  field("secrets", it.secrets);
  field("gpus", it.gpus);
  field("cluster_programs", it.cluster_programs);
  field("step_words", it.step_words);
}

void fields(Is<ProcessStarted> auto& it, auto&& field) {
  field("rank", it.rank);
  field("pid", it.pid);
}

void fields(Is<Output> auto& it, auto&& field) {
  field("rank", it.rank);
  field("lines", it.lines);
}

void fields(Is<ProcessExited> auto& it, auto&& field) {
  field("rank", it.rank);
  field("code", it.status.code);
  field("signal", it.status.signal);
  field("stopped", it.stopped);
  field("peak_mem_gib", it.peak_mem_gib);
}

void fields(Is<Stopping> auto& it, auto&& field) { field("reason", it.reason); }

void fields(Is<OomKill> auto& /*it*/, auto&& /*field*/) {}

void fields(Is<AgentFailed> auto& it, auto&& field) {
  field("message", it.message);
  field("advice", it.advice);
}

void fields(Is<NodeFinished> auto& it, auto&& field) {
  field("strays_killed", it.strays_killed);
  field("bytes_dropped", it.bytes_dropped);
}

void fields(Is<GpuSample> auto& it, auto&& field) {
  field("index", it.index);
  field("mem_gib", it.mem_gib);
  field("utilization", it.utilization);
  field("temperature_c", it.temperature_c);
}

void fields(Is<Sample> auto& it, auto&& field) {
  field("host_mem_gib", it.host_mem_gib);
  field("cpu_cores", it.cpu_cores);
  field("gpus", it.gpus);
}

void fields(Is<Busy> auto& it, auto&& field) {
  field("file_bytes", it.file_bytes);
  field("past_cap", it.past_cap);
}

void fields(Is<Inquiry> auto& it, auto&& field) {
  field("id", it.id);
  field("why", it.why);
}

void fields(Is<RankState> auto& it, auto&& field) {
  field("rank", it.rank);
  field("pid", it.pid);
  field("doing", it.doing);
  field("kernel_function", it.kernel_function);
  field("cpu_cores", it.cpu_cores);
  field("gpu", it.gpu);
  field("last_line", it.last_line);
  field("quiet_s", it.quiet_s);
  field("stack", it.stack);
  field("no_stack", it.no_stack);
  field("uses_cpu", it.uses_cpu);
  field("gpu_memory_utilization", it.gpu_memory_utilization);
}

void fields(Is<Answered> auto& it, auto&& field) { fields(it.inquiry, field); }

void fields(Is<GpuState> auto& it, auto&& field) {
  fields(it.sample, field);
  field("uuid", it.uuid);
  field("name", it.name);
  field("bus_id", it.bus_id);
  field("driver_version", it.driver_version);
  field("capacity_gib", it.capacity_gib);
  field("corrected_errors", it.corrected_errors);
  field("uncorrectable_errors", it.uncorrectable_errors);
}

void fields(Is<PortState> auto& it, auto&& field) {
  field("name", it.name);
  field("state", it.state);
  field("rate", it.rate);
  field("went_down", it.went_down);
}

void fields(Is<NodeMessage> auto& it, auto&& field) {
  field("time", it.time);
  field("text", it.text);
}

void fields(Is<NodeReport> auto& it, auto&& field) {
  field("host", it.host);
  field("time", it.time);
  field("interval_s", it.interval);
  field("gpus", it.gpus);
  field("ports", it.ports);
  field("problems", it.problems);
  field("warnings", it.warnings);
  field("messages", it.messages);
  field("boot_id", it.boot_id);
  field("next_kernel_record", it.next_kernel_record);
}

void fields(Is<NodeCard> auto& it, auto&& field) {
  field("host", it.host);
  field("address", it.address);
  field("driver_version", it.driver_version);
}

void fields(Is<Environment> auto& it, auto&& field) {
  field("packages", it.packages);
  field("versions", it.versions);
  field("gpu_memory_gib", it.gpu_memory_gib);
}

}  // namespace meshci
