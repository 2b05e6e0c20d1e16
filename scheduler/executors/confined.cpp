#include "scheduler/executors/confined.h"

#include <fmt/format.h>

#include "common/core/text.h"
#include "common/platform/sandbox.h"

namespace meshci::executors {
namespace {

// An agent that dies must stop the others, and the driver cannot see one die in a sandbox. `set -C` leaves an earlier
// order to stop as it is.
constexpr const char* kStartAgents = R"sh(agent=$1 attempt=$2 nodes=$3 node=0
set -C
while [ "$node" -lt "$nodes" ]; do
  {
    "$agent" exec "$attempt" --node "$node" --master-addr 127.0.0.1
    [ $? -le 1 ] || printf peer_failed >"$attempt/stop"
  } 2>>"$attempt/node-$node.err" &
  node=$((node + 1))
done
wait
)sh";

// A job cannot replace a folder that is mounted for it, but can replace anything inside. So no mount lies in another.
Confinement own_folders(const Allocation& allocation, const Order& order, const std::filesystem::path& programs) {
  Confinement own{.readable = {programs}, .writable = {allocation.dir.path, order.outputs}};
  if (!order.base_outputs.empty()) own.readable.push_back(order.base_outputs);
  return own;
}

std::vector<std::string> sandbox_of(const Allocation& allocation, const Order& order,
                                    const std::filesystem::path& programs) {
  Confinement all = order.cluster.confinement.value();
  const Confinement own = own_folders(allocation, order, programs);
  all.readable.insert(all.readable.end(), own.readable.begin(), own.readable.end());
  all.writable.insert(all.writable.end(), own.writable.begin(), own.writable.end());
  return platform::sandbox_words(all, "/");
}

// A site's own settings can mount more than was asked for.
std::string container_check(const Order& order) {
  std::string files = shell_word(order.workspace / "variables.json");
  for (const std::string& file : order.cluster.confinement.value().hidden_files) files += " " + shell_word(file);
  return fmt::format(R"sh(meshci_refuse() {{
  echo "the container shows $1, so no pull request may run in it: have the site's settings mount less"
  exit 1
}}
for meshci_file in {}; do
  if [ -s "$meshci_file" ] || [ -S "$meshci_file" ]; then meshci_refuse "$meshci_file"; fi
done
[ "$(stat -Lc %d:%i -- "$MESHCI_HOME" 2>/dev/null)" != "$MESHCI_HOME_ID" ] || meshci_refuse "$MESHCI_HOME"
)sh",
                     files);
}

}  // namespace

bool is_confined(const Order& order) {
  return order.cluster.confinement && order.cluster.confinement->isolation != Isolation::none;
}

std::vector<std::string> local_sandbox_command(const Allocation& allocation, const Order& order,
                                               const std::filesystem::path& agent) {
  std::vector<std::string> words = sandbox_of(allocation, order, agent.parent_path());
  words.insert(words.begin(), {"/bin/sh", "-c", R"("$@" </dev/null; exit)", "meshci"});
  words.insert(words.end(),
               {"/bin/sh", "-c", kStartAgents, "meshci", agent, allocation.dir.path, std::to_string(allocation.nodes)});
  return words;
}

std::vector<std::string> own_mounts(const Allocation& allocation, const Order& order) {
  const Confinement own = own_folders(allocation, order, order.programs);
  std::vector<std::string> mounts;
  mounts.reserve(own.readable.size() + own.writable.size());
  for (const std::string& path : own.readable) mounts.push_back(fmt::format("{0}:{0}:ro", path));
  for (const std::string& path : own.writable) mounts.push_back(fmt::format("{0}:{0}:rw", path));
  return mounts;
}

std::vector<std::string> isolating_options(const Allocation& allocation, ContainerRuntime runtime) {
  if (runtime == ContainerRuntime::pyxis) return {"--no-container-mount-home"};
  // --containall would also drop the variables. Without --workdir, /tmp would hold only a few megabytes.
  // --contain gives a hosts file with only localhost, and many clusters name their nodes nowhere else.
  return {"--contain",
          "--pid",
          "--ipc",
          "--no-mount=hostfs,bind-paths,cwd",
          "--bind=/etc/hosts:/etc/hosts:ro",
          "--workdir=" + (allocation.dir.path / "scratch").string()};
}

std::string confined_batch_lines(const Allocation& allocation) {
  return fmt::format(R"sh(cd / && mkdir -p -- {} || exit 1
export MESHCI_HOME="$HOME" MESHCI_HOME_ID="$(stat -Lc %d:%i -- "$HOME" 2>/dev/null || echo none)"
)sh",
                     shell_word(allocation.dir.path / "scratch"));
}

std::vector<std::string> confined_node_words(const Allocation& allocation, const Order& order,
                                             const std::string& setup) {
  const bool has_container = order.cluster.remote.container.has_value();
  std::vector<std::string> words =
      has_container ? std::vector<std::string>() : sandbox_of(allocation, order, order.programs);
  // The command is kept apart, since a file that a set-up line sources may change the shell's arguments.
  const std::string script =
      fmt::format("{}meshci_agent=(\"$@\")\nset --\ncd -- {} || exit 1\n{}set +e\nexec \"${{meshci_agent[@]}}\"\n",
                  has_container ? container_check(order) : "", shell_word(order.checkout), setup);
  words.insert(words.end(), {"/bin/bash", "-c", script, "meshci"});
  return words;
}

}  // namespace meshci::executors
