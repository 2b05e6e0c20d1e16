#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include <CLI/CLI.hpp>

#include "agent/health/commands.h"
#include "agent/ranks/node.h"
#include "common/core/json.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

struct Arguments {
  std::string directory;
  int node = 0;
  std::string master_addr;

  NodeOptions options;
  int gpu_limit_s = kGpuTimeout.count();
  int interval_s = 15;
  bool drain = false;
  bool json = false;
};

// Returns the node's name, chosen the way that slurmd chooses it.
std::string own_name() {
  if (const char* name = std::getenv("SLURMD_NODENAME"); name != nullptr && *name != '\0') return name;
  std::array<char, 256> buffer{};
  ::gethostname(buffer.data(), buffer.size() - 1);
  const std::string name = buffer.data();
  return name.substr(0, name.find('.'));
}

// The name is used as a file name, and scontrol would read `a,b` or `n[1-9]` as several nodes.
std::string check_node_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  return !name.empty() && std::ranges::all_of(name, allowed) ? "" : "give one node's name, as `sinfo -N` lists it";
}

// Takes the value of --ports: a count, or names with commas between. A port may be written as in NCCL_IB_HCA.
void expect_ports(const std::string& text, Expected& expected) {
  constexpr int kMostPorts = 1024;
  if (const auto count = parse_number<int>(text); count && *count >= 0 && *count <= kMostPorts) {
    expected.ports = *count;
    return;
  }
  expected.port_names = words_in(replace_all(text, ":", "/"), ", ");
  const auto is_name = [](const std::string& word) { return std::isalpha(static_cast<unsigned char>(word[0])) != 0; };
  if (expected.port_names.empty() || !std::ranges::all_of(expected.port_names, is_name)) {
    throw CLI::ValidationError("--ports", "give a count, such as 8, or names, such as mlx5_0,mlx5_3");
  }
}

CLI::App* add_exec(CLI::App& app, Arguments& arguments) {
  CLI::App* exec = app.add_subcommand("exec", "Run this node's part of an attempt. meshci starts this itself");
  exec->footer("Example: ci-agent exec /shared/ci/PIPELINE/attempts/KEY --node 0 --master-addr node01");
  exec->add_option("directory", arguments.directory, "The attempt directory")->required();
  exec->add_option("--node", arguments.node, "This node's rank, from 0")->required()->check(CLI::NonNegativeNumber);
  exec->add_option("--master-addr", arguments.master_addr, "The address of node 0")->required();
  return exec;
}

void add_node_options(CLI::App& to, Arguments& arguments) {
  NodeOptions& options = arguments.options;
  to.add_option("--name", options.name, "The node's name in Slurm (default: $SLURMD_NODENAME, or the host's)")
      ->check(check_node_name);
  to.add_option("--gpus", options.expected.gpus, "Fewer GPUs than this is a problem")->check(CLI::Range(0, 1024));
  CLI::Option* ports = to.add_option_function<std::string>(
      "--ports", [&options](const std::string& text) { expect_ports(text, options.expected); },
      "The InfiniBand or RoCE compute ports that must be active: their number, or names such as mlx5_0,mlx5_3");
  to.add_option("--port-rate", options.expected.port_gbps, "Their rate in Gb/s (default: that of the fastest)")
      ->check(CLI::Range(1, 100'000))
      ->needs(ports);
  to.add_option("--gpu-timeout", arguments.gpu_limit_s, "Seconds after which nvidia-smi has hung (default: 20)")
      ->check(CLI::Range(1, 600));
  to.add_option("--kmsg", options.kmsg, "The kernel's log (default: /dev/kmsg)")->check(CLI::ExistingFile);
  to.add_option("--sysfs", options.sysfs, "Where sysfs is mounted (default: /sys)")->check(CLI::ExistingDirectory);
}

CLI::App* add_daemon(CLI::App& app, Arguments& arguments) {
  CLI::App* daemon = app.add_subcommand("daemon", "Keep a report of this node's health in a cluster's work_dir");
  daemon->footer("Example: ci-agent daemon --work-dir /shared/ci --gpus 8 --ports 8");
  daemon->add_option("--work-dir", arguments.directory, "The cluster's work_dir, as in meshci.yaml")
      ->required()
      ->check(CLI::ExistingDirectory);
  daemon->add_option("--interval", arguments.interval_s, "Seconds between heartbeats (default: 15)")
      ->check(CLI::Range(1, 3600));
  add_node_options(*daemon, arguments);
  return daemon;
}

void add_check(CLI::App& app, Arguments& arguments) {
  CLI::App* check = app.add_subcommand("check", "Look at this node once, and exit 1 if it has a problem");
  check->footer("Example: ci-agent check --gpus 8 --drain");
  check->add_flag("--drain", arguments.drain, "If it has, also have Slurm drain it");
  check->add_flag("--json", arguments.json, "Print the node's report as JSON");
  add_node_options(*check, arguments);
}

int check(const Arguments& arguments) {
  const NodeReport report = check_node(arguments.options);
  for (const std::string& warning : report.warnings) std::cerr << "ci-agent: " << warning << '\n';
  if (arguments.json) {
    std::cout << encode(report) << '\n';
  } else if (report.problems.empty()) {
    std::cout << report.host << (report.warnings.empty() ? ": no problem found" : ": not fully checked")
              << "; GPUs: " << report.gpus.size()
              << ", active InfiniBand ports: " << std::ranges::count_if(report.ports, &PortState::active) << '\n';
  } else {
    for (const std::string& problem : report.problems) std::cout << report.host << ": " << problem << '\n';
  }
  if (report.problems.empty()) return 0;
  if (arguments.drain) {
    const bool drained = drain_node(report.host, report.problems.front());
    std::cerr << "ci-agent: " << report.host << (drained ? " is now draining\n" : " is out of service already\n");
  }
  return 1;
}

int run(int argc, char** argv) {
  CLI::App app("Supervises the ranks of one node, and watches a node's health.", "ci-agent");
  app.set_version_flag("--version", "ci-agent " MESHCI_VERSION);
  app.footer("Example: ci-agent check");
  app.require_subcommand(1);
  Arguments arguments{.options = {.name = own_name()}};
  const CLI::App* exec = add_exec(app, arguments);
  const CLI::App* daemon = add_daemon(app, arguments);
  add_check(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  arguments.options.gpu_limit = std::chrono::seconds(arguments.gpu_limit_s);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a failed write, like a full disk.
  std::signal(SIGCHLD, SIG_DFL);  // If it were inherited as ignored, exit statuses would be lost.
  if (exec->parsed() && std::getenv("SLURM_STEP_ID") != nullptr) fork_under_subreaper();
  if (exec->parsed()) return run_node({arguments.directory}, arguments.node, arguments.master_addr) ? 0 : 1;
  if (!daemon->parsed()) return check(arguments);
  run_daemon(arguments.options, arguments.directory, std::chrono::seconds(arguments.interval_s));
  return 0;
}

}  // namespace
}  // namespace meshci::agent

int main(int argc, char** argv) {
  try {
    return meshci::agent::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ci-agent: " << error.what() << '\n';
    return 3;
  }
}
