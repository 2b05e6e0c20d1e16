#include "cli/flags.h"
#include "common/core/token.h"

namespace meshci::cli {

void CommandLine::add_service() {
  service::ConfigSource& source = arguments.serve;
  CLI::App& to = add(
      "serve", serve, "Run schedules and pull requests, and serve the dashboard and the API",
      "meshci serve examples/toy --listen 127.0.0.1:8080\n\n"
      "SIGTERM stops it and leaves jobs running. SIGHUP reads its files again. It logs JSON lines to standard error.");
  to.add_option("TREE", source.trees, "Projects on this machine (default: ., unless there is a --config)");
  to.add_option("--config", source.file, "The operator's configuration")->type_name("FILE");
  to.add_option("--listen", source.listen, "(default: 127.0.0.1:8080)")->type_name("HOST:PORT");
  to.add_flag("--public", source.is_public, "Let anyone read");
  to.add_flag("--check", arguments.dry_run, "Only read the configuration, and say what pull requests still need");

  CLI::App& showing =
      add("demo", demo, "Run two weeks of the example project, with planted faults, and serve them",
          "meshci demo\n\nIt needs git and python3. All is removed at the end, unless --state names a new folder.");
  showing.add_option("--listen", source.listen, "(default: 127.0.0.1:8080)")->type_name("HOST:PORT");
  showing.add_flag("--no-serve", arguments.dry_run, "Only fill the folder that --state names");

  CLI::App& tokens = add_group("token", "Let someone call the service");
  CLI::App& creating =
      add(tokens, "create", create_token, "Print a new token", "meshci token create --role operator --name gitlab");
  constexpr auto kRoles = names_of(Role{});
  creating
      .add_option("--role", arguments.role, "A viewer reads, an operator also starts and stops work, an admin does all")
      ->required()
      ->check(CLI::IsMember(std::vector<std::string>(kRoles.begin(), kRoles.end())));
  creating.add_option("--name", arguments.name, "For the audit log (default: its role)");
  creating.add_option("--days", arguments.days, "Until it expires; 0 is never (default: 365)")
      ->check(CLI::Range(0, 36'500));
  add(tokens, "list", list_tokens, "List them", "meshci token list");
  add(tokens, "revoke", revoke_token, "End one", "meshci token revoke 3")
      .add_option("ID", arguments.token_id, "Its number")
      ->required();

  add("audit", audit, "List who changed what through the service", "meshci audit --limit 50")
      .add_option("--limit", arguments.limit, "How many (default: 20)")
      ->check(CLI::Range(1, 1'000'000));
  add("queue", queue, "Keep the service from starting jobs, or let it again", "meshci queue pause")
      .add_option("WHAT", arguments.name)
      ->required()
      ->check(CLI::IsMember({"pause", "resume", "status"}));
  CLI::App& retrying = add_pipeline(add("retry", retry, "Have the service run a pipeline's failed jobs again",
                                        "meshci retry 12 --server https://ci.example.com"));
  retrying.add_option("--job", arguments.request.jobs, "This one instead; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  add("backup", backup, "Copy the database and the logs, even while they are in use",
      "meshci backup /backups/2026-03-01")
      .add_option("DIR", arguments.files, "A new folder")
      ->required()
      ->expected(1);
  add("restore", restore, "Make a new state directory from a backup",
      "meshci restore /backups/2026-03-01 --state /var/lib/meshci")
      .add_option("DIR", arguments.files, "The backup")
      ->required()
      ->expected(1);
  app.get_subcommand("restore")->add_flag("--force", arguments.force, "Even if some of its logs are missing");
  CLI::App& pruning = add("prune", prune, "Remove the outputs and logs of old pipelines",
                          "meshci prune --files-days 7 --dry-run\n\nResults, curves and diagnoses always stay.");
  pruning.add_option("--files-days", arguments.files_days, "How long what jobs wrote is kept (default: 14)")
      ->check(CLI::Range(0, 36'500));
  pruning.add_option("--logs-days", arguments.logs_days, "How long logs, dumps and samples are kept (default: 90)")
      ->check(CLI::Range(0, 36'500));
  pruning.add_flag("--dry-run", arguments.dry_run, "Only say what would be removed");
  add_remote_flags();
}

void CommandLine::add_remote_flags() {
  const auto add_to = [&](std::initializer_list<const char*> commands, const char* flag, std::string& value,
                          const char* type, const char* description) {
    for (const char* name : commands) app.get_subcommand(name)->add_option(flag, value, description)->type_name(type);
  };
  add_to({"run", "plan", "bisect", "diff", "nodes", "list", "report", "regressions", "flaky"}, "--project",
         arguments.project, "NAME", "With --server: which of its projects");
  add_to({"run", "plan"}, "--ref", arguments.ref, "REV", "With --server: a branch, tag or commit that has been pushed");
  add_to({"run", "retry"}, "--idempotency-key", arguments.idempotency_key, "KEY",
         "With --server: asking again under this key starts nothing new");
  add_to({"run", "resume", "retry"}, "--junit", arguments.junit, "FILE", "Also write the result as JUnit XML");
  // It is written only once the jobs have run.
  const auto is_writable = [](const std::string& file) -> std::string {
    const platform::Path path = std::filesystem::absolute(file.empty() ? "." : file);
    std::error_code ignored;
    return !is_directory(path, ignored) && ::access(path.parent_path().c_str(), W_OK) == 0
               ? ""
               : "no file can be written there";
  };
  for (const char* name : {"run", "resume", "retry"})
    app.get_subcommand(name)->get_option("--junit")->check(is_writable);
}

}  // namespace meshci::cli
