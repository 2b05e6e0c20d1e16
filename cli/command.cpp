#include "cli/command.h"

#include <iostream>
#include <set>

#include "cli/client.h"
#include "recipes/fields.h"

namespace meshci::cli {
namespace {

// The order in --help. A command that is not here comes last.
constexpr std::string_view kHelpOrder[] = {
    "triage",   "changepoints", "init",   "plan",        "resolve", "run",    "doctor",  "show",
    "list",     "logs",         "steps",  "samples",     "nodes",   "cancel", "resume",  "incidents",
    "retriage", "environment",  "report", "regressions", "history", "flaky",  "compare", "golden",
    "bisect",   "bisections",   "diff",   "quarantine",  "serve",   "demo",   "token",   "audit",
    "queue",    "retry",        "backup", "restore",     "prune"};

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> all;
  for (const auto some :
       {project_commands, run_commands, inspect_commands, log_commands, node_commands, triage_commands,
        history_commands, changepoint_commands, golden_commands, bisect_commands, diff_commands, quarantine_commands,
        serve_commands, demo_commands, admin_commands, state_commands})
    std::ranges::move(some(), std::back_inserter(all));
  std::ranges::stable_sort(all, {}, [](const CommandEntry& entry) {
    const std::string_view name = entry.name;
    return std::ranges::find(kHelpOrder, name.substr(0, name.find(' ')));
  });
  return all;
}

void add_options(CLI::App& to, Options& options) {
  to.add_option("--state", options.state, "Where the database and logs live (default: $XDG_STATE_HOME/meshci)")
      ->type_name("DIR");
  to.add_option("--server", options.server, "Ask this service, with the token in $MESHCI_TOKEN")->type_name("URL");
  to.add_flag("--json", options.json, "Print one JSON document on standard output");
}

CLI::App& add_command(CLI::App& program, const CommandEntry& entry, Options& options) {
  const std::string name = entry.name;
  const std::size_t space = name.find(' ');
  CLI::App& parent = space == std::string::npos ? program : *program.get_subcommand(name.substr(0, space));
  CLI::App& added = *parent.add_subcommand(name.substr(space + 1), entry.description);
  add_options(added, options);
  if (!entry.command) return *added.require_subcommand(1)->footer("");
  added.footer(std::string("Example: ") + entry.example);
  if (parent.get_footer().empty()) parent.footer(added.get_footer());  // A group shows its first command's example.
  entry.command->add_flags(added);
  return added;
}

// What to suggest when the words could not be parsed.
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

// Whether any of these was given a value other than `usual`.
bool has_any(const CLI::App& flags, std::initializer_list<const char*> names, const std::string& usual = "") {
  return std::ranges::any_of(names, [&](const char* name) {
    const CLI::Option* option = flags.get_option_no_throw(name);
    return option != nullptr && option->count() > 0 && option->results().front() != usual;
  });
}

Result<ExitCode> run_or_ask(const Command& command, const CLI::App& flags, const Options& options) {
  if (options.server.empty()) {
    if (!has_any(flags, {"--project", "--ref", "--idempotency-key"})) return command.run(options);
    return fail({.message = "--project, --ref and --idempotency-key are for a service", .fix = "give --server too"});
  }
  if (has_any(flags, {"TREE", "--tree"}, ".") || has_any(flags, {"--config", "--rules", "--fix"})) {
    return fail({.message = "a tree, --config, --rules and --fix are about this machine, and do not go with --server",
                 .fix = "name the project with --project, and its commit with --ref"});
  }
  auto client = Client::open(options);
  if (!client) return fail(client.error());
  return command.ask(*client);
}

}  // namespace

Result<ExitCode> dispatch(std::span<char*> words) {
  Options options{.program = words[0]};
  CLI::App program{"Cluster CI for distributed training frameworks.", "meshci"};
  program.set_version_flag("--version", "meshci " MESHCI_VERSION);
  program.footer(
      "Example: meshci run examples/toy\n\n"
      "Exit status: 0 all is well, 1 something is wrong, 2 bad usage or input, 3 the environment failed.");
  program.require_subcommand(0, 1);
  add_options(program, options);
  std::map<const CLI::App*, std::shared_ptr<Command>> commands;
  for (const CommandEntry& entry : all_commands()) commands[&add_command(program, entry, options)] = entry.command;
  try {
    program.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return fail({.message = error.what(), .fix = fix_for(program)});
    program.exit(error);
    return ExitCode::all_is_well;
  }
  for (const auto& [flags, command] : commands) {
    if (command && flags->parsed()) return run_or_ask(*command, *flags, options);
  }
  std::cerr << program.help();
  return ExitCode::some_input_is_bad;
}

}  // namespace meshci::cli
