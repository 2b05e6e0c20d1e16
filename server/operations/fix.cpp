#include "server/operations/fix.h"

#include <sys/stat.h>

#include <map>

#include <fmt/core.h>

#include "common/yaml/yaml.h"
#include "recipes/declare_nodes.h"
#include "recipes/scope.h"
#include "scheduler/policy/planner.h"
#include "server/operations/start.h"

namespace meshci::operations {
namespace {

// Several recipes may be links to one file, symbolic or hard.
std::string file_of(const recipes::Project& project, const PlannedJob& job) {
  struct stat about{};
  if (::stat((project.tree / job.recipe).c_str(), &about) != 0) return job.recipe;
  return fmt::format("{}:{}", about.st_dev, about.st_ino);
}

// By file, the counts of its jobs that could start, over every scope and matrix cell.
Result<std::map<std::string, std::set<int>>> counts_in_use(const recipes::Project& project) {
  const auto scopes = recipes::scope_names(project);
  if (!scopes) return fail(scopes.error());
  std::map<std::string, std::set<int>> counts;
  for (const std::string& scope : *scopes) {
    auto contents = recipes::read_scope(project, scope);
    if (!contents) continue;  // It has no jobs to change.
    for (const PlannedJob& job : policy::make_plan(project.name, scope, std::move(*contents), project.clusters).jobs) {
      if (!job.needs && !job.blocked()) counts[file_of(project, job)].insert(job.nodes_to_declare);
    }
  }
  return counts;
}

// Returns why it could not.
std::optional<std::string> write_nodes(const platform::Path& recipe, int nodes) {
  if (recipe.extension() == ".toml") return "TOML has no place for it: override the file from a YAML recipe";
  if (recipe.extension() == ".py") return "a function has no place for it: name the function in a YAML recipe";
  if (::access(recipe.c_str(), W_OK) != 0) return "the file is read-only";
  const auto text = platform::read_input(recipe, yaml::kMaxBytes);
  const auto edited = text ? recipes::with_nodes(*text, nodes) : std::nullopt;
  if (!edited)
    return "no edit was found that changes nothing else; a shared alias, UTF-16 or an unusual layout can cause that";
  platform::edit_file(recipe, *edited);
  return std::nullopt;
}

}  // namespace

Result<Fixes> declare_inferred_nodes(Request request, const store::Store* store) {
  request.strict = false;
  const auto planned = plan(request, store);
  if (!planned) return fail(planned.error());
  Fixes fixes;
  if (!planned->plan.has_inferred_nodes()) return fixes;
  // A count must also hold where the job goes when no cluster is chosen.
  request.cluster.clear();
  auto counts = load_project(request).and_then(counts_in_use);
  if (!counts) return fail(counts.error());

  // Files are told apart before any is written, since writing may give one another inode.
  std::map<std::string, std::string> files;
  for (const PlannedJob& job : planned->plan.jobs) files[job.recipe] = file_of(planned->project, job);
  std::set<std::string> seen;
  for (const PlannedJob& job : planned->plan.jobs) {
    const std::string& file = files.at(job.recipe);
    if (job.nodes_source != NodesSource::inferred || job.blocked() || !seen.insert(file).second) continue;
    std::set<int>& in_use = (*counts)[file];
    in_use.insert(job.nodes_to_declare);
    const auto obstacle = in_use.size() > 1 ? "its scopes, clusters or matrix cells need different counts"
                                            : write_nodes(planned->project.tree / job.recipe, job.nodes_to_declare);
    if (obstacle) {
      fixes.left_alone.push_back({job.recipe, job.ci_line, "ci.nodes was not written: " + *obstacle,
                                  fmt::format("job {} starts on {}", job.name, job.nodes_to_declare)});
    } else {
      fixes.written.push_back({job.recipe, job.nodes_to_declare});
    }
  }
  return fixes;
}

}  // namespace meshci::operations
