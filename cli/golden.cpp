#include "analysis/regression/golden.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/logs/curve.h"
#include "common/platform/clock.h"
#include "server/operations/accept.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"

namespace meshci::cli {
namespace {

Result<Curves> read_curves(const std::string& path, logs::CurveOf whose, bool has_phases,
                           const logs::StepReader& reader) {
  return logs::read_curve_bytes(path).and_then(
      [&](std::string bytes) { return logs::parse_curves(std::move(bytes), path, whose, has_phases, reader); });
}

Result<Curves> read_reference(const std::string& path, bool has_phases, const logs::StepReader& reader) {
  auto curves = read_curves(path, logs::CurveOf::golden, has_phases, reader);
  if (!curves || !curves->back().empty()) return curves;
  return fail({path, 0, "this holds no step", R"(give a log, or one line a step: {"step": 0, "loss": 2.5})"});
}

// One for each phase.
Result<std::vector<regression::Limits>> limits_from(Tolerance tolerance, const std::vector<std::string>& noise,
                                                    std::size_t phases, const logs::StepReader& reader) {
  if (!noise.empty()) tolerance.profile = Profile::noise;
  if (tolerance.profile == Profile::noise && noise.size() < regression::kFewestForNoise) {
    return fail({.message = fmt::format("noise is taken from {} runs or more", regression::kFewestForNoise),
                 .fix = "name them after --noise"});
  }
  std::vector<std::vector<Curve>> runs(phases);
  for (const std::string& path : noise) {
    const auto curves = read_reference(path, phases > 1, reader);
    if (!curves) return fail(curves.error());
    for (std::size_t phase = 0; phase < phases; ++phase) runs[phase].push_back(curve_in(*curves, phase));
  }
  std::vector<regression::Limits> limits;
  limits.reserve(phases);
  for (const std::vector<Curve>& of_phase : runs) limits.push_back(regression::limits_of(tolerance, of_phase));
  return limits;
}

void add_band(CLI::App& to, const std::string& flag, std::optional<Band>& band, const char* unit,
              const char* description) {
  const auto take = [&band, flag, unit](const std::string& text) {
    band = parse_band(text, unit);
    if (!band)
      throw CLI::ValidationError(flag,
                                 "write it as '1%', '0.5" + std::string(unit) + "', the two with a + between, or off");
  };
  to.add_option_function<std::string>(flag, take, description)->type_name("BAND");
}

struct CompareCommand : Command {
  std::string run_file;
  std::string golden_file;
  std::optional<std::int64_t> steps_asked;
  std::vector<std::string> step_patterns;
  std::optional<double> gpu_memory_gib;
  Tolerance tolerance;
  std::vector<std::string> noise;

  void add_flags(CLI::App& to) override {
    to.add_option("RUN", run_file, "JSON Lines, or a log with step lines; - is standard input")->required();
    to.add_option("GOLDEN", golden_file, "Likewise")->required();
    to.add_option("--steps", steps_asked, "How many the run was asked for (default: all of GOLDEN)")->check(above_zero);
    add_step_patterns(to, step_patterns);
    to.add_option("--gpu-memory-gib", gpu_memory_gib, "Warn if the peak is 80% of this or more")->check(above_zero);
    const auto set_profile = [this](const std::string& name) { tolerance.profile = from_name<Profile>(name).value(); };
    to.add_option_function<std::string>("--profile", set_profile, "Of tolerances for the loss")
        ->check(one_of<Profile>());
    to.add_option("--noise", noise, "Take the tolerances from four or more runs of the job")->type_name("FILE");
    add_band(to, "--loss", tolerance.loss, "", "(default: 0.01 + 1%)");
    add_band(to, "--first-loss", tolerance.first_loss, "", "(default: as --loss)");
    add_band(to, "--grad-norm", tolerance.grad_norm, "", "Of its median (default: 0.001 + 20%)");
    add_band(to, "--memory", tolerance.memory, kMemoryUnit, "(default: 3%)");
    add_band(to, "--throughput", tolerance.throughput, kThroughputUnit, "(default: 7%)");
    to.add_option("--warmup-steps", tolerance.warmup_steps,
                  "Left out of the throughput (default: a tenth, and 5 at least)")
        ->check(CLI::Range(0, 1'000'000'000));
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto reader = logs::StepReader::with(step_patterns);
    if (!reader) return fail(reader.error());
    const auto golden = read_reference(golden_file, false, *reader);
    if (!golden) return fail(golden.error());
    const auto run = read_curves(run_file, logs::CurveOf::run, golden->size() > 1, *reader);
    if (!run) return fail(run.error());
    const auto limits = limits_from(tolerance, noise, golden->size(), *reader);
    if (!limits) return fail(limits.error());

    std::size_t steps = 0;
    std::vector<Finding> findings = regression::in_each_phase(golden->size(), [&](std::size_t phase) {
      const auto count = phase == 0 ? steps_asked : std::nullopt;
      const Curve& curve = curve_in(*run, phase);
      steps += regression::pair_up(curve, regression::first_steps((*golden)[phase], count.value_or(INT64_MAX))).size();
      return regression::compare_with_golden(curve, (*golden)[phase], (*limits)[phase], count);
    });
    if (const auto peaks = regression::peaks_of(regression::pair_up(run->front(), run->front()));
        peaks && gpu_memory_gib) {
      const regression::Peak peak[] = {{.gib = peaks->first}};
      if (auto low = regression::check_headroom(peak, *gpu_memory_gib, tolerance.headroom))
        findings.push_back(std::move(*low));
    }
    print_document(options, report::ComparisonDocument{findings}, report::comparison_text, findings, steps);
    return well_if(std::ranges::count(findings, Severity::error, &Finding::severity) == 0);
  }
};

void warn_of_copy(const platform::Path& copy) {
  print_problem({copy, 0, "this holds the old file, which was not committed"}, Severity::warning);
}

// The service has recorded the acceptance before it names the files, so it is too late to refuse to replace one.
Result<void> write_goldens(const Json& files) {
  const platform::Path here = std::filesystem::current_path();
  for (const auto& file : files.items()) {
    const platform::Path inside = std::filesystem::weakly_canonical(here / file.key()).lexically_relative(here);
    if (*inside.begin() == ".." || std::ranges::count(inside, ".git") > 0)
      return fail({file.key(), 0, "the service named a file outside this folder"});
    if (const auto copy = operations::write_golden(inside, file.value().get<std::string>())) warn_of_copy(*copy);
    print_problem({inside, 0, "this was written, for you to commit"}, Severity::warning);
  }
  return {};
}

struct AcceptCommand : Command {
  std::string pipeline;
  operations::AcceptRequest asked;

  void add_flags(CLI::App& to) override {
    add_pipeline(to, pipeline);
    to.add_option("JOB", asked.jobs, "One or more names")->required();
    to.add_option("--reason", asked.why, "Why these numbers are right")->required()->check(not_blank);
    to.add_option("--by", asked.who, "Who says so (default: git's user.name)")->type_name("NAME");
    to.add_option("--file", asked.file, "Write this file of the tree, and not the job's own")->type_name("PATH");
    to.add_flag("--force", asked.force, "Even if steps, columns or later edits of the file would be lost");
  }

  Result<ExitCode> run(const Options& options) const override {
    auto found = find_pipeline(options, pipeline, store::Access::write);
    if (!found) return fail(found.error());
    const auto accepted = operations::accept(found->store, found->pipeline, asked, platform::now());
    if (!accepted) return fail(accepted.error());
    std::ranges::for_each(accepted->copies, warn_of_copy);
    print_document(options, report::AcceptanceList{accepted->acceptances}, report::acceptances_text,
                   accepted->acceptances);
    for (const Acceptance& one : accepted->acceptances) {
      if (!one.golden) print_aside(report::baseline_text(one.job));
    }
    if (!accepted->files.empty()) {
      print_aside(fmt::format("Now commit what was written in {}{}.\n", found->pipeline.source.tree,
                              asked.file.empty() ? "" : ", and name it in the recipe's ci.golden"));
    }
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    if (!asked.file.empty() || !asked.who.empty())
      return fail({.message = "--file and --by do not go with --server",
                   .fix = "the recipe names the file, and the token says who you are"});
    const auto done = client.json("POST", pipeline_path(pipeline) + "/accept",
                                  {{"jobs", asked.jobs}, {"reason", asked.why}, {"force", asked.force}});
    if (!done) return fail(done.error());
    if (const auto written = write_goldens(done->at("files")); !written) return fail(written.error());
    print(client.options().json
              ? to_text(*done, 2) + "\n"
              : fmt::format("Accepted {}.\n", report::counted(std::ssize(done->at("acceptances")), "job")));
    for (const Json& one : done->at("acceptances")) {
      if (one.at("golden").is_null()) print_aside(report::baseline_text(one.at("job")));
    }
    return ExitCode::all_is_well;
  }
};

struct GoldenLogCommand : Command {
  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    const std::vector<Acceptance> all = store->acceptances.all();
    if (all.empty()) print_aside("No run has been accepted.\n");
    if (options.json || !all.empty())
      print_document(options, report::AcceptanceList{all}, report::acceptances_text, all);
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override { return client.print_answer("GET", "/acceptances"); }
};

}  // namespace

std::vector<CommandEntry> golden_commands() {
  return {
      {"compare", std::make_shared<CompareCommand>(), "Compare a run's steps with a golden curve",
       "meshci compare run.jsonl golden.jsonl --steps 50 --loss '0.02 + 1%'"},
      {"golden", nullptr, "Take a run's numbers for the right ones"},
      {"golden accept", std::make_shared<AcceptCommand>(),
       "Write jobs' golden files from a run, or make it their baseline",
       "meshci golden accept last fit_line --reason 'The new tokenizer moves the loss'"},
      {"golden log", std::make_shared<GoldenLogCommand>(), "List who accepted what, and why", "meshci golden log"},
  };
}

}  // namespace meshci::cli
