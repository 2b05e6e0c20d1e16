#include "driver/accept.h"

#include <algorithm>

#include <fmt/core.h>

#include "logs/curve.h"
#include "platform/git.h"
#include "platform/process.h"
#include "regression/curves.h"
#include "regression/golden.h"

namespace meshci::driver {
namespace {

namespace fs = std::filesystem;

struct NewGolden {
  platform::Path path;
  std::string text;
};

Result<void> check_pipeline(const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  if (source.makes_history()) return {};
  const auto refuse = [&](const char* what,
                          const char* fix = "commit, run the job with `meshci run`, and accept that") {
    return fail({.message = fmt::format("pipeline {} {}, so it cannot be a baseline", pipeline.id, what), .fix = fix});
  };
  if (source.purpose == Purpose::pull_request)
    return refuse("tested a pull request", "check its branch out, run the job with `meshci run`, and accept that");
  if (source.commit.empty()) return refuse("ran outside git");
  if (source.dirty) return refuse("ran on changes that were not committed");
  return refuse(source.rehearsal ? "was a rehearsal" : "belongs to a bisection or a diff");
}

Result<Curves> curves_to_accept(const store::Store& store, const Job& job, const Work& work, bool force) {
  const Diagnosis* diagnosis = job.diagnosis();
  if (job.status != JobStatus::passed && (diagnosis == nullptr || diagnosis->category != Category::regression)) {
    return fail({.message = fmt::format("job {} is {}, and did not run to its end with finite numbers", job.plan.name,
                                        name_of(job.status)),
                 .fix = "only a run that passed, or that failed only by a comparison, can be accepted"});
  }
  if (!work.later_configs.empty() && !job.plan.has_phases) {
    return fail({.message = fmt::format("the steps of job {} were stored with its phases mixed", job.plan.name),
                 .fix = "run it again, and accept that"});
  }
  Curves curves = store.curves_of(job.last_attempt()->id);
  // Automodel's own tools read its golden files, as one curve.
  if (!work.later_configs.empty()) curves.resize(1);
  for (Curve& curve : curves) {
    for (Step& step : curve) {
      if (force && !regression::is_finite(step.grad_norm)) step.grad_norm.reset();
    }
    if (const auto fault = regression::check_golden(curve)) {
      return fail({.message = fmt::format("job {} printed no loss, or a number that is not finite", job.plan.name),
                   .fix = fault->metric == "grad_norm" ? "if its gradient norm may overflow, --force leaves that out"
                                                       : "`meshci steps` shows what was read"});
    }
  }
  return curves;
}

// What the old curve checks and the new one would not.
std::optional<std::string> loss_of_cover(const Curve& was, const Curve& curve) {
  const regression::Pairs pairs = regression::pair_up(was, curve);
  if (pairs.size() < was.size()) return fmt::format("this has {} steps that the run lacks", was.size() - pairs.size());
  for (const auto& [name, field] : {std::pair("mem", &Step::mem_gib), std::pair("tps", &Step::tps)}) {
    const auto prints = [&, member = field](const Step& step) { return (step.*member).has_value(); };
    if (std::ranges::any_of(was, prints) && std::ranges::none_of(curve, prints))
      return fmt::format("this has {}, which the run does not print", name);
  }
  return std::nullopt;
}

std::optional<std::string> loss_of_cover(const Curves& was, const Curves& curves) {
  for (std::size_t phase = 0; phase < was.size(); ++phase) {
    if (auto why = loss_of_cover(was[phase], curve_in(curves, phase))) return why;
  }
  return std::nullopt;
}

// Why it takes --force to write this curve over the file.
std::optional<std::string> objection(const Pipeline& pipeline, const NewGolden& golden, const std::string& old,
                                     const Work& work, const Curves& curves) {
  const std::string branch = platform::git_state(pipeline.source.tree).value_or(platform::GitState{}).branch;
  if (!branch.empty() && !pipeline.source.branch.empty() && branch != pipeline.source.branch)
    return fmt::format("the run is of {}, and {} is checked out", pipeline.source.branch, branch);
  if (old.empty() || old == golden.text) return std::nullopt;
  if (old != work.expectation.golden_text) return "this is not the file that the run was compared with";
  const auto was = logs::parse_curves(old, golden.path, logs::CurveOf::golden);
  return was ? loss_of_cover(*was, curves) : fmt::format("line {} of this cannot be read", was.error().line);
}

Result<NewGolden> new_golden(const Pipeline& pipeline, const std::string& file, const Work& work, const Curves& curves,
                             bool force) {
  const platform::Path tree = pipeline.source.tree;
  std::error_code error;
  if (!fs::is_directory(tree, error))
    return fail({tree, 0, "the pipeline's tree is gone", "run the job again where the tree now is"});
  NewGolden golden{fs::weakly_canonical(tree / file)};
  if (const platform::Path top = *golden.path.lexically_relative(tree).begin(); top == ".." || top == ".git") {
    return fail({file, 0, "this leads out of the tree", "name a path inside it with --file"});
  }
  if (fs::is_directory(golden.path, error)) return fail({golden.path, 0, "this is a folder", "name a file"});
  const std::string old = platform::read_file(golden.path).value_or("");
  golden.text = logs::curves_text(curves, old);
  const auto why = force ? std::nullopt : objection(pipeline, golden, old, work, curves);
  if (why) return fail({golden.path, 0, *why, "--force writes it all the same"});
  return golden;
}

std::string user_in(const platform::Path& tree) {
  const std::string name = platform::git(tree, {"config", "user.name"}).value_or("");
  return name.empty() ? platform::own_variables()["USER"] : name;
}

}  // namespace

Result<std::vector<Acceptance>> accept(store::Store& store, const Pipeline& pipeline, const std::vector<Job>& jobs,
                                       const AcceptRequest& request, Time now) {
  if (const auto fit = check_pipeline(pipeline); !fit) return fail(fit.error());
  const std::string who = request.who.empty() ? user_in(pipeline.source.tree) : request.who;
  if (who.empty()) return fail({.message = "neither git nor $USER says who you are", .fix = "say so with --by"});
  std::vector<Acceptance> accepted;
  std::map<platform::Path, std::string> files;
  for (const Job& job : jobs) {
    const Work work = store.work_of(job.id);
    const auto curves = curves_to_accept(store, job, work, request.force);
    if (!curves) return fail(curves.error());
    const auto file = request.file.empty() ? job.plan.golden : request.file;
    accepted.push_back(
        {pipeline.project, job.plan.name, job.id, store.milestone(pipeline.id), file, who, request.why, now});
    if (!file) continue;
    if (logs::is_named_compressed(*file))
      return fail({*file, 0, "meshci writes no compressed file", "name another with --file, and compress that"});
    const InputError is_shared{*file, 0, "several of these jobs have this golden file", "accept one of them"};
    if (request.files != nullptr) {
      const auto was = logs::parse_curves(work.expectation.golden_text, *file, logs::CurveOf::golden);
      if (const auto why = request.force ? std::nullopt : loss_of_cover(was.value_or(Curves()), *curves))
        return fail({*file, 0, *why, "--force takes it all the same"});
      const std::string text = logs::curves_text(*curves, work.expectation.golden_text);
      if (request.files->try_emplace(*file, text).first->second != text) return fail(is_shared);
      continue;
    }
    const auto golden = new_golden(pipeline, *file, work, *curves, request.force);
    if (!golden) return fail(golden.error());
    if (files.try_emplace(golden->path, golden->text).first->second != golden->text) return fail(is_shared);
  }
  for (const auto& [path, text] : files) {
    fs::create_directories(path.parent_path());
    platform::replace_file(path, text, 0666);
  }
  for (const Acceptance& one : accepted) store.add_acceptance(one);
  return accepted;
}

}  // namespace meshci::driver
