#include "analysis/regression/golden.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/headroom.h"
#include "analysis/regression/phases.h"
#include "cli/console.h"
#include "cli/lookup.h"
#include "common/logs/curve.h"
#include "common/platform/clock.h"
#include "server/operations/accept.h"
#include "server/report/documents.h"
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
Result<std::vector<regression::Limits>> limits_from(const CompareArguments& arguments, std::size_t phases,
                                                    const logs::StepReader& reader) {
  Tolerance tolerance = arguments.tolerance;
  if (!arguments.noise.empty()) tolerance.profile = Profile::noise;
  if (tolerance.profile == Profile::noise && arguments.noise.size() < regression::kFewestForNoise) {
    return fail({.message = fmt::format("noise is taken from {} runs or more", regression::kFewestForNoise),
                 .fix = "name them after --noise"});
  }
  std::vector<std::vector<Curve>> runs(phases);
  for (const std::string& path : arguments.noise) {
    const auto curves = read_reference(path, phases > 1, reader);
    if (!curves) return fail(curves.error());
    for (std::size_t phase = 0; phase < phases; ++phase) runs[phase].push_back(curve_in(*curves, phase));
  }
  std::vector<regression::Limits> limits;
  limits.reserve(phases);
  for (const std::vector<Curve>& of_phase : runs) limits.push_back(regression::limits_of(tolerance, of_phase));
  return limits;
}

}  // namespace

Result<ExitCode> compare(const Arguments& arguments) {
  const CompareArguments& asked = arguments.compare;
  const auto reader = logs::StepReader::with(arguments.step_patterns);
  if (!reader) return fail(reader.error());
  const auto golden = read_reference(asked.golden, false, *reader);
  if (!golden) return fail(golden.error());
  const auto run = read_curves(asked.run, logs::CurveOf::run, golden->size() > 1, *reader);
  if (!run) return fail(run.error());
  const auto limits = limits_from(asked, golden->size(), *reader);
  if (!limits) return fail(limits.error());

  std::size_t steps = 0;
  std::vector<Finding> findings = regression::in_each_phase(golden->size(), [&](std::size_t phase) {
    const auto count = phase == 0 ? asked.steps : std::nullopt;
    const Curve& curve = curve_in(*run, phase);
    steps += regression::pair_up(curve, regression::first_steps((*golden)[phase], count.value_or(INT64_MAX))).size();
    return regression::compare_with_golden(curve, (*golden)[phase], (*limits)[phase], count);
  });
  if (const auto peaks = regression::peaks_of(regression::pair_up(run->front(), run->front()));
      peaks && asked.gpu_memory_gib) {
    const regression::Peak peak[] = {{.gib = peaks->first}};
    if (auto low = regression::check_headroom(peak, *asked.gpu_memory_gib, asked.tolerance.headroom))
      findings.push_back(std::move(*low));
  }
  print(arguments.json ? report::comparison_json(findings)
                       : report::comparison_text(findings, steps, style_for(STDOUT_FILENO)));
  return std::ranges::count(findings, Severity::error, &Finding::severity) > 0 ? ExitCode::something_is_wrong
                                                                               : ExitCode::all_is_well;
}

Result<ExitCode> accept_golden(const Arguments& arguments) {
  auto found = find_pipeline(arguments, store::Access::write);
  if (!found) return fail(found.error());
  std::vector<Job> jobs;
  for (const std::string& name : arguments.request.jobs) {
    auto job = find_job(found->pipeline, name);
    if (!job) return fail(job.error());
    jobs.push_back(std::move(*job));
  }
  std::vector<platform::Path> copies;
  operations::AcceptRequest request = arguments.accept;
  request.copies = &copies;
  const auto accepted = operations::accept(found->store, found->pipeline, jobs, request, platform::now());
  if (!accepted) return fail(accepted.error());
  for (const platform::Path& copy : copies)
    print_problem({copy, 0, "this holds the old file, which was not committed"}, Severity::warning);
  print(arguments.json ? report::acceptances_json(*accepted)
                       : report::acceptances_text(*accepted, style_for(STDOUT_FILENO)));
  for (const Acceptance& one : *accepted) {
    if (!one.golden) print_aside(report::baseline_text(one.job));
  }
  if (std::ranges::any_of(*accepted, [](const Acceptance& one) { return one.golden.has_value(); })) {
    print_aside(fmt::format("Now commit what was written in {}{}.\n", found->pipeline.source.tree,
                            arguments.accept.file.empty() ? "" : ", and name it in the recipe's ci.golden"));
  }
  return ExitCode::all_is_well;
}

Result<ExitCode> golden_log(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());
  const std::vector<Acceptance> all = store->acceptances.all();
  if (all.empty()) print_aside("No run has been accepted.\n");
  if (arguments.json || !all.empty()) {
    print(arguments.json ? report::acceptances_json(all) : report::acceptances_text(all, style_for(STDOUT_FILENO)));
  }
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
