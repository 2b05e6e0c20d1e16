#include "server/operations/quarantine.h"

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "server/report/history_documents.h"
#include "server/report/history_text.h"
#include "server/report/incident_text.h"

namespace meshci::cli {
namespace {

ExitCode print_quarantines(const Options& options, const std::vector<Quarantine>& quarantines) {
  return print_document(options, report::QuarantineList{quarantines, platform::now()}, report::quarantines_text,
                        quarantines, platform::now());
}

struct AddQuarantineCommand : JobCommand {
  operations::QuarantineRequest asked;
  std::vector<std::string> also;

  void add_flags(CLI::App& to) override {
    JobCommand::add_flags(to);
    to.add_option("--also", also, "Other jobs that fail in the same way, or '*' for all")
        ->type_name("PATTERN")
        ->allow_extra_args(false);
    to.add_option("--reason", asked.reason, "Why it is put up with")->required()->check(not_blank);
    to.add_option("--link", asked.link, "Where its fix is tracked (default: its incident's issue)")->check(not_blank);
    to.add_option("--owner", asked.owner, "Who answers for it (default: the recipe's owner)")->type_name("NAME");
    auto* days = to.add_option("--days", asked.days, "Until it expires (default: 14)")->check(CLI::Range(1, 3650));
    to.add_option("--until", asked.until, "Its last day")->type_name("YYYY-MM-DD")->excludes(days);
    to.add_option("--every", asked.every, "Try the job in one run of this many (default: 1)")
        ->check(CLI::Range(1, 1000));
    to.add_flag("--replace", asked.replace, "Even if a job has one with another reason, link or owner");
  }

  Result<ExitCode> run(const Options& options) const override {
    auto found = find_job(options, *this, store::Access::write);
    if (!found) return fail(found.error());
    const auto done =
        operations::quarantine_job(found->store, found->pipeline, found->job, also, asked, platform::now());
    if (!done) return fail(done.error());
    print_quarantines(options, done->added);
    if (!options.json) print(report::uncovered_text(done->uncovered, style_for(STDOUT_FILENO)));
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("POST", job_path() + "/quarantine",
                               {{"reason", asked.reason},
                                {"link", given(asked.link)},
                                {"owner", given(asked.owner)},
                                {"days", given(asked.days)},
                                {"until", given(asked.until)},
                                {"every", asked.every},
                                {"also", also},
                                {"replace", asked.replace}});
  }
};

struct ListQuarantinesCommand : Command {
  bool all = false;

  void add_flags(CLI::App& to) override { to.add_flag("--all", all, "Also those that have ended"); }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    std::vector<Quarantine> listed = store->quarantines.all();
    if (!all) std::erase_if(listed, [](const Quarantine& one) { return !one.holds_at(platform::now()); });
    if (listed.empty()) print_aside("No job is in quarantine.\n");
    return print_quarantines(options, listed);
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", "/quarantines", {{"all", all}, {"limit", kLargestPage}});
  }
};

struct LiftQuarantineCommand : Command {
  std::int64_t id = 0;

  void add_flags(CLI::App& to) override { to.add_option("ID", id, "Its number")->required(); }

  Result<ExitCode> run(const Options& options) const override {
    auto store = open_store(options, store::Access::write);
    if (!store) return fail(store.error());
    const auto lifted = operations::lift_quarantine(*store, id, platform::now());
    if (!lifted) return fail(lifted.error());
    return print_quarantines(options, {*lifted});
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("DELETE", "/quarantines/" + std::to_string(id));
  }
};

}  // namespace

std::vector<CommandEntry> quarantine_commands() {
  return {
      {"quarantine", nullptr, "Keep one known failure of a job from turning pipelines red"},
      {"quarantine add", std::make_shared<AddQuarantineCommand>(), "Cover the way in which a job failed in a pipeline",
       "meshci quarantine add last moe_ep8 --reason 'DeepEP hangs' --link https://example.com/issues/12"},
      {"quarantine list", std::make_shared<ListQuarantinesCommand>(), "List them", "meshci quarantine list --all"},
      {"quarantine lift", std::make_shared<LiftQuarantineCommand>(), "End one", "meshci quarantine lift 3"},
  };
}

}  // namespace meshci::cli
