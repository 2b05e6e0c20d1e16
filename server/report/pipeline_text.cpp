#include "server/report/pipeline_text.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/core/words.h"
#include "common/platform/hung_folder.h"
#include "server/report/diagnosis_text.h"
#include "server/report/history_text.h"
#include "server/report/incident_text.h"
#include "server/report/matrix.h"
#include "server/report/phrases.h"
#include "server/report/plan_text.h"
#include "server/report/selection_text.h"
#include "server/report/usage.h"

namespace meshci::report {
namespace {

std::string commit_text(const Source& source) {
  if (source.commit.empty()) return "-";
  return source.commit.substr(0, 8) + (source.dirty ? "+changes" : "");
}

std::string ranks_text(const Diagnosis& diagnosis, const Job& job) {
  const std::vector<int>& ranks = diagnosis.ranks;
  constexpr std::size_t kMostListed = 8;
  if (ranks.empty()) return "none in particular";
  if (ranks.size() == 1) {
    const std::vector<std::string>& hosts = job.last_attempt()->placement.hosts;
    const auto node = static_cast<std::size_t>(ranks[0] / job.plan.gpus_per_node);
    return fmt::format("{} of {}{}", ranks[0], job.plan.world_size(), node < hosts.size() ? ", on " + hosts[node] : "");
  }
  if (std::ssize(ranks) == job.plan.world_size()) return fmt::format("all {}", ranks.size());
  if (ranks.size() > kMostListed) return fmt::format("{} and {} others", ranks[0], ranks.size() - 1);
  return fmt::format("{} of {}", fmt::join(ranks, ", "), job.plan.world_size());
}

std::vector<std::string> rerun_words(const PipelineHeader& pipeline, const Job& job, const std::string& tree,
                                     const std::string& project_file) {
  const Source& source = pipeline.source;
  if (source.purpose == Purpose::doctor) return {"doctor", tree};
  std::vector<std::string> words = {"run", tree, "--scope", pipeline.scope, "--job", job.plan.name};
  if (!source.project_file.empty()) words.insert(words.end(), {"--config", project_file});
  if (!source.cluster.empty()) words.insert(words.end(), {"--cluster", source.cluster});
  if (source.rehearsal) words.emplace_back("--rehearse");
  if (job.plan.quarantine) words.emplace_back("--with-quarantined");
  return words;
}

// One blocked job, or the jobs of one incident, as labelled lines. The first job stands for them all.
class Failure {
 public:
  Failure(const Pipeline& pipeline, std::vector<const Job*> jobs, const Invocation& invocation, Style style)
      : pipeline_(pipeline),
        jobs_(std::move(jobs)),
        job_(*jobs_.front()),
        invocation_(invocation),
        style_(style),
        lines_(style) {}

  std::string text(const Review& review) && {
    const std::vector<Incident>& incidents = review.incidents;
    if (const Diagnosis* diagnosis = job_.diagnosis()) {
      const auto incident = std::ranges::find(incidents, diagnosis->signature, &Incident::signature);
      add_diagnosis(*diagnosis, incident == incidents.end() ? nullptr : &*incident, review);
    } else {
      lines_.add_problems(job_.plan);
      add_owner();
    }
    if (!invocation_.server.empty()) {
      if (pipeline_.source.trigger)
        add("rerun", invocation_.command({"retry", std::to_string(pipeline_.id), "--job", job_.plan.name}));
    } else if (pipeline_.source.purpose == Purpose::regular && !pipeline_.source.trigger) {
      add("rerun", invocation_.command(rerun_words(pipeline_, job_, near_path(pipeline_.source.tree),
                                                   near_path(pipeline_.source.project_file))));
    }
    const std::string others = jobs_.size() > 1 ? " and " + counted(std::ssize(jobs_) - 1, "other job") : "";
    return fmt::format("{} {}\n{}", style_.paint(tone_of(job_), status_text(job_) + ":"),
                       style_.paint(Tone::strong, job_.plan.name + others), lines_.text());
  }

 private:
  void add(std::string_view label, std::string_view value) { lines_.add(label, value); }

  void add_owner() {
    std::set<std::string> owners;
    for (const Job* job : jobs_) owners.insert(job->plan.owner);
    owners.erase("");
    add(owners.size() > 1 ? "owners" : "owner",
        owners.empty() ? "nobody: set ci.recipe_owner" : some_of({owners.begin(), owners.end()}));
  }

  void add_diagnosis(const Diagnosis& diagnosis, const Incident* incident, const Review& review) {
    lines_.add_cause(diagnosis);
    std::vector<std::string> names;
    std::ranges::transform(jobs_, std::back_inserter(names), [](const Job* job) { return job->plan.name; });
    if (names.size() > 1) add("jobs", some_of(names));
    if (diagnosis.category != Category::regression) add("rank", ranks_text(diagnosis, job_));
    add_owner();
    if (incident != nullptr) {
      lines_.add_incident(*incident);
      for (const Detail& one : progress_details(*incident, pipeline_, invocation_)) add(one.label, one.text);
    }
    if (const Quarantine* cover = job_.cover()) add("known", quarantine_text(*cover));
    lines_.add_contrast(review, job_);
    lines_.add_evidence(diagnosis);
    for (const Finding& finding : job_.last_attempt()->findings) {
      if (finding.message != diagnosis.summary) add("finding", finding.message);
    }
    add("advice", diagnosis.advice);
    std::vector<std::string> arguments = {"logs", std::to_string(pipeline_.id), job_.plan.name};
    // With these causes, the useful output comes from the ranks that are not blamed.
    const bool is_in_peers = diagnosis.category == Category::watchdog_timeout ||
                             diagnosis.category == Category::unknown || diagnosis.category == Category::parity;
    if (diagnosis.rank() && !is_in_peers) {
      arguments.insert(arguments.end(), {"--rank", std::to_string(*diagnosis.rank())});
    }
    add("log", invocation_.command(arguments));
  }

  const Pipeline& pipeline_;
  std::vector<const Job*> jobs_;
  const Job& job_;
  const Invocation& invocation_;
  Style style_;
  Labelled lines_;
};

// Jobs that are not allowed to fail come first.
std::vector<std::vector<const Job*>> broken_jobs_by_incident(const Pipeline& pipeline) {
  std::vector<std::vector<const Job*>> groups;
  std::map<std::string, std::size_t> places;
  for (const bool allowed : {false, true}) {
    for (const Job& job : pipeline.jobs) {
      if (!job.broken() || job.is_excused() != allowed) continue;
      const Diagnosis* diagnosis = job.diagnosis();
      const std::size_t place =
          diagnosis == nullptr ? groups.size() : places.try_emplace(diagnosis->signature, groups.size()).first->second;
      groups.resize(std::max(groups.size(), place + 1));
      groups[place].push_back(&job);
    }
  }
  return groups;
}

// Before its last attempt, or while it is queued for its next.
std::string wait_text(const Job& job, Time now) {
  if (job.waiting_since) return to_short_text(now - *job.waiting_since);
  const Attempt* attempt = job.last_attempt();
  return attempt == nullptr ? "-" : to_short_text(attempt->waited_until().value_or(now) - attempt->waiting_since);
}

std::string jobs_table(const Pipeline& pipeline, Time now, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(pipeline.jobs.size());
  for (const Job& job : pipeline.jobs) {
    const Metrics metrics = job.attempts.empty() ? Metrics{} : job.last_attempt()->metrics;
    const bool is_inferred = job.plan.nodes_source == NodesSource::inferred;
    rows.push_back({{status_text(job), tone_of(job)},
                    {job.plan.name},
                    {fmt::format("{}{}", job.plan.nodes, is_inferred ? " (inferred)" : "")},
                    {wait_text(job, now)},
                    {duration_text(job, now)},
                    {metrics.steps > 0 ? std::to_string(metrics.steps) : "-"},
                    {number_text(metrics.last_loss)},
                    {peak_memory_text(metrics)},
                    {job.reason.empty() ? cause_text(job) : job.reason}});
  }
  return table({"STATUS", "JOB", "NODES", "WAITED", "TIME", "STEPS", "LOSS", "PEAK GIB", "CAUSE"}, rows, style);
}

std::string matrices_text(const Pipeline& pipeline, Style style) {
  std::string text;
  for (const MatrixSummary& matrix : matrix_summaries(pipeline)) {
    text += style.paint(Tone::strong, fmt::format("{}{} {}: {} failed, {} passed", matrix.recipe,
                                                  matrix.variant ? " (" + *matrix.variant + ")" : "", matrix.summary,
                                                  matrix.failed, matrix.passed)) +
            "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::string probes_table(const Pipeline& pipeline, Style style) {
  std::vector<std::vector<Cell>> rows;
  for (const Job& job : pipeline.jobs) {
    if (job.attempts.empty()) continue;
    for (const ProbeResult& result : job.last_attempt()->metrics.probes) {
      std::string numbers;
      for (const auto& [name, value] : result.numbers) numbers += fmt::format("{}={} ", name, number_text(value));
      rows.push_back({result.passed ? Cell{"passed", Tone::good} : Cell{"failed", Tone::bad},
                      {job.plan.name},
                      {result.probe},
                      {result.backend},
                      {numbers}});
    }
  }
  return rows.empty() ? "" : table({"VERDICT", "JOB", "PROBE", "BACKEND", "METRICS"}, rows, style) + "\n";
}

std::string gpu_note(const Pipeline& pipeline) {
  std::map<GpuUse, std::vector<std::string>> names;
  for (const Job& job : pipeline.jobs) {
    if (pipeline.cluster_of(job).engine().is_remote) continue;
    if (const Attempt* attempt = job.last_attempt()) names[attempt->placement.gpu_use].push_back(job.plan.name);
  }
  if (names.contains(GpuUse::shared)) {
    return fmt::format(
        "There were too few GPUs for all the running jobs, so ranks shared them. That skews memory and speed in: {}",
        fmt::join(names[GpuUse::shared], ", "));
  }
  if (names.contains(GpuUse::own)) return "Each rank had a GPU of its own.";
  return names.empty() ? "" : "No usable GPU was found, so ranks shared this machine's CPUs.";
}

}  // namespace

std::string Invocation::command(const std::vector<std::string>& arguments) const {
  std::string text = shell_word(program);
  for (const std::string& argument : arguments) text += " " + shell_word(argument);
  if (!server.empty()) return text + " --server " + shell_word(server);
  return state.empty() ? text : text + " --state " + shell_word(state);
}

std::string reproduce_command(const PipelineHeader& pipeline, const Job& job) {
  const Source& source = pipeline.source;
  const std::string run = Invocation{}.command(rerun_words(pipeline, job, ".", source.project_file));
  return source.commit.empty() || source.dirty ? run
                                               : fmt::format("git checkout {} && {}", source.commit.substr(0, 12), run);
}

std::string pipeline_text(const Pipeline& pipeline, const Review& review, const store::Store& store,
                          const Invocation& invocation, Time now, Style style) {
  const std::string where = pipeline.source.commit.empty() ? "" : " at " + commit_text(pipeline.source);
  std::string text = fmt::format(
      "Pipeline {} {}: {}\n{}\n\n", pipeline.id, style.paint(tone_of(pipeline.status), name_of(pipeline.status)),
      style.paint(Tone::plain, fmt::format("{} {}{}, {}", pipeline.project, scope_text(pipeline), where,
                                           to_short_text(pipeline.ended_at.value_or(now) - pipeline.created_at))),
      tally(pipeline));
  if (store.service.is_paused() && std::ranges::count(pipeline.jobs, JobStatus::queued, &Job::status) > 0)
    text += style.paint(Tone::warning, kQueueIsPaused) + "\n\n";
  text += matrices_text(pipeline, style);
  for (std::vector<const Job*>& jobs : broken_jobs_by_incident(pipeline)) {
    text += Failure(pipeline, std::move(jobs), invocation, style).text(review) + "\n";
  }
  text += warnings_text(pipeline, review, style);
  std::vector<Incident> fixed;
  std::ranges::copy_if(review.incidents, std::back_inserter(fixed),
                       [](const Incident& one) { return one.fixed.has_value(); });
  text += incidents_text(fixed, pipeline, invocation, style);
  text += night_text(pipeline, invocation, style);
  text +=
      jobs_table(pipeline, now, style) + "\n" + probes_table(pipeline, style) + skipped_text(pipeline.skipped, style);
  if (const auto& selection = pipeline.selection) {
    text += selection_text(reason_groups(pipeline), *selection, style);
    if (!selection->unaffected.empty()) text += unaffected_text(*selection) + "\n";
  }
  if (const std::string note = gpu_note(pipeline); !note.empty()) text += style.paint(Tone::plain, note) + "\n";
  const store::StateDir& state = store.state();
  std::set<std::string> kept;
  for (const Cluster& cluster : pipeline.clusters) {
    if (!platform::folder_answers(state.work_dir(cluster), std::chrono::seconds(1))) continue;
    if (const auto path = state.workspace(pipeline, cluster); platform::is_present(path)) kept.insert(near_path(path));
  }
  if (!kept.empty()) {
    text += style.paint(Tone::plain, fmt::format("The jobs' files are in {}", fmt::join(kept, " and "))) + "\n";
  }
  return text;
}

std::string pipelines_text(const store::Store& store, const std::vector<std::int64_t>& ids, Time now, Style style) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(ids.size());
  for (const std::int64_t id : ids) {
    const Pipeline pipeline = store.pipelines.find(id).value();
    rows.push_back(
        {{std::to_string(pipeline.id)},
         {pipeline.abandoned ? "abandoned" : std::string(name_of(pipeline.status)), tone_of(pipeline.status)},
         {pipeline.project},
         {scope_text(pipeline)},
         {commit_text(pipeline.source)},
         {to_iso8601(pipeline.created_at).substr(0, 16).replace(10, 1, " ")},
         {to_short_text(pipeline.ended_at.value_or(now) - pipeline.created_at)},
         {tally(pipeline)}});
  }
  return table({"ID", "STATUS", "PROJECT", "SCOPE", "COMMIT", "STARTED (UTC)", "TIME", "JOBS"}, rows, style);
}

std::string steps_text(const Curves& curves, Style style) {
  std::string text;
  for (std::size_t phase = 0; phase < curves.size(); ++phase) {
    std::vector<std::vector<Cell>> rows;
    rows.reserve(curves[phase].size());
    for (const Step& step : curves[phase]) {
      rows.push_back({{std::to_string(step.number.value_or(0))},
                      {number_text(step.loss), step.has_non_finite_loss() ? Tone::bad : Tone::plain},
                      {number_text(step.grad_norm)},
                      {number_text(step.lr)},
                      {number_text(step.mem_gib)},
                      {number_text(step.tps)},
                      {number_text(step.seconds)}});
    }
    if (curves.size() > 1) text += fmt::format("{}Phase {}\n", phase == 0 ? "" : "\n", phase + 1);
    text += table({"STEP", "LOSS", "GRAD NORM", "LR", "MEM GIB", "TPS", "SECONDS"}, rows, style);
  }
  return text;
}

std::string scope_text(const Pipeline& pipeline) {
  const Source& source = pipeline.source;
  if (source.bisection) {
    return fmt::format("{} (bisection {}{})", pipeline.scope, *source.bisection,
                       source.variable.empty() ? "" : ", " + source.variable);
  }
  if (source.trigger && source.trigger->pull_request) {
    return fmt::format("{} ({}pull request {})", pipeline.scope,
                       source.trigger->queue_ref.empty() ? "" : "merge queue, ", *source.trigger->pull_request);
  }
  if (source.purpose == Purpose::comparison) return pipeline.scope + " (diff)";
  return pipeline.scope + (source.rehearsal ? " (rehearsal)" : "");
}

std::string cause_text(const Job& job) {
  if (job.status == JobStatus::blocked) return words_of(job.plan.problems.front().code);
  const Diagnosis* diagnosis = job.diagnosis();
  if (job.plan.quarantine && job.status == JobStatus::passed) return "passed, though it is turned off";
  if (diagnosis == nullptr) return remark_text(job);
  if (diagnosis->category == Category::regression && !job.last_attempt()->findings.empty()) {
    return words_of(std::ranges::min(job.last_attempt()->findings, {}, &Finding::severity).kind);
  }
  const std::string category = words_of(diagnosis->category);
  if (diagnosis->ranks.size() == 1) return fmt::format("{} on rank {}", category, diagnosis->ranks[0]);
  return diagnosis->ranks.empty() ? category : fmt::format("{} on {} ranks", category, diagnosis->ranks.size());
}

std::string duration_text(const Job& job, Time now) {
  const Attempt* attempt = job.last_attempt();
  if (attempt == nullptr || !attempt->started_at) return "-";
  return to_short_text(attempt->ended_at.value_or(now) - *attempt->started_at);
}

}  // namespace meshci::report
