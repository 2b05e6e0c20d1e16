#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "server/operations/accept.h"
#include "server/operations/bisection_goal.h"
#include "server/operations/request.h"
#include "server/service/config.h"

namespace meshci::cli {

struct CompareArguments {
  std::string run;
  std::string golden;
  std::optional<std::int64_t> steps;
  std::optional<double> gpu_memory_gib;
  Tolerance tolerance;
  std::vector<std::string> noise;
};

// Every command's arguments. flags.h says which command takes which.
struct Arguments {
  std::string program;  // As the user called it.
  std::string state;
  bool json = false;

  operations::Request request{.tree = ".", .scope = "nightly"};
  bool fix = false;
  std::string format = "text";
  std::string recipe;
  std::optional<std::string> variant;
  bool explain = false;
  std::string wait = "00:15:00";

  std::string pipeline;  // A number, or "last".
  std::string job;
  std::optional<int> attempt;
  std::optional<int> rank;
  bool follow = false;
  bool line_numbers = false;
  int limit = 20;

  std::vector<std::string> files;
  std::vector<std::string> dump_folders;
  std::string rules_file;
  std::vector<std::string> step_patterns;
  bool dry_run = false;
  bool all = false;
  std::string decimal;  // "point", "comma", or empty to tell from the file.

  CompareArguments compare;
  operations::AcceptRequest accept;
  std::optional<std::string> owner;
  std::string before;
  std::string after;

  operations::BisectRequest bisect;
  std::optional<int> parallel;
  std::optional<std::int64_t> bisection;

  Quarantine quarantine;
  std::optional<int> days;
  std::string until;

  service::ConfigSource serve;
  std::string role;
  std::string name;
  std::int64_t token_id = 0;
  bool force = false;
  int files_days = 14;
  int logs_days = 90;

  std::string server;
  std::string project;
  std::string ref;
  std::string idempotency_key;
  std::string junit;
};

enum class ExitCode { all_is_well = 0, something_is_wrong = 1, some_input_is_bad = 2 };

using Command = Result<ExitCode> (*)(const Arguments&);

struct Choice {
  Command command = nullptr;  // Null if none was named.
  Arguments arguments;
};
// Prints the help or the version, where that is what the words come to.
Result<Choice> parse(std::span<char*> words);

// run.cpp: the commands that drive a pipeline, or watch whoever does.
Result<ExitCode> run(const Arguments& arguments);
Result<ExitCode> resume(const Arguments& arguments);
Result<ExitCode> cancel(const Arguments& arguments);
Result<ExitCode> doctor(const Arguments& arguments);

// project.cpp: those that look only at a tree.
Result<ExitCode> plan(const Arguments& arguments);
Result<ExitCode> resolve(const Arguments& arguments);
Result<ExitCode> init(const Arguments& arguments);

// triage.cpp: those about diagnoses.
Result<ExitCode> triage(const Arguments& arguments);
Result<ExitCode> retriage(const Arguments& arguments);
Result<ExitCode> incidents(const Arguments& arguments);

// changepoints.cpp
Result<ExitCode> changepoints(const Arguments& arguments);

// golden.cpp
Result<ExitCode> compare(const Arguments& arguments);
Result<ExitCode> accept_golden(const Arguments& arguments);
Result<ExitCode> golden_log(const Arguments& arguments);

// history.cpp: those that look back over the nights.
Result<ExitCode> morning(const Arguments& arguments);
Result<ExitCode> regressions(const Arguments& arguments);
Result<ExitCode> history(const Arguments& arguments);
Result<ExitCode> flaky(const Arguments& arguments);

// bisect.cpp and diff.cpp: those that can run other commits.
Result<ExitCode> bisect(const Arguments& arguments);
Result<ExitCode> bisections(const Arguments& arguments);
Result<ExitCode> diff(const Arguments& arguments);
bool diff_runs(const Arguments& arguments);  // Or else it compares what is stored.

// quarantine.cpp
Result<ExitCode> add_quarantine(const Arguments& arguments);
Result<ExitCode> lift_quarantine(const Arguments& arguments);
Result<ExitCode> list_quarantines(const Arguments& arguments);

// serve.cpp
Result<ExitCode> serve(const Arguments& arguments);
Result<ExitCode> create_token(const Arguments& arguments);
Result<ExitCode> list_tokens(const Arguments& arguments);
Result<ExitCode> revoke_token(const Arguments& arguments);
Result<ExitCode> audit(const Arguments& arguments);
Result<ExitCode> queue(const Arguments& arguments);
Result<ExitCode> backup(const Arguments& arguments);
Result<ExitCode> restore(const Arguments& arguments);

// prune.cpp
Result<ExitCode> prune(const Arguments& arguments);

// demo.cpp
Result<ExitCode> demo(const Arguments& arguments);

// remote.cpp
Result<ExitCode> remotely(Command command, const Arguments& arguments);
Result<ExitCode> retry(const Arguments& arguments);

// inspect.cpp, logs.cpp and nodes.cpp: those that change nothing.
Result<ExitCode> show(const Arguments& arguments);
Result<ExitCode> list(const Arguments& arguments);
Result<ExitCode> steps(const Arguments& arguments);
Result<ExitCode> samples(const Arguments& arguments);
Result<ExitCode> environment(const Arguments& arguments);
Result<ExitCode> print_log(const Arguments& arguments);
Result<ExitCode> nodes(const Arguments& arguments);

}  // namespace meshci::cli
