#include "agent/ranks/launcher.h"

#include <algorithm>
#include <sstream>

#include "agent/ranks/slurm_tasks.h"

namespace meshci::agent {
namespace {

using std::to_string;

// CUDA refuses a list that names a device twice.
std::string device_list(const std::vector<std::string>& gpus) {
  std::string list;
  for (auto gpu = gpus.begin(); gpu != gpus.end(); ++gpu) {
    if (std::find(gpus.begin(), gpu, *gpu) == gpu) list += (list.empty() ? "" : ",") + *gpu;
  }
  return list;
}

bool ranks_share_a_gpu(const Launch& launch) {
  std::vector<std::string> all;
  for (const auto& node : launch.gpus) all.insert(all.end(), node.begin(), node.end());
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) != all.end();
}

platform::Command node_command(const Launch& launch, int node, const Master& master) {
  Variables variables = launch.variables;
  variables.try_emplace("MASTER_ADDR", master.address);
  variables["MASTER_PORT"] = to_string(master.port);
  variables["NNODES"] = to_string(launch.nodes);
  variables["NODE_RANK"] = to_string(node);
  variables["NPROC_PER_NODE"] = to_string(launch.ranks_per_node);
  // A probe takes sharing that was not planned for a GPU that its node has lost.
  variables.try_emplace("MESHCI_PROBE_SHARE_GPUS", ranks_share_a_gpu(launch) ? "1" : "0");
  if (!launch.gpus.empty()) {
    variables["CUDA_VISIBLE_DEVICES"] = device_list(launch.gpus.at(node));
    variables["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";  // nvidia-smi numbers the GPUs in this order.
  }
  return {
      .argv = {"/bin/sh", "-c", expand_config(launch.command)}, .variables = variables, .directory = launch.checkout};
}

ProcessPlan rank_process(const Launch& launch, int node, int local_rank, platform::Command command) {
  const int rank = (node * launch.ranks_per_node) + local_rank;
  Variables& variables = *command.variables;
  variables["RANK"] = to_string(rank);
  variables["LOCAL_RANK"] = to_string(local_rank);
  variables["WORLD_SIZE"] = to_string(launch.nodes * launch.ranks_per_node);
  variables["LOCAL_WORLD_SIZE"] = to_string(launch.ranks_per_node);
  variables["GROUP_RANK"] = to_string(node);
  number_rank_as_task(rank, local_rank, variables);
  // torchrun sets this too, so that each rank does not start a thread for every core.
  if (launch.ranks_per_node > 1) variables.try_emplace("OMP_NUM_THREADS", "1");
  // NCCL refuses two ranks on one GPU unless it takes them to be on different hosts.
  if (ranks_share_a_gpu(launch)) variables.try_emplace("NCCL_HOSTID", "meshci-rank-" + to_string(rank));
  return {rank, std::move(command)};
}

// Returns whether the command begins with a script or `-m module`, which torchrun can run directly.
bool names_a_script(const std::string& command) {
  std::string first;
  std::istringstream(command) >> first;
  return first == "-m" || first.ends_with(".py") || first.ends_with(".py\"") || first.ends_with(".py'");
}

platform::Command under_torchrun(const Launch& launch, platform::Command command) {
  std::string text = command.argv.back();
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  // --tee puts each rank's number before its lines, even those from before it joins the process group.
  const std::string torchrun =
      R"(torchrun --nnodes="$NNODES" --node-rank="$NODE_RANK" --nproc-per-node="$NPROC_PER_NODE" )"
      R"(--master-addr="$MASTER_ADDR" --master-port="$MASTER_PORT" --tee=3 --log-dir="$MESHCI_ATTEMPT_DIR/torchrun" )";
  if (names_a_script(launch.command)) {
    command.argv.back() = torchrun + text;
  } else {
    // The command is passed in a variable, since torchrun rewrites $ in its arguments.
    (*command.variables)["MESHCI_COMMAND"] = text;
    command.argv.back() = torchrun + R"(--no-python /bin/sh -c 'exec /bin/sh -c "$MESHCI_COMMAND"')";
  }
  return command;
}

}  // namespace

std::vector<ProcessPlan> processes_for(const Launch& launch, int node, const Master& master) {
  const platform::Command command = node_command(launch, node, master);
  if (launch.launcher == Launcher::node) return {{std::nullopt, command}};
  if (launch.launcher == Launcher::torchrun) return {{std::nullopt, under_torchrun(launch, command)}};
  std::vector<ProcessPlan> processes;
  processes.reserve(launch.ranks_per_node);
  for (int local_rank = 0; local_rank < launch.ranks_per_node; ++local_rank) {
    processes.push_back(rank_process(launch, node, local_rank, command));
  }
  return processes;
}

std::string expand_config(const std::string& command) {
  constexpr std::string_view kPlaceholder = "{config}";
  std::string expanded;
  char quote = '\0';
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char letter = command[at];
    if (command.compare(at, kPlaceholder.size(), kPlaceholder) == 0 && !expanded.ends_with('$')) {
      expanded += quote == '"' ? "${MESHCI_CONFIG}" : quote == '\'' ? R"('"$MESHCI_CONFIG"')" : R"("$MESHCI_CONFIG")";
      at += kPlaceholder.size() - 1;
      continue;
    }
    // An apostrophe in a comment does not open a quotation.
    const bool starts_comment = letter == '#' && quote == '\0' && (at == 0 || std::isspace(command[at - 1]) != 0);
    std::size_t length = letter == '\\' && quote != '\'' ? 2 : 1;
    if (starts_comment) length = std::min(command.find('\n', at), command.size()) - at;
    expanded += command.substr(at, length);
    at += length - 1;
    if (letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return expanded;
}

}  // namespace meshci::agent
