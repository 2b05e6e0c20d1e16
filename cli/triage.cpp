// The commands about diagnoses.

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "analysis/triage/files.h"
#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/logs/input.h"
#include "server/operations/retriage.h"
#include "server/report/diagnosis_text.h"
#include "server/report/history_documents.h"
#include "server/report/incident_text.h"
#include "store/history/incidents.h"

namespace meshci::cli {
namespace {

// Prints each result as it comes, and gathers them for one document. A file that cannot be read stops no other.
void add_reading(const Options& options, const std::vector<std::string>& files, const triage::Reading& reading,
                 report::TriagedFiles& all) {
  const std::string& file = files.at(reading.file);
  if (reading.diagnosis && !options.json) {
    std::string title = file == "-" ? "standard input" : file;
    if (files.size() > 1) title += fmt::format(", one of the job's {} files", files.size());
    print((all.results.empty() ? "" : "\n") +
          report::triaged_text(title, *reading.diagnosis, style_for(STDOUT_FILENO)));
  }
  if (reading.diagnosis) all.results.push_back({file, files, *reading.diagnosis});
  for (const InputError& fault : reading.faults) {
    print_problem(fault, Severity::error);
    all.errors.push_back(fault);
  }
}

Result<std::vector<std::string>> files_named_by(const std::string& path) {
  return path != "-" && platform::is_folder(path) ? logs::logs_under(path) : std::vector{path};
}

struct TriageCommand : Command {
  std::vector<std::string> logs_given;
  std::vector<std::string> dump_folders;
  std::string rules_file;
  std::vector<std::string> step_patterns;
  bool is_one_job = false;
  bool is_file_by_file = false;

  void add_flags(CLI::App& to) override {
    to.add_option("FILE", logs_given, "Logs, or folders of them (default: -, which is standard input)");
    auto* one_job = to.add_flag("--one-job", is_one_job, "All the logs are one job's, whatever their names");
    to.add_flag("--each-file", is_file_by_file, "Each log is a job's, whatever its name")->excludes(one_job);
    add_repeated(to, "--flight-recorder", dump_folders, "DIR", "A folder of PyTorch flight-recorder dumps, one a rank");
    to.add_option("--rules", rules_file, "Your own rules, tried before the built-in ones")->type_name("FILE");
    add_step_patterns(to, step_patterns);
  }

  std::vector<triage::JobFiles> jobs_of(const std::vector<std::string>& logs) const {
    if (is_one_job && !logs.empty()) return {triage::as_one_job(logs)};
    if (!is_file_by_file) return triage::jobs_among(logs);
    std::vector<triage::JobFiles> jobs;
    jobs.reserve(logs.size());
    for (const std::string& log : logs) jobs.push_back({{log}});
    return jobs;
  }

  Result<ExitCode> run(const Options& options) const override {
    std::vector<std::string> paths = logs_given;
    if (paths.empty() && dump_folders.empty()) {
      if (::isatty(STDIN_FILENO) != 0)
        return fail(
            {.message = "there is no log to read", .fix = "name one, or pipe one in: `meshci triage slurm-123.out`"});
      paths.emplace_back("-");
    }
    const auto rules = triage::read_rules(rules_file, step_patterns);
    if (!rules) return fail(rules.error());
    report::TriagedFiles all;
    std::vector<std::string> logs;
    for (const std::string& path : paths) {
      const auto files = files_named_by(path);
      if (!files) add_reading(options, {path}, {.faults = {files.error()}}, all);
      if (files) logs.insert(logs.end(), files->begin(), files->end());
    }
    for (const triage::JobFiles& job : jobs_of(logs)) {
      std::vector<std::string> names;
      std::ranges::transform(job, std::back_inserter(names), &triage::JobFile::path);
      add_reading(options, names, triage::triage_job(job, rules->book()), all);
    }
    for (const std::string& folder : dump_folders) add_reading(options, {folder}, triage::triage_dumps(folder), all);
    if (options.json) print(report::to_json(all));
    return all.errors.empty() ? ExitCode::all_is_well : ExitCode::some_input_is_bad;
  }
};

struct RetriageCommand : Command {
  std::string pipeline;  // Empty for all.
  operations::RetriageRequest asked;

  void add_flags(CLI::App& to) override {
    to.add_option("ID", pipeline, "A pipeline's number, or `last` (default: every pipeline)");
    to.add_option("--rules", asked.rules_file, "In place of the project's triage_rules")->type_name("FILE");
    to.add_flag("--dry-run", asked.dry_run, "Say what would change, and store nothing");
  }

  Result<ExitCode> run(const Options& options) const override {
    operations::RetriageRequest request = asked;
    if (!pipeline.empty()) {
      const auto found = find_pipeline(options, pipeline);
      if (!found) return fail(found.error());
      request.pipeline = found->pipeline.id;
    }
    auto store = open_store(options, asked.dry_run ? store::Access::read : store::Access::write);
    if (!store) return fail(store.error());
    const auto done = operations::retriage(*store, request);
    if (!done) return fail(done.error());
    print_warnings(done->warnings);
    return print_document(options, report::RetriagedList{done->attempts}, report::retriaged_text, done->attempts,
                          asked.dry_run);
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("POST", pipeline_path(pipeline.empty() ? "last" : pipeline) + "/retriage",
                               {{"dry_run", asked.dry_run}});
  }
};

struct IncidentsCommand : Command {
  std::string pipeline = "newest";
  bool all = false;

  void add_flags(CLI::App& to) override {
    to.add_option("ID", pipeline, "As of this pipeline, on its project and branch (default: the newest)");
    to.add_flag("--all", all, "Also those that were fixed before it");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto found = find_pipeline(options, pipeline);
    if (!found) return fail(found.error());
    const std::int64_t id = found->pipeline.id;
    const auto list =
        history::incidents_after(found->store, id, all ? history::IncidentsOf::all_time : history::IncidentsOf::open);
    if (list.empty()) print_aside(fmt::format("As of pipeline {} there is no incident.\n", id));
    return print_document(options, report::IncidentList{list}, report::incidents_text, list, found->pipeline,
                          invocation_of(options));
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", pipeline_path(pipeline) + "/incidents", {{"all", all}});
  }
};

}  // namespace

std::vector<CommandEntry> triage_commands() {
  return {
      {"triage", std::make_shared<TriageCommand>(), "Name the root cause and the rank at fault, from any job's log",
       "meshci triage slurm-4815.out\n\n"
       "A log is plain, gzip or zstd. A job's .out and .err, or its ranks' files, get one diagnosis. It needs no\n"
       "project and stores nothing. It exits 0 if it read every file, whatever it found in them."},
      {"retriage", std::make_shared<RetriageCommand>(), "Diagnose stored attempts again, with today's rules",
       "meshci retriage last --dry-run"},
      {"incidents", std::make_shared<IncidentsCommand>(), "List what is broken, with failures of one cause as one item",
       "meshci incidents --all"},
  };
}

}  // namespace meshci::cli
