#include "recipes/first_project.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/yaml/yaml.h"
#include "recipes/format.h"

namespace meshci::recipes {
namespace {

namespace fs = std::filesystem;

constexpr const char* kProjectFile = "meshci.yaml";
constexpr const char* kFirstRecipePath = "recipes/smoke.yaml";
constexpr const char* kFirstRecipe =
    R"(# Checks that ranks can route tokens between experts. For a job of your own, put in place of `probe`:
#   command: python3 train.py --config {{config}}
ci:
  nodes: {}
  time: "00:05:00"
  probe: ep-parity
)";

std::string in_quotes(const std::string& text) {
  std::string yaml = yaml::emit(Value::scalar(text, true));
  return yaml.erase(yaml.rfind('"') + 1);
}

std::string partition_text(const Cluster& cluster) {
  std::string text = fmt::format("  {}:\n    executor: {}\n    partition: {}\n    nodes: {}\n    gpus_per_node: {}\n",
                                 in_quotes(cluster.name), cluster.engine().name, in_quotes(cluster.remote.partition),
                                 cluster.nodes, cluster.gpus_per_node);
  for (const std::string& tag : cluster.tags) text += fmt::format("    tags: [{}]\n", in_quotes(tag));
  if (!cluster.remote.gpu_type.empty()) text += fmt::format("    gpu_type: {}\n", in_quotes(cluster.remote.gpu_type));
  if (cluster.remote.gpu_request == GpuRequest::none) text += "    gpu_request: none\n    probe_backend: cpu\n";
  return text + (cluster.is_default ? "    default: true\n" : "");
}

std::string clusters_text(const Machine& machine, const Format& format) {
  if (machine.partitions.empty()) {
    // The frameworks' own recipes are written for nodes of 8.
    const int gpus = machine.gpus > 0 ? machine.gpus : 8;
    return fmt::format(
        "clusters:\n"
        "  # No Slurm answered, so these are virtual nodes on this machine. Each takes this many ranks, with or "
        "without\n"
        "  # GPUs. For a Slurm cluster, give `executor: slurm`, its size and its `partition`.\n"
        "  here: {{executor: local, nodes: {}, gpus_per_node: {}, default: true}}\n",
        format.expects_gpu_cluster ? 1 : 4, format.expects_gpu_cluster ? gpus : 2);
  }
  std::string text =
      "clusters:\n"
      "  # The partitions that sinfo listed. Give each a work_dir that all its nodes share, and any account or qos.\n"
      "  # A recipe's ci.cluster_tag names a cluster, or one of its tags.\n";
  for (const Cluster& cluster : machine.partitions) text += partition_text(cluster);
  return text;
}

// A framework's recipes may ask for its makers' own clusters, by these tags.
std::string elsewhere_text(const Machine& machine, std::vector<std::string> tags) {
  if (tags.empty()) return "";
  for (const Cluster& cluster : machine.partitions) {
    std::erase(tags, cluster.name);
    for (const std::string& tag : cluster.tags) std::erase(tags, tag);
  }
  return fmt::format(
      "\n# A job that no cluster can take is blocked, unless its tag or a pattern for its recipe is listed here.\n"
      "elsewhere: [{}]\n",
      fmt::join(tags, ", "));
}

std::string project_text(const platform::Path& tree, const Format& format, const PatternsByScope& scopes,
                         const Machine& machine) {
  std::string text = fmt::format("# Try:  meshci plan\nname: {}\nformat: {}\n\n",
                                 in_quotes(fs::canonical(tree).filename()), format.name);
  if (!scopes.empty()) text += "scopes:\n";
  for (const auto& [name, patterns] : scopes) {
    text += fmt::format("  {}:\n    recipes:\n", name);
    for (const std::string& pattern : patterns) text += fmt::format("      - {}\n", in_quotes(pattern));
  }
  return text + (scopes.empty() ? "" : "\n") + clusters_text(machine, format) +
         elsewhere_text(machine, format.upstream_tags);
}

Result<void> write_new(const platform::Path& path, std::string_view text) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const platform::Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return fail({path, 0, "cannot create this file: " + std::generic_category().message(errno)});
  if (!platform::write_at(file, 0, text)) platform::throw_errno("write " + path.string());
  return {};
}

}  // namespace

Result<std::vector<std::string>> write_first_project(const platform::Path& tree, const Machine& machine) {
  if (std::error_code ignored; !fs::is_directory(tree, ignored) && !fs::create_directory(tree, ignored))
    return fail({tree, 0, "this is not a folder, and cannot be made one", "name the root of the project"});
  if (std::error_code ignored; fs::exists(fs::symlink_status(tree / kProjectFile, ignored)))
    return fail({tree / kProjectFile, 0, "this file exists already", "edit it, or move it away first"});

  const Format& format = format_of_tree(tree);
  PatternsByScope scopes = format.scopes_for_init == nullptr ? PatternsByScope() : format.scopes_for_init(tree);
  std::vector<std::string> written = {kProjectFile};
  if (!format.built_in_scopes && scopes.empty()) {
    const auto usual = std::ranges::find(machine.partitions, true, &Cluster::is_default);
    const int nodes = usual == machine.partitions.end() ? 2 : std::min(usual->nodes, 2);
    if (const auto made = write_new(tree / kFirstRecipePath, fmt::format(kFirstRecipe, nodes)); !made)
      return fail(made.error());
    scopes["nightly"] = {"recipes/**/*.yaml"};
    written.emplace_back(kFirstRecipePath);
  }
  return write_new(tree / kProjectFile, project_text(tree, format, scopes, machine)).map([&] { return written; });
}

}  // namespace meshci::recipes
