#include "agent/ranks/node.h"

#include <fcntl.h>

#include <cerrno>
#include <csignal>
#include <sstream>

#include "agent/hook/hook_folder.h"
#include "agent/hook/tree_listing.h"
#include "agent/output/spool_writer.h"
#include "agent/ranks/peers.h"
#include "agent/ranks/route.h"
#include "agent/ranks/supervisor.h"
#include "common/core/json.h"

namespace meshci::agent {
namespace {

Launch read_launch(const AttemptDir& dir, int node) {
  const auto text = platform::read_file(dir.launch());
  if (!text) throw EnvironmentError(dir.launch().string() + " does not exist");
  auto launch = decode<Launch>(*text);
  if (launch.version > Launch::kVersion) {
    throw EnvironmentError("meshci is newer than this ci-agent; install both anew");
  }
  if (node >= launch.nodes) throw EnvironmentError("the attempt has no node " + std::to_string(node));
  return launch;
}

// Puts ci.python's folder first on PATH. If that Python is missing this throws, or the job would use another one.
void put_python_first(Variables& variables) {
  const auto python = variables.find(kPythonVariable);
  if (python == variables.end()) return;
  if (::access(python->second.c_str(), X_OK) != 0) platform::throw_errno("run ci.python, " + python->second);
  const platform::Path named = python->second;
  const platform::Path usual = named.parent_path() / "python3";
  // A folder may hold several versions. A virtual environment's `python` may be a copy of its `python3`.
  if (std::error_code absent; named.filename() != "python" && !std::filesystem::equivalent(named, usual, absent))
    throw EnvironmentError("ci.python, " + python->second +
                           ", is not its folder's python3: name a virtual environment's");
  variables["PATH"].insert(0, named.parent_path().string() + ":");
}

void start_and_supervise(const AttemptDir& dir, int node, const std::string& master_addr, Supervisor& supervisor) {
  Launch launch = read_launch(dir, node);
  if (!launch.cluster_programs.empty()) join_allocation(launch, dir, node, master_addr);
  const HookFolder hook = hook_folder(dir, node);
  install_hook(launch, hook);
  put_python_first(launch.variables);
  std::optional<PortReservation> reservation;
  // No rank starts without the port, and node 0 chooses it only once every agent is up.
  if (node == 0) {
    if (launch.record) save_tree_listing(launch, dir);
    if (!await_peers(dir, launch, supervisor, [&] { return absent_nodes(dir, launch).empty(); })) return;
    const std::string address = choose_own_address(launch, dir, node, master_addr);
    platform::replace_file(dir.port(), std::to_string(reservation.emplace().port()) + " " + address);
  }
  std::optional<std::string> port;
  if (!await_peers(dir, launch, supervisor, [&] { return (port = platform::read_file(dir.port())).has_value(); }))
    return;
  if (node != 0) choose_own_address(launch, dir, node, master_addr);
  Master master{master_addr};
  std::istringstream(port.value()) >> master.port >> master.address;
  supervisor.run(launch, node, master, hook);
}

}  // namespace

bool run_node(const AttemptDir& dir, int node, const std::string& master_addr) {
  platform::Descriptor claim(::open(dir.spool(node).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!claim && errno == EEXIST) return true;
  if (!claim) platform::throw_errno("create " + dir.spool(node).string());

  // `sbatch --signal` warns the ranks with SIGUSR1 or SIGUSR2, which would otherwise kill the agent.
  const platform::SignalQueue signals({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2});
  SpoolWriter spool(std::move(claim));
  Supervisor supervisor(dir, spool, signals);
  try {
    start_and_supervise(dir, node, master_addr, supervisor);
  } catch (const std::exception& error) {
    supervisor.fail({error.what()});
  }
  const bool passed = supervisor.finish();
  spool.flush();
  return passed;
}

}  // namespace meshci::agent
