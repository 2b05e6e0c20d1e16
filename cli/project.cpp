// The commands that look only at a tree.

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/core/json.h"
#include "common/platform/clock.h"
#include "common/platform/git.h"
#include "common/platform/gpus.h"
#include "recipes/first_project.h"
#include "recipes/resolution.h"
#include "scheduler/executors/executor.h"
#include "server/operations/fix.h"
#include "server/report/pipeline_documents.h"
#include "server/report/plan_text.h"

namespace meshci::cli {
namespace {

namespace fs = std::filesystem;

Result<void> fix_nodes(const Options& options, const operations::Request& request) {
  const auto store = store_if_readable(options);
  const auto fixes = operations::declare_inferred_nodes(request, store ? &*store : nullptr);
  if (!fixes) return fail(fixes.error());
  for (const auto& [recipe, nodes] : fixes->written) print_remark(fmt::format("{}: wrote ci.nodes: {}", recipe, nodes));
  print_warnings(fixes->left_alone);
  if (!fixes->written.empty()) print_aside(fmt::format("{}\n\n", kInferredCaveat));
  return {};
}

std::string github_text(const operations::Planned& planned) {
  std::string text;
  for (const InputError& warning : planned.project.warnings) text += report::annotation("warning", "meshci", warning);
  return text + report::plan_annotations(planned.plan, platform::git_prefix(planned.project.tree)) +
         report::plan_summary(planned.plan, {});
}

// A shell completes a path from the current folder, but a plan names it from the tree's root.
std::string path_in_tree(const platform::Path& tree, const platform::Path& given) {
  std::error_code ignored;
  const bool is_from_here = given.is_absolute() || (!fs::exists(tree / given, ignored) && fs::exists(given, ignored));
  return is_from_here ? fs::proximate(given, tree, ignored) : given.lexically_normal();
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

struct PlanCommand : TreeCommand {
  bool fix = false;
  std::string format = "text";
  ServedRevision served;

  void add_flags(CLI::App& to) override {
    add_selection(to);
    to.add_option("--gpu-hours", request.gpu_hours, "With --changed-since: say what this budget would leave out")
        ->check(above_zero)
        ->needs("--changed-since");
    to.add_flag("--fix", fix, "Write each inferred count into its recipe as ci.nodes");
    to.add_option("--format", format, "text, or github for annotations (default: text)")
        ->check(CLI::IsMember({"text", "github"}));
    served.add_flags(to);
  }

  Result<ExitCode> run(const Options& options) const override {
    if (const auto fit = check_format(options, format); !fit) return fail(fit.error());
    const bool for_github = format == "github";
    const auto planned =
        (fix ? fix_nodes(options, request) : Result<void>()).and_then([&] { return plan_and_warn(options, request); });
    if (!planned) {
      if (for_github) print(report::annotation("error", "meshci", planned.error()));
      return fail(planned.error());
    }
    const Plan& made = planned->plan;
    print(options.json ? report::to_json(made)
          : for_github ? github_text(*planned)
                       : report::plan_text(made, style_for(STDOUT_FILENO)));
    return well_if(std::ranges::count(made.jobs, PlanStatus::blocked, &PlannedJob::status) == 0);
  }

  Result<ExitCode> ask(Client& client) const override {
    const auto path = project_path(client, served.project);
    if (!path) return fail(path.error());
    Json parameters = selection_of(request, served.ref);
    parameters["gpu_hours"] = given(request.gpu_hours);
    return client.print_answer("GET", *path + "/plan", parameters, format);
  }
};

struct ResolveCommand : TreeCommand {
  std::string recipe_path;
  std::optional<std::string> variant;
  bool explain = false;

  void add_flags(CLI::App& to) override {
    add_tree(to, "The project's root")->required();
    to.add_option("RECIPE", recipe_path, "Its path in the tree")->required();
    add_project_file(to);
    to.add_option("--phase", request.scope, "A scope, or checkpoint_robustness (default: nightly)")->type_name("NAME");
    to.add_option("--variant", variant, "Which job, of a file that has several")->type_name("NAME");
    to.add_flag("--explain", explain, "Say which layer set each value");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto project = operations::load_project(request);
    if (!project) return fail(project.error());
    const auto recipe = path_in_tree(project->tree, recipe_path);
    if (!platform::is_present(project->tree / recipe))
      return fail({recipe_path, 0, "the project has no such file",
                   "name a recipe by its path; `meshci plan --json` has each job's"});
    const auto resolution = recipes::resolve(*project, recipe, request.scope, variant, platform::now());
    if (!resolution) return fail(resolution.error());
    if (explain) {
      print(options.json ? report::to_json(report::ExplanationDocument{*resolution}) : explanation_text(*resolution));
    } else {
      print(options.json ? to_text(Json::parse(resolution->json), 2) + "\n" : resolution->yaml);
    }
    return ExitCode::all_is_well;
  }
};

struct InitCommand : TreeCommand {
  void add_flags(CLI::App& to) override { add_tree(to, "The project's root"); }

  Result<ExitCode> run(const Options& options) const override {
    const auto written = recipes::write_first_project(
        request.tree, {executors::find_clusters(), static_cast<int>(platform::visible_gpus().size())});
    if (!written) return fail(written.error());
    if (options.json) {
      print(report::to_json(report::WrittenFiles{*written}));
    } else {
      for (const std::string& path : *written) print(fmt::format("Wrote {}\n", path));
      print(fmt::format("Next: {}\n", invocation_of(options).command({"plan", request.tree})));
    }
    return ExitCode::all_is_well;
  }
};

}  // namespace

std::vector<CommandEntry> project_commands() {
  return {
      {"init", std::make_shared<InitCommand>(), "Write a first meshci.yaml", "meshci init"},
      {"plan", std::make_shared<PlanCommand>(), "Size and check a scope's jobs, without running them",
       "meshci plan --scope release --changed-since origin/main"},
      {"resolve", std::make_shared<ResolveCommand>(), "Print the configuration that a job is given",
       "meshci resolve examples/toy recipes/nightly/fit_line_2nodes.yaml --explain"},
  };
}

}  // namespace meshci::cli
