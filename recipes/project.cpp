#include "recipes/project.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/yaml/yaml.h"
#include "recipes/blocks.h"
#include "recipes/cron.h"
#include "recipes/fields.h"
#include "recipes/matrix.h"

namespace meshci::recipes {
namespace {

namespace fs = std::filesystem;

constexpr int kMostJobs = 100'000;

std::vector<Cluster> default_clusters(const Format& format) {
  if (!format.expects_gpu_cluster) return {{.name = "local", .is_default = true}};
  const auto slurm = [](const char* name, int gpus_per_node, std::vector<std::string> tags) {
    return Cluster{.name = name,
                   .executor = ExecutorKind::slurm,
                   .nodes = kMaxNodes,
                   .gpus_per_node = gpus_per_node,
                   .tags = std::move(tags),
                   .probe_backend = "cuda"};
  };
  std::vector clusters = {slurm("h100", 8, {"h100"}), slurm("gb200", 4, {"gb200"}),
                          slurm("gb10", 1, {"gb10", "digits"})};
  clusters.front().is_default = true;
  return clusters;
}

Cluster read_cluster(const std::string& name, Fields fields, const platform::Path& file_dir) {
  constexpr auto kBackends = name_list("auto", "cuda", "cpu");
  Cluster cluster{.name = name};
  cluster.executor = fields.choice<ExecutorKind>("executor").value_or(ExecutorKind::local);
  cluster.nodes = fields.count("nodes", kMaxNodes).value_or(1);
  cluster.gpus_per_node = fields.count("gpus_per_node", kMaxRanksPerNode).value_or(1);
  cluster.gpu_memory_gib = fields.positive_number("gpu_memory_gib");
  cluster.tags = fields.texts("tags");
  cluster.is_default = fields.flag("default").value_or(false);
  cluster.pass_env = fields.texts("pass_env");
  const auto backend = fields.choice("probe_backend", kBackends);
  cluster.probe_backend = kBackends.at(backend.value_or(cluster.engine().is_remote ? 1 : 0));
  if (const auto work_dir = fields.text("work_dir")) {
    if (work_dir->starts_with('~')) {
      fields.error("work_dir", "starts with ~, which only a shell expands", "spell it out");
    }
    cluster.work_dir = (file_dir / *work_dir).lexically_normal();
  }
  cluster.max_jobs = fields.count("max_jobs", kMostJobs);
  cluster.max_nodes = fields.count("max_nodes", kMaxNodes);
  cluster.exclude_after =
      static_cast<int>(fields.integer("exclude_after", 0, kMostJobs).value_or(cluster.exclude_after));
  cluster.exclude_for = fields.duration("exclude_for").value_or(cluster.exclude_for);
  if (cluster.engine().is_remote) cluster.remote = read_slurm_settings(fields);
  fields.warn_of_unread_keys();
  return cluster;
}

std::vector<Cluster> read_clusters(Fields fields, const platform::Path& file_dir) {
  std::vector<Cluster> clusters;
  bool has_default = false;
  for (const Value& entry : fields.entries()) {
    const Cluster& cluster = clusters.emplace_back(read_cluster(entry.key, fields.section(entry.key), file_dir));
    if (cluster.is_default && std::exchange(has_default, true)) {
      fields.error(entry.key, "is a second default cluster", "keep `default: true` on one cluster only");
    }
  }
  if (!has_default && !clusters.empty()) clusters.front().is_default = true;
  return clusters;
}

std::vector<std::string> read_paths(Fields& fields, const std::string& key) {
  std::vector<std::string> paths = fields.texts(key);
  for (const std::string& text : paths) {
    const platform::Path path = platform::Path(text).lexically_normal();
    if (path.empty() || path.is_absolute() || *path.begin() == "..") {
      fields.error(key, fmt::format("has '{}', which is not inside the tree", text),
                   "write paths relative to the tree's root");
    }
  }
  return paths;
}

// Faults in a scope's `ci:` block are reported here, where they were written, and not once for each recipe.
Value read_ci_defaults(Fields& scope, const std::set<std::string>& phases, std::vector<Problem>& problems) {
  const Value* ci = scope.value("ci");
  if (ci == nullptr) return {};
  const Value document{.kind = Value::Kind::map, .children = {*ci}};
  Recipe scratch;
  read_ci_block(document, phases, scratch);
  cells_of(document, scratch.problems);
  std::ranges::move(scratch.problems, std::back_inserter(problems));
  return ci->without_lines();
}

std::vector<std::string> default_patterns(const Project& project) {
  const auto patterns_of = project.format->default_patterns;
  return patterns_of == nullptr ? std::vector<std::string>() : patterns_of(project.tree);
}

std::vector<CommandRule> read_commands(Fields& file) {
  std::vector<CommandRule> rules;
  for (Fields& entry : file.sections("commands")) {
    CommandRule& rule = rules.emplace_back(CommandRule{entry.text("folder").value_or("*"), entry.text("stage"),
                                                       entry.required_text("command"),
                                                       entry.choice<Launcher>("launcher").value_or(Launcher::node)});
    for (const auto& [name, value] : read_env_vars(entry)) rule.variables[name] = value.text;
    entry.warn_of_unread_keys();
  }
  return rules;
}

TrialPolicy read_trials(Fields fields) {
  TrialPolicy trials{.gpu_hours = fields.positive_number("gpu_hours")};
  trials.every = static_cast<int>(fields.integer("every", 0, kMostJobs).value_or(trials.every));
  trials.passes = fields.count("passes", kMostPasses).value_or(trials.passes);
  fields.warn_of_unread_keys();
  return trials;
}

std::optional<BisectPolicy> read_bisect(Fields fields) {
  if (fields.entries().empty()) return std::nullopt;
  if (fields.value("gpu_hours") == nullptr) {
    fields.error("gpu_hours", "is missing", "say how many GPU-hours a run's bisections may take in all");
  }
  const BisectPolicy bisect{fields.positive_number("gpu_hours").value_or(0),
                            fields.count("parallel", kMostParallel).value_or(1), fields.flag("fixes").value_or(false)};
  fields.warn_of_unread_keys();
  return bisect;
}

Policy read_policy(Fields& scope) {
  Policy policy{.gpu_hours = scope.positive_number("gpu_hours"),
                .trials = read_trials(scope.section("trials")),
                .bisect = read_bisect(scope.section("bisect"))};
  policy.retries = static_cast<int>(scope.integer("retries", 0, kMostRetries).value_or(policy.retries));
  policy.hold_after = static_cast<int>(scope.integer("hold_after", 0, kMostJobs).value_or(policy.hold_after));
  return policy;
}

// Only a warning, since the scope can still be run by hand, and the service's machine may know more time zones.
void check_schedule(Fields& fields, const Scope& scope) {
  if (scope.schedule.empty()) return;
  if (const auto cron = Cron::parse(scope.schedule, scope.timezone); !cron) {
    fields.warn(ProblemCode::doubtful_value, "schedule", "would be refused by `meshci serve`: " + cron.error().message,
                cron.error().fix);
  }
}

Scope read_scope_entry(Fields fields, const Project& project, const std::set<std::string>& phases,
                       std::vector<Problem>& problems) {
  Scope scope{.line = fields.line_of("recipes"), .ci = read_ci_defaults(fields, phases, problems)};
  if (!project.format->built_in_scopes) {
    scope.patterns = read_paths(fields, "recipes");
    if (scope.patterns.empty()) scope.patterns = default_patterns(project);
    if (scope.patterns.empty()) fields.error("recipes", "is missing", R"(add `recipes: ["recipes/**/*.yaml"]`)");
  }
  if (project.format->project_keys.contains("base_config")) scope.base_config = fields.text("base_config");
  scope.policy = read_policy(fields);
  scope.schedule = fields.text("schedule").value_or("");
  scope.timezone = fields.text("timezone").value_or("UTC");
  scope.schedule_line = fields.line_of("schedule");
  check_schedule(fields, scope);
  fields.warn_of_unread_keys();
  return scope;
}

Result<void> read_project_file(Project& project) {
  const auto root = yaml::read_file(project.file, project.file);
  if (!root) return fail(root.error());
  std::vector<Problem> problems;
  Fields fields(&*root, "", problems);
  project.name = fields.text("name").value_or(project.name);
  if (const Format* named = read_project_format(fields)) project.format = named;
  project.clusters = read_clusters(fields.section("clusters"), fs::absolute(project.file).parent_path());
  project.linked = read_paths(fields, "link");
  project.elsewhere = read_paths(fields, "elsewhere");
  if (fields.value("documentation") != nullptr) project.documentation = read_paths(fields, "documentation");
  if (const auto rules = fields.text("triage_rules")) {
    project.triage_rules = (platform::Path(project.file).parent_path() / *rules).lexically_normal();
  }
  project.step_patterns = fields.texts("step_patterns");
  project.step_patterns_line = fields.line_of("step_patterns");
  Fields scopes = fields.section("scopes");
  std::set<std::string> phases;
  for (const Value& entry : scopes.entries()) phases.insert(entry.key);
  for (const Value& entry : scopes.entries()) {
    project.scopes[entry.key] = read_scope_entry(scopes.section(entry.key), project, phases, problems);
  }
  if (project.scopes.empty()) {
    if (auto usual = default_patterns(project); !usual.empty()) project.scopes["nightly"].patterns = std::move(usual);
  }
  project.max_inferred_nodes = fields.count("max_inferred_nodes", kMaxNodes);
  project.rules = read_incompatibilities(fields);
  if (project.format->project_keys.contains("commands")) project.commands = read_commands(fields);
  if (project.format->project_keys.contains("python")) project.python = fields.text("python");
  if (project.python && project.python->find('/') != std::string::npos) project.python = project.tree / *project.python;
  if (!project.format->built_in_scopes && project.scopes.empty()) {
    fields.error("scopes", "is missing", R"(add `scopes: {nightly: {recipes: ["recipes/**/*.yaml"]}}`)");
  }
  fields.warn_of_unread_keys();

  for (const Problem& problem : problems) {
    project.warnings.push_back({project.file, problem.line, problem.message, problem.fix});
  }
  return first_error(problems, project.file);
}

}  // namespace

Result<Project> load_project(const platform::Path& tree, const std::optional<platform::Path>& project_file) {
  std::error_code error;
  if (!fs::is_directory(tree, error)) {
    return fail(
        {tree, 0, "this is not a folder",
         "name the root of the project, where its meshci.yaml is; a job or a scope goes after --job or --scope"});
  }
  Project project{.tree = fs::canonical(tree)};
  project.name = project.tree.filename();
  // A format that needs a project file must also be named in it.
  if (const Format& found = format_of_tree(project.tree); found.built_in_scopes) project.format = &found;

  if (project_file || fs::exists(tree / "meshci.yaml", error)) {
    project.file = project_file.value_or((tree / "meshci.yaml").lexically_normal());
    if (const auto read = read_project_file(project); !read) return fail(read.error());
  } else if (!project.format->built_in_scopes) {
    for (platform::Path above = project.tree; above.has_relative_path();) {
      above = above.parent_path();
      if (fs::exists(above / "meshci.yaml", error))
        return fail({tree, 0, "there is no meshci.yaml here", "name the project's root, which is " + above.string()});
    }
    return fail({tree, 0, "there is no meshci.yaml here, and this is not an Automodel checkout",
                 "`meshci init` writes one, or name one with --config"});
  }
  if (project.clusters.empty()) project.clusters = default_clusters(*project.format);
  const Cluster& usual = *std::ranges::find(project.clusters, true, &Cluster::is_default);
  project.nominal_gpus_per_node = project.format->gpus_per_node.value_or(usual.gpus_per_node);
  return project;
}

Result<void> keep_only_cluster(Project& project, const std::string& name) {
  std::set<std::string> known;
  for (const Cluster& cluster : project.clusters) known.insert(cluster.name);
  if (!known.contains(name)) return fail(no_such(project, "cluster", name, known));
  const auto is_other = [&](const Cluster& cluster) { return cluster.name != name; };
  std::ranges::copy_if(project.clusters, std::back_inserter(project.unchosen), is_other);
  std::erase_if(project.clusters, is_other);
  project.clusters.front().is_default = true;
  return {};
}

InputError no_such(const Project& project, const std::string& what, const std::string& name,
                   const std::set<std::string>& known) {
  const auto likely = nearest(name, known);
  return {project.file.empty() ? project.tree.string() : project.file, 0,
          fmt::format("there is no {} '{}'", what, name),
          fmt::format("{}the {}s are: {}", likely ? fmt::format("did you mean {}? ", *likely) : "", what,
                      fmt::join(known, ", "))};
}

}  // namespace meshci::recipes
