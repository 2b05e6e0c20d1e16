#include <fmt/core.h>

#include "server/api/route.h"
#include "server/report/fleet.h"
#include "server/service/given_up.h"
#include "server/service/loop.h"
#include "server/service/start.h"

namespace meshci::api {
namespace {

using Samples = std::vector<std::pair<std::string, double>>;  // Each with its labels.

std::string label(const char* name, std::string_view value) {
  std::string text;
  for (const char letter : value)
    text += letter == '\n' ? "\\n" : letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return fmt::format("{}=\"{}\"", name, text);
}

std::string family(std::string_view name, const char* help, const Samples& samples) {
  std::string text = fmt::format("# HELP meshci_{0} {1}\n# TYPE meshci_{0} {2}\n", name, help,
                                 name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : samples)
    text += fmt::format("meshci_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  return text;
}

std::string gauge(std::string_view name, const char* help, auto value) {
  return family(name, help, {{"", static_cast<double>(value)}});
}

void add_sample(Samples& samples, const std::string& labels, auto value) {
  samples.emplace_back(labels, static_cast<double>(value));
}

// What is not known has no sample, since 0 would pass for good news.
template <class Value>
void add_sample(Samples& samples, const std::string& labels, std::optional<Value> value) {
  if (value) add_sample(samples, labels, *value);
}

double seconds_of(Time time) { return std::chrono::duration<double>(time.time_since_epoch()).count(); }

std::string nights_text(const Call& call) {
  Samples passed;
  Samples ended;
  Samples jobs;
  Samples excused;
  for (const auto& [name, project] : call.config->projects) {
    std::set<std::pair<std::string, std::string>> lines;
    for (const service::Schedule& one : project.schedules) lines.emplace(one.scope, one.branch);
    for (const auto& [scope, branch] : lines) {
      const std::string meant = branch.empty() ? service::own_branch(project) : branch;
      const auto id =
          call.store.timeline.latest_night({meant.empty() ? std::nullopt : std::optional(meant), name, scope});
      if (!id) continue;
      const PipelineHeader night = call.store.pipelines.header(*id).value();
      const std::string labels = label("project", name) + "," + label("scope", scope) + "," + label("branch", branch);
      passed.emplace_back(labels, night.status == PipelineStatus::passed ? 1 : 0);
      ended.emplace_back(labels, seconds_of(night.ended_at.value()));
      for (const auto& [status, count] : call.store.listings.job_counts(*id))
        jobs.emplace_back(labels + "," + label("status", name_of(status)), count);
      add_sample(excused, labels, call.store.overview.excused_in(night).size());
    }
  }
  return family("night_passed", "Whether a schedule's latest night passed.", passed) +
         family("night_ended_timestamp_seconds", "When it ended.", ended) + family("night_jobs", "Its jobs.", jobs) +
         family("night_excused_jobs", "Its failed and blocked jobs that are allowed to fail or in quarantine.",
                excused);
}

}  // namespace

std::string fleet_metrics_text(const std::vector<ClusterNode>& nodes, Time now) {
  Samples healthy;
  Samples warnings;
  Samples errors;
  Samples pending;
  Samples failed;
  Samples joined;
  Samples active;
  for (const ClusterNode& node : nodes) {
    const std::string place = label("cluster", node.cluster) + "," + label("host", node.report.host);
    add_sample(healthy, place, node.is_well(now));
    if (node.report.is_silent(now)) continue;  // Its readings are out of date.
    add_sample(warnings, place, node.report.warnings.size());
    for (const GpuState& gpu : node.report.gpus) {
      const std::string labels = place + "," + label("gpu", std::to_string(gpu.sample.index));
      add_sample(errors, labels, gpu.uncorrectable_errors);
      add_sample(pending, labels, gpu.remap_pending);
      add_sample(failed, labels, gpu.remap_failed);
      add_sample(joined, labels, report::has_joined_fabric(gpu));
    }
    for (const PortState& port : node.report.ports) {
      const std::string compute = label("compute", port.compute ? "true" : "false");
      add_sample(active, fmt::format("{},{},{}", place, label("port", port.name), compute), port.active());
    }
  }
  return family("node_healthy", "Whether a node's daemon reports, and finds no problem.", healthy) +
         family("node_warnings", "What it could not read or judge.", warnings) +
         family("gpu_uncorrectable_errors", "ECC errors since the driver was loaded.", errors) +
         family("gpu_remap_pending", "Whether a faulty row of memory waits for a reset.", pending) +
         family("gpu_remap_failed", "Whether one could not be remapped.", failed) +
         family("gpu_in_fabric", "Whether a GPU has joined its NVLink fabric.", joined) +
         family("port_active", "Whether an InfiniBand or RoCE port is active.", active);
}

std::string metrics_text(const Call& call) {
  auto in_hand = call.store.listings.running_job_counts();
  Samples requests;
  for (int hundred = 2; hundred <= 5; ++hundred)
    requests.emplace_back(label("code", fmt::format("{}xx", hundred)), call.traffic.by_hundred.at(hundred).load());
  const HttpServer* server = call.traffic.server;
  return family("jobs", "The jobs that wait or run.",
                {{label("status", "queued"), in_hand[JobStatus::queued]},
                 {label("status", "running"), in_hand[JobStatus::running]}}) +
         gauge("queue_paused", "Whether new jobs are kept from starting.", call.store.service.is_paused()) +
         gauge("outbox_tasks", "Events, statuses and notices that are not yet done.", call.store.outbox.open_count()) +
         gauge("task_given_up_timestamp_seconds", "When a task was last given up, or 0.",
               seconds_of(service::last_given_up(call.store).value_or(Time{}))) +
         gauge("disk_full", "Whether new work is refused.", call.hub.is_disk_full.load()) +
         gauge("disk_free_bytes", "Under the state directory.", service::free_gib(call.hub.state().path) * (1 << 30)) +
         gauge("loop_timestamp_seconds", "When the loop last turned without an error.",
               seconds_of(call.hub.last_turn)) +
         gauge("http_connections", "Open connections.", server == nullptr ? 0 : server->connections()) +
         family("http_requests_total", "Requests that reached a route.", requests) + nights_text(call);
}

}  // namespace meshci::api
