// The commands that look after the state directory.

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "server/operations/prune.h"
#include "server/report/service_documents.h"
#include "server/report/service_text.h"
#include "store/sql/backup.h"

namespace meshci::cli {
namespace {

Result<ExitCode> print_copied(const Options& options, const char* verb, const Result<store::Copied>& copied) {
  if (!copied) return fail(copied.error());
  print(options.json ? report::to_json(report::CopiedDocument{*copied})
                     : fmt::format("{} {}, {} of them unfinished, and {}.\n", verb,
                                   report::counted(copied->pipelines, "pipeline"), copied->unfinished,
                                   report::counted(copied->log_files, "log file")));
  return ExitCode::all_is_well;
}

struct BackupCommand : Command {
  std::string folder;

  void add_flags(CLI::App& to) override { to.add_option("DIR", folder, "A new folder")->required(); }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    return print_copied(options, "Backed up", store::back_up(*store, folder));
  }
};

struct RestoreCommand : Command {
  std::string folder;
  bool force = false;

  void add_flags(CLI::App& to) override {
    to.add_option("DIR", folder, "The backup")->required();
    to.add_flag("--force", force, "Even if some of its logs are missing");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto state = state_path(options);
    if (!state) return fail(state.error());
    return print_copied(options, "Restored", store::restore(folder, *state, force, platform::now()));
  }
};

struct PruneCommand : Command {
  int files_days = 14;
  int logs_days = 90;
  bool dry_run = false;

  void add_flags(CLI::App& to) override {
    to.add_option("--files-days", files_days, "How long what jobs wrote is kept (default: 14)")
        ->check(CLI::Range(0, 36'500));
    to.add_option("--logs-days", logs_days, "How long logs, dumps and samples are kept (default: 90)")
        ->check(CLI::Range(0, 36'500));
    to.add_flag("--dry-run", dry_run, "Only say what would be removed");
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options, dry_run ? store::Access::read : store::Access::write);
    if (!store) return fail(store.error());
    const Pruned pruned = operations::prune(
        *store, {.files = std::chrono::days(files_days), .logs = std::chrono::days(logs_days), .dry_run = dry_run},
        platform::now());
    for (const std::string& path : pruned.left)
      print_problem({path, 0, "this could not be removed", "check who owns it, and that its file system answers"},
                    Severity::warning);
    print(options.json ? report::to_json(report::PrunedDocument{pruned, dry_run})
                       : report::pruned_text(pruned, dry_run));
    return well_if(pruned.left.empty());
  }
};

}  // namespace

std::vector<CommandEntry> state_commands() {
  return {
      {"backup", std::make_shared<BackupCommand>(), "Copy the database and the logs, even while they are in use",
       "meshci backup /backups/2026-03-01"},
      {"restore", std::make_shared<RestoreCommand>(), "Make a new state directory from a backup",
       "meshci restore /backups/2026-03-01 --state /var/lib/meshci"},
      {"prune", std::make_shared<PruneCommand>(), "Remove the outputs and logs of old pipelines",
       "meshci prune --files-days 7 --dry-run\n\nResults, curves and diagnoses always stay."},
  };
}

}  // namespace meshci::cli
