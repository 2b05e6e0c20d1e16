#include "agent/ranks/peers.h"

#include <algorithm>
#include <set>

#include "common/platform/files.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;

// The last node may arrive just before the limit, and node 0 has then still to choose the port.
constexpr auto kPortTimeout = 1min;

// A wait grows by at most a tenth, and a long one asks little of the file system.
std::chrono::milliseconds pause_after(std::chrono::milliseconds waited) {
  return std::clamp<std::chrono::milliseconds>(waited / 10, 1ms, 1s);
}

}  // namespace

std::vector<int> absent_nodes(const AttemptDir& dir, const Launch& launch) {
  std::vector<int> absent;
  if (launch.cluster_programs.empty() || launch.nodes == 1) return absent;
  // One listing serves for all nodes, and NFS does not answer it from its cache of absent names.
  std::set<platform::Path> present;
  for (platform::Path& entry : platform::entries_of(dir.path)) present.insert(std::move(entry));
  for (int node = 0; node < launch.nodes; ++node) {
    if (!present.contains(dir.card(node))) absent.push_back(node);
  }
  return absent;
}

bool await_peers(const AttemptDir& dir, const Launch& launch, Supervisor& supervisor,
                 const std::function<bool()>& is_ready) {
  const auto began = std::chrono::steady_clock::now();
  for (auto pause = 0ms;;) {
    const auto stop = supervisor.stopped_before_start(pause);
    if (!stop && is_ready()) return true;
    // The engine is ending the whole job, which is no fault of the nodes that are missing.
    if (stop == StopReason::agent_signalled) return false;
    const auto waited = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
    pause = pause_after(waited);
    if (!stop && waited < launch.peer_timeout) continue;

    if (std::vector<int> absent = absent_nodes(dir, launch); !absent.empty()) {
      supervisor.give_up_on({std::move(absent), std::chrono::floor<std::chrono::seconds>(waited), !stop});
      return false;
    }
    if (stop) return false;
    if (waited > launch.peer_timeout + kPortTimeout) {
      supervisor.fail({"the agent of node 0 never chose a port", "Check that node, and that work_dir answers there."});
      return false;
    }
  }
}

}  // namespace meshci::agent
