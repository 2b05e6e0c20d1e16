#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/core/json.h"
#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "common/platform/gpus.h"
#include "recipes/first_project.h"
#include "recipes/resolution.h"
#include "scheduler/executors/executor.h"
#include "server/operations/fix.h"
#include "server/report/annotations.h"
#include "server/report/documents.h"
#include "server/report/plan_text.h"

namespace meshci::cli {
namespace {

namespace fs = std::filesystem;

Result<void> fix_nodes(const Arguments& arguments) {
  const auto fixes = operations::declare_inferred_nodes(arguments.request);
  if (!fixes) return fail(fixes.error());
  const report::Style style = style_for(STDERR_FILENO);
  for (const auto& [recipe, nodes] : fixes->written) {
    print_aside(style.paint(report::Tone::plain, fmt::format("{}: wrote ci.nodes: {}", recipe, nodes)) + "\n");
  }
  for (const InputError& warning : fixes->left_alone) print_problem(warning, Severity::warning);
  if (!fixes->written.empty()) print_aside(fmt::format("{}\n\n", kInferredCaveat));
  return {};
}

std::string github_text(const operations::Planned& planned) {
  std::string text;
  for (const InputError& warning : planned.project.warnings) text += report::annotation("warning", "meshci", warning);
  return text + report::plan_annotations(planned.plan, platform::git_prefix(planned.project.tree)) +
         report::plan_summary(planned.plan, {});
}

// As the plan names it, though a shell completes it from the current folder.
std::string path_in_tree(const platform::Path& tree, const platform::Path& given) {
  std::error_code ignored;
  const bool is_from_here = given.is_absolute() || (!fs::exists(tree / given, ignored) && fs::exists(given, ignored));
  return is_from_here ? fs::proximate(given, tree, ignored) : given.lexically_normal();
}

std::string explanation_json(const recipes::Resolution& resolution) {
  Json settings = Json::array();
  for (const recipes::Setting& setting : resolution.settings) {
    settings.push_back({{"key", setting.key},
                        {"value", Json::parse(setting.value)},
                        {"layer", setting.layer},
                        {"line", setting.line > 0 ? Json(setting.line) : Json()}});
  }
  return to_text(Json{{"config", Json::parse(resolution.json)}, {"settings", settings}}, 2) + "\n";
}

std::string explanation_text(const recipes::Resolution& resolution) {
  std::vector<std::vector<report::Cell>> rows;
  rows.reserve(resolution.settings.size());
  for (const recipes::Setting& setting : resolution.settings) {
    const report::Tone tone = setting.layer == "recipe" ? report::Tone::plain : report::Tone::strong;
    rows.push_back({{setting.layer, tone},
                    {setting.line > 0 ? std::to_string(setting.line) : "-"},
                    {setting.key, tone},
                    {setting.value}});
  }
  return report::table({"SET BY", "LINE", "KEY", "VALUE"}, rows, style_for(STDOUT_FILENO));
}

}  // namespace

Result<ExitCode> plan(const Arguments& arguments) {
  const bool for_github = arguments.format == "github";
  if (for_github && arguments.json)
    return fail({.message = "--format github and --json exclude each other", .fix = "give one"});
  const auto planned =
      (arguments.fix ? fix_nodes(arguments) : Result<void>()).and_then([&] { return find_plan(arguments); });
  if (!planned) {
    if (for_github) print(report::annotation("error", "meshci", planned.error()));
    return fail(planned.error());
  }
  const Plan& made = planned->plan;
  if (arguments.json) {
    print(report::plan_json(made));
  } else {
    print(for_github ? github_text(*planned) : report::plan_text(made, style_for(STDOUT_FILENO)));
  }
  return std::ranges::count(made.jobs, PlanStatus::blocked, &PlannedJob::status) > 0 ? ExitCode::something_is_wrong
                                                                                     : ExitCode::all_is_well;
}

Result<ExitCode> resolve(const Arguments& arguments) {
  const auto project = operations::load_project(arguments.request);
  if (!project) return fail(project.error());
  const auto recipe = path_in_tree(project->tree, arguments.recipe);
  if (std::error_code ignored; !std::filesystem::exists(project->tree / recipe, ignored))
    return fail({arguments.recipe, 0, "the project has no such file",
                 "name a recipe by its path; `meshci plan --json` has each job's"});
  const auto resolution =
      recipes::resolve(*project, recipe, arguments.request.scope, arguments.variant, platform::now());
  if (!resolution) return fail(resolution.error());
  if (arguments.explain) {
    print(arguments.json ? explanation_json(*resolution) : explanation_text(*resolution));
  } else {
    print(arguments.json ? to_text(Json::parse(resolution->json), 2) + "\n" : resolution->yaml);
  }
  return ExitCode::all_is_well;
}

Result<ExitCode> init(const Arguments& arguments) {
  const auto written = recipes::write_first_project(
      arguments.request.tree, {executors::find_clusters(), static_cast<int>(platform::visible_gpus().size())});
  if (!written) return fail(written.error());
  if (arguments.json) {
    print(to_text(Json{{"written", *written}}, 2) + "\n");
  } else {
    for (const std::string& path : *written) print(fmt::format("Wrote {}\n", path));
    print(fmt::format("Next: {}\n", invocation_of(arguments).command({"plan", arguments.request.tree})));
  }
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
