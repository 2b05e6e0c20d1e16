#pragma once

// The fields of what agents read and write.

#include "common/core/json_codec.h"
#include "common/core/node_report.h"

namespace meshci {

void fields(Is<Origin> auto& it, auto&& field) { MESHCI_FIELDS(it, tree, ignored); }

void fields(Is<Launch> auto& it, auto&& field) {
  MESHCI_FIELDS(it, version, command, launcher, nodes, ranks_per_node);
  field("time_limit_s", it.time_limit);
  field("peer_timeout_s", it.peer_timeout);
  MESHCI_FIELDS(it, checkout, origin, variables, secrets, gpus, cluster_programs, step_words, record);
}

void fields(Is<ProcessStarted> auto& it, auto&& field) { MESHCI_FIELDS(it, rank, pid); }

void fields(Is<Output> auto& it, auto&& field) { MESHCI_FIELDS(it, rank, lines); }

void fields(Is<ProcessExited> auto& it, auto&& field) {
  field("rank", it.rank);
  MESHCI_FIELDS(it.status, code, signal);
  MESHCI_FIELDS(it, stopped, peak_mem_gib);
}

void fields(Is<Stopping> auto& it, auto&& field) { field("reason", it.reason); }

void fields(Is<OomKill> auto& /*it*/, auto&& /*field*/) {}

void fields(Is<AgentFailed> auto& it, auto&& field) { MESHCI_FIELDS(it, message, advice); }

void fields(Is<PeersAbsent> auto& it, auto&& field) {
  MESHCI_FIELDS(it, nodes, timed_out);
  field("waited_s", it.waited);
}

void fields(Is<NodeFinished> auto& it, auto&& field) { MESHCI_FIELDS(it, strays_killed, bytes_dropped); }

void fields(Is<GpuSample> auto& it, auto&& field) { MESHCI_FIELDS(it, index, mem_gib, utilization, temperature_c); }

void fields(Is<RankPeak> auto& it, auto&& field) { MESHCI_FIELDS(it, rank, allocated_gib); }

void fields(Is<Sample> auto& it, auto&& field) { MESHCI_FIELDS(it, host_mem_gib, cpu_cores, gpus, rank_peaks); }

void fields(Is<Busy> auto& it, auto&& field) { MESHCI_FIELDS(it, file_bytes, past_cap); }

void fields(Is<Inquiry> auto& it, auto&& field) { MESHCI_FIELDS(it, id, why); }

void fields(Is<RankState> auto& it, auto&& field) {
  MESHCI_FIELDS(it, rank, pid, doing, kernel_function, cpu_cores, gpu, last_line, quiet_s, stack, no_stack, uses_cpu,
                gpu_memory_utilization);
}

void fields(Is<Answered> auto& it, auto&& field) { fields(it.inquiry, field); }

void fields(Is<GpuState> auto& it, auto&& field) {
  fields(it.sample, field);
  MESHCI_FIELDS(it, uuid, name, bus_id, driver_version, capacity_gib, corrected_errors, uncorrectable_errors,
                remap_pending, remap_failed, fabric_state, fabric_status, fabric_health, recovery_action);
}

void fields(Is<PortState> auto& it, auto&& field) {
  MESHCI_FIELDS(it, name, state, rate, went_down, link_layer, board, best_gbps, compute);
}

void fields(Is<NodeMessage> auto& it, auto&& field) { MESHCI_FIELDS(it, time, text); }

void fields(Is<NodeReport> auto& it, auto&& field) {
  MESHCI_FIELDS(it, host, time);
  field("interval_s", it.interval);
  MESHCI_FIELDS(it, gpus, ports, problems, warnings, messages, boot_id, next_kernel_record);
}

void fields(Is<NodeCard> auto& it, auto&& field) { MESHCI_FIELDS(it, host, address, driver_version); }

void fields(Is<Environment> auto& it, auto&& field) { MESHCI_FIELDS(it, packages, versions, gpu_memory_gib); }

void fields(Is<ImportedFile> auto& it, auto&& field) { MESHCI_FIELDS(it, functions, knows_functions); }

void fields(Is<CodeRecord> auto& it, auto&& field) {
  MESHCI_FIELDS(it, imported, opened, listed, sought, gap, gap_detail);
}

}  // namespace meshci
