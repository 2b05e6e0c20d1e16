#include <thread>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/inspect.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/logs/text.h"
#include "server/api/log_reader.h"
#include "store/history/lookup.h"

namespace meshci::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFollowPause = 100ms;

// Prints a log's lines, as text or as one JSON document.
class LogPrinter {
 public:
  LogPrinter(bool json, bool line_numbers) : json_(json), line_numbers_(line_numbers) {}

  void add(const logs::Line& line) {
    if (json_) {
      text_ += std::exchange(started_, true) ? ",\n" : "{\"lines\": [\n";
      text_ += report::to_json(report::log_line(line), report::Layout::one_line);
    } else if (to_terminal_) {
      // A job's escape sequences could do anything to a terminal. A pipe gets the bytes as they were printed.
      std::string shown;
      logs::for_each_segment(line.text,
                             [&](const std::string& segment) { shown += (shown.empty() ? "" : " ") + segment; });
      add_labelled(line, shown);
    } else {
      add_labelled(line, line.text);
    }
    if (text_.size() > 65536) flush();
  }

  void flush() { print(std::exchange(text_, {})); }

  void finish() {
    if (json_) text_ += started_ ? "\n]}\n" : "{\"lines\": []}\n";
    flush();
  }

 private:
  void add_labelled(const logs::Line& line, std::string_view text) {
    if (line_numbers_) text_ += fmt::format("{:>6} ", line.number);
    text_ += style_.paint(report::Tone::faint, logs::label_of(line));
    text_.append(" ").append(text).append("\n");
  }

  bool json_;
  bool line_numbers_;
  bool to_terminal_ = ::isatty(STDOUT_FILENO) != 0;
  report::Style style_ = style_for(STDOUT_FILENO);
  std::string text_;
  bool started_ = false;
};

// Prints an attempt's log as far as it has been stored, and moves `from` past it.
void print_new_lines(const store::Store& store, const api::LogReader& reader, std::int64_t& from, LogPrinter& printer) {
  const auto take = [&](const logs::Line& line) {
    printer.add(line);
    return true;
  };
  for (bool has_more = true; has_more;) has_more = reader.read(store, from, take);
}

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
    std::optional<api::LogReader> reader;
    std::int64_t from = 1;
    LogPrinter printer(options.json, line_numbers);
    std::size_t attempts = 0;
    Pipeline latest = found->pipeline;
    // The job is read before its log, so a job seen to have ended has all its lines stored.
    while (true) {
      if (reader) print_new_lines(store, *reader, from, printer);
      if (std::exchange(attempts, shown->attempts.size()) < shown->attempts.size()) {
        reader = api::LogReader{shown->last_attempt()->id, shown->last_attempt()->key, rank, shown->plan.gpus_per_node};
        from = 1;
        print_new_lines(store, *reader, from, printer);
      }
      if (!follow || shown->ended() || latest.abandoned) break;
      printer.flush();
      std::this_thread::sleep_for(kFollowPause);
      const PipelineHeader header = store.pipelines.header(latest.id).value();
      latest = {header, store.pipelines.jobs_in(header, {shown->id})};
      shown = job_at(latest, job, attempt);
      if (!shown) return fail(shown.error());
    }
    if (!reader)
      return fail(latest.abandoned && !shown->ended() ? abandonment(options, latest) : never_started(*shown));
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
