#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "common/core/recipe.h"

namespace meshci {

// The user's own tree, which a snapshot or an export stands in for. Its code is today's, whatever commit is being run.
struct Origin {
  std::string tree;  // Canonical, or empty if it is not known.
  // Paths in it that belong to no commit, such as a virtual environment. They are used where they are.
  std::vector<std::string> ignored;
};

// Every process of an attempt inherits this variable, so that one whose agent has died can still be found.
constexpr const char* kAttemptKeyVariable = "MESHCI_ATTEMPT_KEY";
// Set where a recipe names its Python, whose folder the agent then puts first on PATH.
constexpr const char* kPythonVariable = "MESHCI_PYTHON";

// A folder that is on the PATH already keeps its place, so that /usr/bin does not hide a virtual environment.
inline void add_to_path(const std::string& folder, Variables& variables) {
  std::string& path = variables.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin").first->second;
  if ((":" + path + ":").find(":" + folder + ":") == std::string::npos) path = folder + ":" + path;
}

// All that the agents of one attempt need to know.
struct Launch {
  static constexpr int kVersion = 1;

  int version = kVersion;
  std::string command;
  Launcher launcher = Launcher::ranks;
  int nodes = 1;
  int ranks_per_node = 1;
  std::chrono::seconds time_limit{0};                           // From the start of the ranks.
  std::chrono::seconds peer_timeout = std::chrono::minutes(5);  // How long an agent waits for the others to start.
  std::string checkout;
  Origin origin;
  Variables variables;
  std::vector<std::string> secrets;            // No line of output is cut inside one of these.
  std::vector<std::vector<std::string>> gpus;  // For each node, the device of each rank. Empty without GPUs.
  // Set on a remote engine, to the folder of meshci-probe. Ranks then also get the agent's own variables, which is how
  // those of the engine, the set-up lines and the container reach them.
  std::string cluster_programs;
  // In lower case. A line that holds one may tell of a step, so it is kept even where other output has to be dropped.
  std::vector<std::string> step_words;
  bool record = true;  // As in Work.
};

// What an agent on a remote engine says of its node.
struct NodeCard {
  std::string host;     // As the engine names it.
  std::string address;  // As its peers reach it.
  std::string driver_version;
};

// The files through which the driver and the agents of one attempt talk.
struct AttemptDir {
  std::filesystem::path path;

  // Written by the driver before it submits.
  std::filesystem::path launch() const { return path / "launch.json"; }
  std::filesystem::path config() const { return path / "config.yaml"; }
  // Holds the sitecustomize.py that keeps the job's imports to its own commit.
  std::filesystem::path imports() const { return path / "imports"; }
  // The attempt's own copy of the snapshot, where its command runs. It is made as the attempt starts.
  std::filesystem::path checkout() const { return path / "checkout"; }
  // Written by anyone: the name of a StopReason.
  std::filesystem::path stop() const { return path / "stop"; }
  // Written by the driver when it suspects a hang: an Inquiry.
  std::filesystem::path inquiry() const { return path / "inquiry"; }
  // Written by the first node's agent: MASTER_PORT and MASTER_ADDR.
  std::filesystem::path port() const { return path / "port"; }
  // Creating its spool is how an agent claims a node, so no command starts twice.
  std::filesystem::path spool(int node) const { return of_node(node, ".spool"); }
  // Where the ranks write PyTorch's flight-recorder dumps, one file a rank.
  std::filesystem::path flight_recorder() const { return path / "flight-recorder"; }
  // The agent's own standard error.
  std::filesystem::path agent_errors(int node) const { return of_node(node, ".err"); }

  // For an engine with a queue. Whoever makes this symbolic link has the attempt: one batch job, or else the driver to
  // withdraw it.
  std::filesystem::path claim() const { return path / "claim"; }
  std::filesystem::path batch_script() const { return path / "batch.sh"; }
  std::filesystem::path batch_output() const { return path / "slurm.out"; }
  std::filesystem::path card(int node) const { return of_node(node, ".json"); }

  std::filesystem::path of_node(int node, const char* ending) const {
    return path / ("node-" + std::to_string(node) + ending);
  }
};

}  // namespace meshci
