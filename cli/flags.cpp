#include "cli/flags.h"

#include "cli/remote.h"

namespace meshci::cli {

std::string above_zero(const std::string& text) {
  return std::strtod(text.c_str(), nullptr) > 0 ? "" : "it must be a number above 0";
}

std::string not_blank(const std::string& text) {
  return text.find_first_not_of(' ') == std::string::npos ? "it is empty" : "";
}

Result<void> check_format(const Options& options, const std::string& format) {
  if (!options.json || format == "text" || format == "json") return {};
  return fail({.message = "--format " + format + " does not go with --json", .fix = "leave one of them out"});
}

void add_repeated(CLI::App& to, const char* flag, std::vector<std::string>& values, const char* type,
                  const char* description) {
  to.add_option(flag, values, description)->type_name(type)->allow_extra_args(false);
}

void add_pipeline(CLI::App& to, std::string& pipeline) {
  to.add_option("ID", pipeline, "The pipeline's number, or `last`")->required();
}

void add_limit(CLI::App& to, int& limit, const char* description) {
  to.add_option("--limit", limit, description)->check(CLI::Range(1, 1'000'000));
}

void add_step_patterns(CLI::App& to, std::vector<std::string>& patterns) {
  add_repeated(to, "--step-pattern", patterns, "RE2", "A form of step line, as in a project's step_patterns");
}

void add_served_project(CLI::App& to, std::string& project) {
  to.add_option("--project", project, "With --server: which of its projects")->type_name("NAME");
}

CLI::Option* TreeCommand::add_tree(CLI::App& to, const char* description) {
  return to.add_option("TREE", request.tree, description);
}

void TreeCommand::add_scope(CLI::App& to) {
  to.add_option("--scope", request.scope, "The set of recipes (default: nightly)")->type_name("NAME");
}

void TreeCommand::add_project_file(CLI::App& to) {
  to.add_option("--config", request.project_file, "The project file (default: TREE/meshci.yaml)")->type_name("FILE");
}

void TreeCommand::add_cluster(CLI::App& to, const char* description) {
  to.add_option("--cluster", request.cluster, description)->type_name("NAME");
}

void TreeCommand::add_selection(CLI::App& to) {
  add_tree(to);
  add_scope(to);
  add_project_file(to);
  add_cluster(to);
  add_repeated(to, "--job", request.jobs, "GLOB", "Only the jobs that match; may be repeated");
  to.add_option("--changed-since", request.changed_since, "Only the jobs that this branch's changes can affect")
      ->type_name("REV");
  to.add_flag("--strict", request.strict, "Block each job whose node count would be inferred");
}

void ServedRevision::add_flags(CLI::App& to) {
  add_served_project(to, project);
  to.add_option("--ref", ref, "With --server: a branch, tag or commit that has been pushed")->type_name("REV");
}

void JobCommand::add_flags(CLI::App& to) {
  add_pipeline(to, pipeline);
  to.add_option("JOB", job, "The job's name")->required();
}

std::string JobCommand::job_path() const { return pipeline_path(pipeline) + "/jobs/" + service::url_encoded(job); }

}  // namespace meshci::cli
