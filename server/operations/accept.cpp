#include "server/operations/accept.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/golden.h"
#include "common/logs/curve.h"
#include "common/logs/golden_text.h"
#include "common/platform/git.h"
#include "common/platform/process.h"
#include "store/history/attempt_log.h"
#include "store/history/lookup.h"

namespace meshci::operations {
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

Result<Job> job_to_accept(const Pipeline& pipeline, const std::string& name) {
  auto job = history::find_job(pipeline, name);
  if (!job || job->completed()) return job;
  return fail({.message = fmt::format("job {} is {}, and did not run to its end with finite numbers", name,
                                      name_of(job->status)),
               .fix = "only a run that passed, or that failed only by a comparison, can be accepted"});
}

// Empty if the log is gone.
std::string step_lines_of(const store::Store& store, const Job& job, const logs::StepReader& reader) {
  std::string lines;
  try {
    history::read_log(store, *job.last_attempt(), [&](const logs::Line& line) {
      reader.for_each_step(line, job.plan.gpus_per_node, [&](const auto& /*step*/, const std::string& text, int rank) {
        lines += rank == 0 ? text + "\n" : fmt::format("[rank {}] {}\n", rank, text);
      });
    });
  } catch (const EnvironmentError&) {
    lines.clear();
  }
  return lines;
}

Result<logs::RunToWrite> run_to_accept(const store::Store& store, const Job& job, const Work& work, bool force) {
  if (!work.later_configs.empty() && !job.plan.has_phases) {
    return fail({.message = fmt::format("the steps of job {} were stored with its phases mixed", job.plan.name),
                 .fix = "run it again, and accept that"});
  }
  Curves curves = store.attempts.curves_of(job.last_attempt()->id);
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
  const auto reader = logs::StepReader::with(work.step_patterns);
  if (!reader) return fail(reader.error());
  return logs::RunToWrite{std::move(curves), step_lines_of(store, job, *reader), job.plan.has_phases, *reader};
}

// What the old curve checks and the new one would not.
std::optional<std::string> checks_lost(const Curve& was, const Curve& curve) {
  const regression::Pairs pairs = regression::pair_up(was, curve);
  if (pairs.size() < was.size()) return fmt::format("this has {} steps that the run lacks", was.size() - pairs.size());
  for (const logs::StepField& field : logs::kStepFields) {
    const auto prints = [&](const Step& step) { return (step.*field.member).has_value(); };
    if (std::ranges::any_of(was, prints) && std::ranges::none_of(curve, prints))
      return fmt::format("this has {}, which the run does not print", field.name);
  }
  return std::nullopt;
}

std::optional<std::string> checks_lost(const std::string& file, const std::string& old, const std::string& text,
                                       const logs::StepReader& reader) {
  const auto was = logs::parse_curves(old, file, logs::CurveOf::golden, false, reader);
  if (!was) return fmt::format("line {} of this cannot be read", was.error().line);
  const Curves curves = logs::parse_curves(text, file, logs::CurveOf::golden, false, reader).value_or(Curves());
  for (std::size_t phase = 0; phase < was->size(); ++phase) {
    if (auto why = checks_lost((*was)[phase], curve_in(curves, phase))) return why;
  }
  return std::nullopt;
}

// Why it takes --force to write this curve over the file.
std::optional<std::string> objection(const Pipeline& pipeline, const NewGolden& golden, const std::string& old,
                                     const Work& work, const logs::StepReader& reader) {
  const std::string branch = platform::git_state(pipeline.source.tree).value_or(platform::GitState{}).branch;
  if (!branch.empty() && !pipeline.source.branch.empty() && branch != pipeline.source.branch)
    return fmt::format("the run is of {}, and {} is checked out", pipeline.source.branch, branch);
  if (old.empty() || old == golden.text) return std::nullopt;
  if (old != work.expectation.golden_text) return "this is not the file that the run was compared with";
  return checks_lost(golden.path, old, golden.text, reader);
}

Result<NewGolden> new_golden(const Pipeline& pipeline, const std::string& file, const Work& work,
                             const logs::RunToWrite& run, bool force) {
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
  golden.text = logs::golden_text(run, file, old);
  const auto why = force ? std::nullopt : objection(pipeline, golden, old, work, run.reader);
  if (why) return fail({golden.path, 0, *why, "--force writes it all the same"});
  return golden;
}

// For a caller that has the tree, where this process has only the file that the run was compared with.
Result<NewGolden> golden_for_caller(const std::string& file, const Work& work, const logs::RunToWrite& run,
                                    bool force) {
  const std::string& old = work.expectation.golden_text;
  NewGolden golden{file, logs::golden_text(run, file, old)};
  const auto why = force || old.empty() ? std::nullopt : checks_lost(file, old, golden.text, run.reader);
  if (why) return fail({file, 0, *why, "--force takes it all the same"});
  return golden;
}

std::string user_in(const platform::Path& tree) {
  const std::string name = platform::git(tree, {"config", "user.name"}).value_or("");
  return name.empty() ? platform::own_variables()["USER"] : name;
}

}  // namespace

Result<Accepted> accept(store::Store& store, const Pipeline& pipeline, const AcceptRequest& request, Time now) {
  if (const auto fit = check_pipeline(pipeline); !fit) return fail(fit.error());
  const std::string who = request.who.empty() ? user_in(pipeline.source.tree) : request.who;
  if (who.empty()) return fail({.message = "neither git nor $USER says who you are", .fix = "say so with --by"});
  Accepted accepted;
  for (const std::string& name : request.jobs) {
    const auto found = job_to_accept(pipeline, name);
    if (!found) return fail(found.error());
    const Job& job = *found;
    const auto file = request.file.empty() ? job.plan.golden : request.file;
    accepted.acceptances.push_back(
        {pipeline.project, job.plan.name, job.id, store.timeline.milestone(pipeline.id), file, who, request.why, now});
    if (!file) continue;
    if (logs::is_named_compressed(*file))
      return fail({*file, 0, "meshci writes no compressed file", "name another with --file, and compress that"});
    const Work work = store.jobs.work_of(job.id);
    const auto golden = run_to_accept(store, job, work, request.force).and_then([&](const logs::RunToWrite& run) {
      return request.writes_files ? new_golden(pipeline, *file, work, run, request.force)
                                  : golden_for_caller(*file, work, run, request.force);
    });
    if (!golden) return fail(golden.error());
    if (accepted.files.try_emplace(golden->path, golden->text).first->second != golden->text)
      return fail({*file, 0, "several of these jobs have this golden file", "accept one of them"});
  }
  for (const auto& [path, text] : accepted.files) {
    if (const auto copy = request.writes_files ? write_golden(path, text) : std::nullopt)
      accepted.copies.push_back(*copy);
  }
  for (const Acceptance& one : accepted.acceptances) store.acceptances.add(one);
  return accepted;
}

std::optional<platform::Path> write_golden(const platform::Path& path, const std::string& text) {
  const std::string old = platform::read_file(path).value_or("");
  std::optional<platform::Path> copy;
  if (old == text) return copy;
  if (!old.empty() && !platform::git_keeps(path)) {
    for (copy = path; fs::exists(fs::symlink_status(*copy));) *copy += ".orig";
    platform::replace_file(*copy, old, static_cast<int>(fs::status(path).permissions()));
  }
  fs::create_directories(fs::absolute(path).parent_path());
  platform::edit_file(path, text);
  return copy;
}

}  // namespace meshci::operations
