#include <algorithm>

#include <fmt/core.h>

#include "recipes/blocks.h"

namespace meshci::recipes {
namespace {

struct OwnOption {
  std::string_view name;
  std::string_view letter;
  const char* fix;
};

constexpr const char* kRemove = "remove it";
// With another value of any of these, meshci could not find a job again, or its command could run twice.
constexpr OwnOption kOwnOptions[] = {
    {"--job-name", "-J", kRemove},
    {"--nodes", "-N", "set ci.nodes in the recipe"},
    {"--ntasks", "-n", "set ci.nproc_per_node in the recipe"},
    {"--ntasks-per-node", "", "set ci.nproc_per_node in the recipe"},
    {"--time", "-t", "set ci.time in the recipe, or the cluster's time_margin"},
    {"--output", "-o", kRemove},
    {"--error", "-e", kRemove},
    {"--chdir", "-D", kRemove},
    {"--export", "", "name variables in the cluster's pass_env"},
    {"--array", "-a", "use ci.matrix in the recipe"},
    {"--clusters", "-M", "run meshci on a login node of that cluster"},
    {"--requeue", "", "set the scope's retries"},
    {"--wait", "-W", kRemove},
    {"--wrap", "", kRemove},
    {"--test-only", "", "use `meshci doctor`"},
    {"--quiet", "-Q", kRemove},
};

bool spells(const std::string& word, const OwnOption& option) {
  // Slurm takes any start of a name that only one option has.
  const std::string name = word.substr(0, word.find('='));
  return (name.size() > 2 && option.name.starts_with(name)) ||
         (!option.letter.empty() && word.starts_with(option.letter));
}

// One item is one option, so that no word can be taken for the command to run.
std::vector<std::string> read_options(Fields& fields, const std::string& key) {
  std::vector<std::string> words = fields.texts(key);
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (!name.starts_with('-') || name.find(' ') != std::string::npos || word.find(" --") != std::string::npos) {
      fields.error(key, fmt::format("has '{}', which is not one option", word),
                   "write each as one item with its value, like `--mem=0`");
    }
  }
  return words;
}

std::vector<std::string> read_slurm_options(Fields& fields, const std::string& key) {
  std::vector<std::string> words = read_options(fields, key);
  for (const std::string& word : words) {
    const auto* own = std::ranges::find_if(kOwnOptions, [&](const OwnOption& option) { return spells(word, option); });
    if (own != std::end(kOwnOptions))
      fields.error(key, fmt::format("has {}, which is meshci's to decide", own->name), own->fix);
  }
  return words;
}

std::optional<Container> read_container(Fields& cluster) {
  if (cluster.value("container") == nullptr) return std::nullopt;
  Fields fields = cluster.section("container");
  Container container{.runtime = fields.choice<ContainerRuntime>("runtime").value_or(ContainerRuntime::pyxis),
                      .image = fields.required_text("image"),
                      .mounts = fields.texts("mounts"),
                      .args = read_options(fields, "args")};
  for (const std::string& mount : container.mounts) {
    if (mount.starts_with('/') && mount.find(',') == std::string::npos) continue;
    fields.error("mounts", fmt::format("has '{}', which is not one absolute path", mount),
                 "write each as one item, like `/data` or `/lustre/sets:/data:ro`");
  }
  fields.warn_of_unread_keys();
  return container;
}

}  // namespace

RemoteSettings read_slurm_settings(Fields& cluster) {
  constexpr int kMostCpus = 1024;
  RemoteSettings slurm;
  slurm.partition = cluster.text("partition").value_or("");
  slurm.account = cluster.text("account").value_or("");
  slurm.qos = cluster.text("qos").value_or("");
  slurm.constraint = cluster.text("constraint").value_or("");
  slurm.gpu_request = cluster.choice<GpuRequest>("gpu_request").value_or(slurm.gpu_request);
  slurm.gpu_type = cluster.text("gpu_type").value_or("");
  slurm.exclusive = cluster.flag("exclusive").value_or(slurm.exclusive);
  slurm.cpus_per_gpu = cluster.count("cpus_per_gpu", kMostCpus);
  slurm.segment = cluster.count("segment", kMaxNodes);
  slurm.sbatch_args = read_slurm_options(cluster, "sbatch_args");
  slurm.srun_args = read_slurm_options(cluster, "srun_args");
  slurm.setup = cluster.texts("setup");
  slurm.container = read_container(cluster);
  slurm.programs = cluster.text("programs").value_or("");
  if (!slurm.programs.empty() && !slurm.programs.starts_with('/')) {
    cluster.error("programs", "is not an absolute path", "name the folder that holds ci-agent on the nodes");
  }
  slurm.time_margin = cluster.duration("time_margin").value_or(slurm.time_margin);
  slurm.max_queue_time = cluster.duration("max_queue_time").value_or(slurm.max_queue_time);
  slurm.grace = cluster.duration("grace").value_or(slurm.grace);
  slurm.poll_interval = cluster.duration("poll_interval").value_or(slurm.poll_interval);
  return slurm;
}

}  // namespace meshci::recipes
