#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"
#include "driver/accept.h"
#include "driver/bisection_goal.h"
#include "driver/request.h"
#include "service/config.h"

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

  driver::Request request{.tree = ".", .scope = "nightly"};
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
  driver::AcceptRequest accept;
  std::optional<std::string> owner;
  std::string before;
  std::string after;

  driver::BisectRequest bisect;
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

enum class Verdict { all_is_well = 0, something_is_wrong = 1, some_input_is_bad = 2 };

using Command = Result<Verdict> (*)(const Arguments&);

struct Choice {
  Command command = nullptr;  // Null if none was named.
  Arguments arguments;
};
// Prints the help or the version, where that is what the words come to.
Result<Choice> parse(std::span<char*> words);

// run.cpp: the commands that drive a pipeline, or watch whoever does.
Result<Verdict> run(const Arguments& arguments);
Result<Verdict> resume(const Arguments& arguments);
Result<Verdict> cancel(const Arguments& arguments);
Result<Verdict> doctor(const Arguments& arguments);

// project.cpp: those that look only at a tree.
Result<Verdict> plan(const Arguments& arguments);
Result<Verdict> resolve(const Arguments& arguments);
Result<Verdict> init(const Arguments& arguments);

// triage.cpp: those about diagnoses.
Result<Verdict> triage(const Arguments& arguments);
Result<Verdict> retriage(const Arguments& arguments);
Result<Verdict> incidents(const Arguments& arguments);

// changepoints.cpp
Result<Verdict> changepoints(const Arguments& arguments);

// golden.cpp
Result<Verdict> compare(const Arguments& arguments);
Result<Verdict> accept_golden(const Arguments& arguments);
Result<Verdict> golden_log(const Arguments& arguments);

// history.cpp: those that look back over the nights.
Result<Verdict> morning(const Arguments& arguments);
Result<Verdict> regressions(const Arguments& arguments);
Result<Verdict> history(const Arguments& arguments);
Result<Verdict> flaky(const Arguments& arguments);

// bisect.cpp and diff.cpp: those that can run other commits.
Result<Verdict> bisect(const Arguments& arguments);
Result<Verdict> bisections(const Arguments& arguments);
Result<Verdict> diff(const Arguments& arguments);
bool diff_runs(const Arguments& arguments);  // Or else it compares what is stored.

// quarantine.cpp
Result<Verdict> add_quarantine(const Arguments& arguments);
Result<Verdict> lift_quarantine(const Arguments& arguments);
Result<Verdict> list_quarantines(const Arguments& arguments);

// serve.cpp
Result<Verdict> serve(const Arguments& arguments);
Result<Verdict> create_token(const Arguments& arguments);
Result<Verdict> list_tokens(const Arguments& arguments);
Result<Verdict> revoke_token(const Arguments& arguments);
Result<Verdict> audit(const Arguments& arguments);
Result<Verdict> queue(const Arguments& arguments);
Result<Verdict> backup(const Arguments& arguments);
Result<Verdict> restore(const Arguments& arguments);

// prune.cpp
Result<Verdict> prune(const Arguments& arguments);

// demo.cpp
Result<Verdict> demo(const Arguments& arguments);

// remote.cpp
Result<Verdict> remotely(Command command, const Arguments& arguments);
Result<Verdict> retry(const Arguments& arguments);

// inspect.cpp, logs.cpp and nodes.cpp: those that change nothing.
Result<Verdict> show(const Arguments& arguments);
Result<Verdict> list(const Arguments& arguments);
Result<Verdict> steps(const Arguments& arguments);
Result<Verdict> samples(const Arguments& arguments);
Result<Verdict> environment(const Arguments& arguments);
Result<Verdict> print_log(const Arguments& arguments);
Result<Verdict> nodes(const Arguments& arguments);

}  // namespace meshci::cli
