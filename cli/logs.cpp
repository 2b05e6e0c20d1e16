#include <thread>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/inspect.h"
#include "cli/log_printer.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "server/report/log_view.h"
#include "store/history/lookup.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFollowPause = 100ms;

// The job as it stood when that attempt was its last.
Result<Job> job_at(const Pipeline& pipeline, const std::string& name, std::optional<int> attempt) {
  auto job = history::find_job(pipeline, name);
  if (!job || !attempt || job->attempts.empty()) return job;
  if (*attempt < 1 || *attempt > std::ssize(job->attempts)) {
    return fail({.message = fmt::format("job {} has no attempt {}", job->plan.name, *attempt),
                 .fix = fmt::format("its attempts are 1 to {}", job->attempts.size())});
  }
  job->attempts.resize(*attempt);
  if (job->last_attempt()->ended() && !job->ended()) job->status = JobStatus::failed;
  return job;
}

struct LogsCommand : JobCommand {
  std::optional<int> attempt;
  std::optional<int> rank;
  bool follow = false;
  bool line_numbers = false;

  void add_flags(CLI::App& to) override {
    JobCommand::add_flags(to);
    to.add_option("--attempt", attempt, "Which attempt's, from 1 (default: the last)");
    to.add_option("--rank", rank, "Only this global rank's");
    to.add_flag("-f,--follow", follow, "Go on until the job ends");
    to.add_flag("-n,--line-numbers", line_numbers, "Number the lines, as a diagnosis does");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_pipeline(options, pipeline);
    if (!found) return fail(found.error());
    if (found->pipeline.logs_removed)
      return fail(
          {.message = "this pipeline's logs were older than the service keeps them", .fix = "a backup may have them"});
    auto shown = job_at(found->pipeline, job, attempt);
    if (!shown) return fail(shown.error());
    if (const int world = shown->plan.world_size(); rank && (*rank < 0 || *rank >= world)) {
      return fail({.message = fmt::format("job {} has no rank {}", shown->plan.name, *rank),
                   .fix = fmt::format("its ranks are 0 to {}", world - 1)});
    }

    const store::Store& store = found->store;
    std::optional<report::LogView> view;
    LogPrinter printer(options.json, line_numbers);
    const auto print_line = [&](const logs::Line& line) { printer.add(line); };
    std::size_t attempts = 0;
    Pipeline latest = found->pipeline;
    // The job is read before its log, so a job seen to have ended has all its lines stored.
    while (true) {
      if (view) view->read_new(print_line);
      if (std::exchange(attempts, shown->attempts.size()) < shown->attempts.size()) {
        view.emplace(store, *shown, rank).read_new(print_line);
      }
      if (!follow || shown->ended() || latest.abandoned) break;
      printer.flush();
      std::this_thread::sleep_for(kFollowPause);
      latest = store.pipelines.with_job(latest.id, shown->plan.name).value();
      shown = job_at(latest, job, attempt);
      if (!shown) return fail(shown.error());
    }
    if (!view) return fail(latest.abandoned && !shown->ended() ? abandonment(options, latest) : never_started(*shown));
    printer.finish();
    if (shown->ended() || !latest.abandoned) return ExitCode::all_is_well;
    print_problem(abandonment(options, latest), Severity::warning);
    return well_if(!follow);
  }

  Result<ExitCode> ask(Client& client) const override {
    LogPrinter printer(client.options().json, line_numbers);
    const auto add = [&](const Json& line) {
      const std::string text = line.at("text");
      printer.add({line.at("line"), parse_iso8601(line.at("time")).value_or(Time{}), line.at("node"),
                   line.at("rank").is_null() ? std::nullopt : std::optional(line.at("rank").get<int>()),
                   line.at("note"), text});
    };
    Json parameters = {{"attempt", given(attempt)}, {"rank", given(rank)}};
    // `last` must not come to mean another pipeline on the way.
    const auto summary = client.json("GET", pipeline_path(pipeline) + "/summary");
    if (!summary) return fail(summary.error());
    const std::string path = pipeline_path_of(*summary) + "/jobs/" + service::url_encoded(job) + "/log";
    if (follow) {
      const auto done =
          client.listen(path + "/live", parameters, [&](const std::string& event, const std::string& data) {
            if (event == "line") add(Json::parse(data));
            printer.flush();
            return event != "end";
          });
      if (!done) return fail(done.error());
    }
    for (bool has_more = !follow; has_more; has_more = !parameters["cursor"].is_null()) {
      parameters["limit"] = 20 * kLargestPage;
      const auto page = client.json("GET", path, parameters);
      if (!page) return fail(page.error());
      for (const Json& line : page->at("lines")) add(line);
      parameters.update({{"attempt", page->at("attempt")}, {"cursor", page->at("next_cursor")}});
    }
    printer.finish();
    return ExitCode::all_is_well;
  }
};

}  // namespace

std::vector<CommandEntry> log_commands() {
  return {
      {"logs", std::make_shared<LogsCommand>(), "Print a job's output", "meshci logs last moe_ep8 --rank 2 --follow"},
  };
}

}  // namespace meshci::cli
