#include <unistd.h>

#include <fmt/core.h>

#include "analysis/triage/files.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/lookup.h"
#include "common/logs/input.h"
#include "server/operations/retriage.h"
#include "server/report/diagnosis_text.h"
#include "server/report/documents.h"
#include "store/history/incidents.h"

namespace meshci::cli {
namespace {

// Prints each result as it comes, or gathers them for one document. A file that cannot be read stops no other.
class Results {
 public:
  explicit Results(bool json) : json_(json) {}

  void add(const std::string& file, const triage::Reading& reading) {
    if (reading.diagnosis && !json_) {
      print((results_.empty() ? "" : "\n") +
            report::triaged_text(file == "-" ? "standard input" : file, *reading.diagnosis, style_for(STDOUT_FILENO)));
    }
    if (reading.diagnosis) results_.emplace_back(file, *reading.diagnosis);
    for (const InputError& fault : reading.faults) {
      print_problem(fault, Severity::error);
      faults_.push_back(fault);
    }
  }

  ExitCode finish() const {
    if (json_) print(report::triaged_json(results_, faults_));
    return faults_.empty() ? ExitCode::all_is_well : ExitCode::some_input_is_bad;
  }

 private:
  bool json_;
  std::vector<std::pair<std::string, Diagnosis>> results_;
  std::vector<InputError> faults_;
};

Result<std::vector<std::string>> files_named_by(const std::string& path) {
  std::error_code unreachable;
  return path != "-" && std::filesystem::is_directory(path, unreachable) ? logs::logs_under(path) : std::vector{path};
}

}  // namespace

Result<ExitCode> triage(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.files;
  if (paths.empty() && arguments.dump_folders.empty()) {
    if (::isatty(STDIN_FILENO) != 0)
      return fail(
          {.message = "there is no log to read", .fix = "name one, or pipe one in: `meshci triage slurm-123.out`"});
    paths.emplace_back("-");
  }
  const auto rules = triage::read_rules(arguments.rules_file, arguments.step_patterns);
  if (!rules) return fail(rules.error());
  Results results(arguments.json);
  for (const std::string& path : paths) {
    const auto files = files_named_by(path);
    if (!files) results.add(path, {.faults = {files.error()}});
    for (const std::string& file : files.value_or(std::vector<std::string>()))
      results.add(file, triage::triage_log(file, rules->book()));
  }
  for (const std::string& folder : arguments.dump_folders) results.add(folder, triage::triage_dumps(folder));
  return results.finish();
}

Result<ExitCode> retriage(const Arguments& arguments) {
  const auto access = arguments.dry_run ? store::Access::read : store::Access::write;
  operations::RetriageRequest request{.rules_file = arguments.rules_file, .dry_run = arguments.dry_run};
  if (!arguments.pipeline.empty()) {
    const auto found = find_pipeline(arguments, store::Access::read);
    if (!found) return fail(found.error());
    request.pipelines = {found->pipeline.id};
  }
  auto store = open_store(arguments, access);
  if (!store) return fail(store.error());
  if (request.pipelines.empty()) request.pipelines = store->diagnoses.pipelines();
  const auto done = operations::retriage(*store, request);
  if (!done) return fail(done.error());
  for (const InputError& warning : done->warnings) print_problem(warning, Severity::warning);
  print(arguments.json ? report::retriaged_json(done->attempts)
                       : report::retriaged_text(done->attempts, arguments.dry_run, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> incidents(const Arguments& arguments) {
  Arguments asked = arguments;
  if (asked.pipeline.empty()) {
    const auto store = open_store(arguments, store::Access::read);
    if (!store) return fail(store.error());
    const auto id = store->timeline.latest_run({});
    asked.pipeline = id ? std::to_string(*id) : "last";
  }
  const auto found = find_pipeline(asked, store::Access::read);
  if (!found) return fail(found.error());
  const Pipeline& pipeline = found->pipeline;
  const auto list = history::incidents_after(
      found->store, pipeline.id, arguments.all ? history::IncidentsOf::all_time : history::IncidentsOf::open);
  if (list.empty()) print_aside(fmt::format("As of pipeline {} there is no incident.\n", pipeline.id));
  print(arguments.json ? report::incidents_json(list) : report::incidents_text(list, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
