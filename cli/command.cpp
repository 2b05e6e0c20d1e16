#include "cli/flags.h"

#include <iostream>
#include <set>

#include "recipes/fields.h"

namespace meshci::cli {

namespace {

// After words that could not be parsed.
std::string fix_for(const CLI::App& program) {
  std::string path = "meshci";
  const CLI::App* command = &program;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands()[0];
    path += " " + command->get_name();
  }
  std::set<std::string> known;
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) known.insert("--" + name);
  }
  for (const CLI::App* one : command->get_subcommands({})) known.insert(one->get_name());
  for (const std::string& word : program.remaining(true)) {
    if (const auto likely = recipes::nearest(word.substr(0, word.find('=')), known); likely && !known.contains(word))
      return "did you mean " + *likely + "? See `" + path + " --help`";
  }
  const std::string footer = command->get_footer();
  const std::string example = footer.substr(0, footer.find('\n')).substr(footer.find(' ') + 1);
  return "see `" + path + " --help`" + (command == &program ? "" : ", or try it like `" + example + "`");
}

}  // namespace

CommandLine::CommandLine() {
  app.set_version_flag("--version", "meshci " MESHCI_VERSION);
  app.footer(
      "Example: meshci run examples/toy\n\n"
      "Exit status: 0 all is well, 1 something is wrong, 2 bad usage or input, 3 the environment failed.");
  app.require_subcommand(0, 1);
  add_common(app);

  add_triage();
  add_changepoints();
  add_tree(add("init", init, "Write a first meshci.yaml", "meshci init"));
  add_plan();
  add_resolve();
  CLI::App& running =
      add("run", run, "Run a scope's jobs and report on them",
          "meshci run examples/toy --scope nightly --job 'moe_*'\n\n"
          "Each attempt has its own copy of the tree, and its own $MESHCI_OUTPUT_DIR. Jobs inherit only common\n"
          "variables such as PATH; name others, such as HF_TOKEN, in the cluster's `pass_env`.");
  add_request(running);
  running.add_flag("--rehearse", arguments.request.rehearse,
                   "Run a small training probe on each job's nodes and mesh, in place of its command");
  running.add_flag("--with-quarantined", arguments.request.with_quarantined,
                   "Also try every job that is turned off or in quarantine");
  add_branch(running, "Whose history it joins (default: the one that is checked out)");
  add_policy(running);
  add_doctor();
  add("show", show, "Print a pipeline's report", "meshci show 12")
      .add_option("ID", arguments.pipeline, "The pipeline's number, or `last` (default: last)");
  add("list", list, "List the latest pipelines", "meshci list --limit 5")
      .add_option("--limit", arguments.limit, "How many (default: 20)")
      ->check(CLI::Range(1, 1'000'000));

  CLI::App& logs =
      add_job(add("logs", print_log, "Print a job's output", "meshci logs last moe_ep8 --rank 2 --follow"));
  logs.add_option("--attempt", arguments.attempt, "Which attempt's, from 1 (default: the last)");
  logs.add_option("--rank", arguments.rank, "Only this global rank's");
  logs.add_flag("-f,--follow", arguments.follow, "Go on until the job ends");
  logs.add_flag("-n,--line-numbers", arguments.line_numbers, "Number the lines, as a diagnosis does");

  add_job(add("steps", steps, "Print a job's loss curve", "meshci steps last fit_line --json"));
  add_job(add("samples", samples, "Print what a job's nodes used over time", "meshci samples last fit_line"));
  add_nodes();
  add_pipeline(add("cancel", cancel, "Stop a pipeline, and wait until it has stopped", "meshci cancel 12"));
  add_pipeline(add("resume", resume, "Carry on a pipeline whose `meshci run` was killed", "meshci resume 12"));
  add_incidents();
  add_retriage();
  add_job(add("environment", environment, "Print the packages and versions that a job ran with",
              "meshci environment last fit_line"));
  add_history();
  add_compare();
  add_golden();
  add_bisect();
  add_diff();
  add_quarantines();
  add_service();
}

std::string CommandLine::above_zero(const std::string& text) {
  return std::strtod(text.c_str(), nullptr) > 0 ? "" : "it must be a number above 0";
}

CLI::App& CommandLine::add(const char* name, Command command, const char* description, const std::string& example) {
  return add(app, name, command, description, example);
}

CLI::App& CommandLine::add(CLI::App& to, const char* name, Command command, const char* description,
                           const std::string& example) {
  CLI::App& sub = *to.add_subcommand(name, description);
  sub.footer("Example: " + example);
  if (to.get_footer().empty()) to.footer(sub.get_footer());  // A group shows its first command's example.
  sub.callback([this, command] { chosen = command; });
  add_common(sub);
  return sub;
}

void CommandLine::add_common(CLI::App& to) {
  to.add_option("--state", arguments.state, "Where the database and logs live (default: $XDG_STATE_HOME/meshci)")
      ->type_name("DIR");
  to.add_option("--server", arguments.server, "Ask this service, with the token in $MESHCI_TOKEN")->type_name("URL");
  to.add_flag("--json", arguments.json, "Print one JSON document on standard output");
}

void CommandLine::add_triage() {
  CLI::App& to =
      add("triage", triage, "Name the root cause and the rank at fault, from any job's log",
          "meshci triage slurm-4815.out\n\n"
          "Each file is one job's log: plain, gzip or zstd. It needs no project and stores nothing. It exits 0 if it\n"
          "read every file, whatever it found in them.");
  to.add_option("FILE", arguments.files, "Logs, or folders of them (default: -, which is standard input)");
  to.add_option("--flight-recorder", arguments.dump_folders, "A folder of PyTorch flight-recorder dumps, one a rank")
      ->type_name("DIR")
      ->allow_extra_args(false);
  to.add_option("--rules", arguments.rules_file, "Your own rules, tried before the built-in ones")->type_name("FILE");
  to.add_option("--step-pattern", arguments.step_patterns, "A form of step line, as in a project's step_patterns")
      ->type_name("RE2")
      ->allow_extra_args(false);
}

void CommandLine::add_retriage() {
  CLI::App& to =
      add("retriage", retriage, "Diagnose stored attempts again, with today's rules", "meshci retriage last --dry-run");
  to.add_option("ID", arguments.pipeline, "A pipeline's number, or `last` (default: every pipeline)");
  to.add_option("--rules", arguments.rules_file, "In place of the project's triage_rules")->type_name("FILE");
  to.add_flag("--dry-run", arguments.dry_run, "Say what would change, and store nothing");
}

void CommandLine::add_incidents() {
  CLI::App& to = add("incidents", incidents, "List what is broken, with failures of one cause as one item",
                     "meshci incidents --all");
  to.add_option("ID", arguments.pipeline, "As of this pipeline, on its project and branch (default: the newest)");
  to.add_flag("--all", arguments.all, "Also those that were fixed before it");
}

void CommandLine::add_plan() {
  CLI::App& to = add("plan", plan, "Size and check a scope's jobs, without running them",
                     "meshci plan --scope release --changed-since origin/main");
  add_request(to);
  to.add_flag("--fix", arguments.fix, "Write each inferred count into its recipe as ci.nodes");
  to.add_option("--format", arguments.format, "text, or github for annotations (default: text)")
      ->check(CLI::IsMember({"text", "github"}));
}

void CommandLine::add_policy(CLI::App& to) {
  operations::Request& request = arguments.request;
  to.add_option("--retries", request.retries, "Of each job whose failure could pass by itself (default: 1)")
      ->check(CLI::Range(0, kMostRetries));
  to.add_option("--hold-after", request.hold_after,
                "Hold larger jobs once this many recipes die alike at start-up; 0 is never (default: 3)")
      ->check(CLI::Range(0, 100'000));
  to.add_option("--gpu-hours", request.gpu_hours, "Start no job that could take the pipeline past this budget")
      ->check(above_zero);
}

void CommandLine::add_doctor() {
  CLI::App& to =
      add("doctor", doctor, "Check that jobs can run on a project's clusters", "meshci doctor --cluster big");
  add_tree(to)->description("The project's root (default: .)");
  add_project_file(to);
  to.add_option("--cluster", arguments.request.cluster, "Only this cluster")->type_name("NAME");
  to.add_option("--wait", arguments.wait, "How long to wait for nodes (default: 00:15:00)")->type_name("HH:MM:SS");
}

void CommandLine::add_resolve() {
  CLI::App& to = add("resolve", resolve, "Print the configuration that a job is given",
                     "meshci resolve examples/toy recipes/nightly/fit_line_2nodes.yaml --explain");
  add_tree(to)->required();
  to.add_option("RECIPE", arguments.recipe, "Its path in the tree")->required();
  add_project_file(to);
  to.add_option("--phase", arguments.request.scope, "A scope, or checkpoint_robustness (default: nightly)")
      ->type_name("NAME");
  to.add_option("--variant", arguments.variant, "Which job, of a file that has several")->type_name("NAME");
  to.add_flag("--explain", arguments.explain, "Say which layer set each value");
}

void CommandLine::add_nodes() {
  CLI::App& to =
      add("nodes", nodes, "Show the health of the nodes that run `ci-agent daemon`", "meshci nodes --cluster h100");
  add_tree(to)->description("The project's root (default: .)");
  add_project_file(to);
  to.add_option("--cluster", arguments.request.cluster, "Only this cluster's")->type_name("NAME");
}

void CommandLine::add_branch(CLI::App& to, const char* description) {
  to.add_option("--branch", arguments.request.branch, description)->type_name("NAME");
}

CLI::Option* CommandLine::add_tree(CLI::App& to) {
  return to.add_option("TREE", arguments.request.tree, "The project's root");
}

void CommandLine::add_project_file(CLI::App& to) {
  to.add_option("--config", arguments.request.project_file, "The project file (default: TREE/meshci.yaml)")
      ->type_name("FILE");
}

void CommandLine::add_request(CLI::App& to) {
  operations::Request& request = arguments.request;
  add_tree(to)->description("The project's root (default: .)");
  to.add_option("--scope", request.scope, "The set of recipes (default: nightly)")->type_name("NAME");
  add_project_file(to);
  to.add_option("--cluster", request.cluster, "Use only this cluster")->type_name("NAME");
  to.add_option("--job", request.jobs, "Only the jobs that match; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  to.add_option("--changed-since", request.changed_since, "Only the jobs whose files this branch has changed")
      ->type_name("REV");
  to.add_flag("--strict", request.strict, "Block each job whose node count would be inferred");
}

CLI::App& CommandLine::add_pipeline(CLI::App& to) {
  to.add_option("ID", arguments.pipeline, "The pipeline's number, or `last`")->required();
  return to;
}

CLI::App& CommandLine::add_job(CLI::App& to) {
  add_pipeline(to).add_option("JOB", arguments.job, "The job's name")->required();
  return to;
}

Result<Choice> parse(std::span<char*> words) {
  CommandLine line;
  line.arguments.program = words[0];
  try {
    line.app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      line.app.exit(error);
      return Choice{[](const Arguments& /*arguments*/) -> Result<ExitCode> { return ExitCode::all_is_well; }};
    }
    return fail({.message = error.what(), .fix = fix_for(line.app)});
  }
  if (line.chosen == nullptr) std::cerr << line.app.help();
  const Arguments& given = line.arguments;
  if (given.server.empty() && !(given.project + given.ref + given.idempotency_key).empty())
    return fail({.message = "--project, --ref and --idempotency-key are for a service", .fix = "give --server too"});
  return Choice{line.chosen, std::move(line.arguments)};
}

}  // namespace meshci::cli
