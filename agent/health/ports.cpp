#include <algorithm>
#include <sstream>
#include <tuple>

#include "agent/health/report.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using Ports = std::vector<PortState>;

// Reads "400 Gb/sec (4X NDR)". A port that is down shows a rate that means nothing, so it gets 0.
double gbps_of(const PortState& port) {
  return port.active() ? parse_number<double>(port.rate.substr(0, port.rate.find(' '))).value_or(0) : 0;
}

std::string protocol_of(const PortState& port) { return port.link_layer == "Ethernet" ? "RoCE" : "InfiniBand"; }

std::string title_of(const PortState& port) { return protocol_of(port) + " port " + port.name; }

// A node's compute links use one model of adapter and one protocol. Its other links mostly differ in one of the two.
bool is_same_kind(const PortState& one, const PortState& other) {
  return one.board == other.board && one.link_layer == other.link_layer;
}

std::ptrdiff_t count_of_kind(const Ports& ports, const PortState& sample) {
  return std::ranges::count_if(ports, [&](const PortState& port) { return is_same_kind(port, sample); });
}

double fastest_of_kind(const Ports& ports, const PortState& sample) {
  double fastest = 0;
  for (const PortState& port : ports) {
    if (is_same_kind(port, sample)) fastest = std::max(fastest, gbps_of(port));
  }
  return fastest;
}

bool is_called(const PortState& port, const std::string& name) {
  return port.name == name || port.name.starts_with(name + "/");
}

// Marks the kind of port that a count is most likely meant for. Ports that are down weigh as much as any, or the choice
// would move to another kind just when it matters.
void mark_by_count(Ports& ports, int wanted, std::ptrdiff_t gpus) {
  if (ports.empty()) return;
  const PortState likeliest = std::ranges::max(ports, {}, [&](const PortState& port) {
    const auto count = count_of_kind(ports, port);
    return std::tuple(2 * count > wanted, port.link_layer == "InfiniBand", count, fastest_of_kind(ports, port));
  });
  // A count above the number of GPUs, which leaves no active port out, is meant for the storage links too.
  const bool is_of_all = count_of_kind(ports, likeliest) < wanted && wanted > gpus &&
                         std::ranges::count_if(ports, &PortState::active) <= wanted;
  for (PortState& port : ports) port.compute = is_of_all || is_same_kind(port, likeliest);
}

void mark_compute_ports(NodeReport& report, const Expected& expected) {
  if (expected.ports > 0) {
    return mark_by_count(report.ports, expected.ports,
                         std::max<std::ptrdiff_t>(expected.gpus, std::ssize(report.gpus)));
  }
  for (PortState& port : report.ports) {
    port.compute = std::ranges::any_of(expected.port_names, [&](const auto& name) { return is_called(port, name); });
  }
}

std::string slowness_text(const PortState& port, double full_gbps) {
  std::ostringstream text;
  text << title_of(port) << " runs at " << gbps_of(port) << " of " << full_gbps << " Gb/s";
  return text.str();
}

bool has_slowed(const PortState& port) { return gbps_of(port) > 0 && gbps_of(port) < port.best_gbps; }

// Adds a remark for each port that is below its rate, unless its own past has made it a problem already.
void add_slow_ports(const Ports& ports, double stated_gbps, std::vector<std::string>& remarks) {
  for (const PortState& port : ports) {
    const double full = stated_gbps > 0 ? stated_gbps : fastest_of_kind(ports, port);
    if (gbps_of(port) > 0 && gbps_of(port) < full && !has_slowed(port)) remarks.push_back(slowness_text(port, full));
  }
}

void assess_named(const Ports& compute, const Expected& expected, Assessment& found) {
  for (const std::string& name : expected.port_names) {
    if (std::ranges::any_of(compute, [&](const PortState& port) { return is_called(port, name); })) continue;
    found.problems.push_back("there is no InfiniBand or RoCE port " + name);
  }
  for (const PortState& port : compute) {
    if (!port.active() && !port.went_down) found.problems.push_back(title_of(port) + " is " + port.state);
  }
  add_slow_ports(compute, expected.port_gbps, found.problems);
}

void assess_counted(const Ports& compute, const Expected& expected, Assessment& found) {
  std::vector<std::string> slow;
  add_slow_ports(compute, expected.port_gbps, slow);
  std::string inactive;
  for (const PortState& port : compute) {
    if (!port.active()) inactive += (inactive.empty() ? ": " : ", ") + port.name + " is " + port.state;
  }
  const auto active = std::ranges::count_if(compute, &PortState::active);
  const std::string wanted = std::to_string(expected.ports);
  if (active < expected.ports) {
    found.problems.push_back(std::to_string(active) + " of " + wanted + " " +
                             protocol_of(compute.empty() ? PortState() : compute.front()) + " ports are active" +
                             inactive);
  }
  const bool are_too_few = active - std::ssize(slow) < expected.ports;
  const bool is_one_kind = compute.empty() || count_of_kind(compute, compute.front()) == std::ssize(compute);
  if (!are_too_few && (!inactive.empty() || !slow.empty() || !is_one_kind)) {
    found.warnings.push_back("--ports " + wanted + " does not tell which are the compute ports, so name them" +
                             inactive);
  }
  std::ranges::move(slow, std::back_inserter(are_too_few ? found.problems : found.warnings));
}

}  // namespace

std::vector<std::string> update_ports(NodeReport& report, Ports ports, const Expected& expected) {
  std::vector<std::string> changes;
  for (const PortState& before : report.ports) {
    auto now = std::ranges::find(ports, before.name, &PortState::name);
    if (!before.active() && !before.went_down) continue;
    if (now == ports.end()) {
      now = ports.insert(now, before);
      now->state = "GONE";
    }
    now->went_down = !now->active();
    now->best_gbps = before.best_gbps;
    if (now->active() != before.active()) {
      changes.push_back("meshci: " + title_of(before) + (now->active() ? " came back" : " went down"));
    }
    if (has_slowed(*now) && !has_slowed(before)) changes.push_back("meshci: " + slowness_text(*now, now->best_gbps));
  }
  for (PortState& port : ports) port.best_gbps = std::max(port.best_gbps, gbps_of(port));
  report.ports = std::move(ports);
  mark_compute_ports(report, expected);
  return changes;
}

void assess_ports(const Ports& ports, const Expected& expected, Assessment& found) {
  Ports compute;
  std::ranges::copy_if(ports, std::back_inserter(compute), &PortState::compute);
  for (const PortState& port : ports) {
    if (port.went_down) found.problems.push_back(title_of(port) + " is " + port.state);
    if (has_slowed(port)) found.problems.push_back(slowness_text(port, port.best_gbps));
    if (port.compute && port.active() && gbps_of(port) == 0) {
      found.warnings.push_back("could not read the rate of " + title_of(port));
    }
  }
  if (!expected.port_names.empty()) {
    assess_named(compute, expected, found);
  } else if (expected.ports > 0) {
    assess_counted(compute, expected, found);
  } else {
    add_slow_ports(ports, 0, found.warnings);
  }
}

}  // namespace meshci::agent
