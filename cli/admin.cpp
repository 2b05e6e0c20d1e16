// The commands that look after a service: its tokens, its audit log and its queue.

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "cli/remote.h"
#include "common/platform/clock.h"
#include "common/platform/process.h"
#include "server/report/service_documents.h"
#include "server/report/service_text.h"
#include "server/service/tokens.h"

namespace meshci::cli {
namespace {

void add_to_audit_log(const store::Store& store, const std::string& action, const std::string& detail = "") {
  const std::string user = platform::own_variables()["USER"];
  store.tokens.record(
      {0, platform::now(), user.empty() ? fmt::format("uid {}", ::getuid()) : user, "command line", action, detail});
}

ExitCode print_tokens(const Options& options, const std::vector<Token>& tokens) {
  return print_document(options, report::TokenList{tokens, platform::now()}, report::tokens_text, tokens,
                        platform::now());
}

struct CreateTokenCommand : Command {
  std::string role;
  std::string name;
  std::optional<int> days;

  void add_flags(CLI::App& to) override {
    to.add_option("--role", role, "A viewer reads, an operator also starts and stops work, an admin does all")
        ->required()
        ->check(one_of<Role>());
    to.add_option("--name", name, "For the audit log (default: its role)");
    to.add_option("--days", days, "Until it expires; 0 is never (default: 365)")->check(CLI::Range(0, 36'500));
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options, store::Access::create);
    if (!store) return fail(store.error());
    const auto [token, secret] = service::create_token(*store, name, from_name<Role>(role).value(),
                                                       days.value_or(service::kTokenDays), platform::now());
    add_to_audit_log(*store, "token create", fmt::format("{} (token {}), {}", token.name, token.id, role));
    print(options.json ? report::to_json(report::NewToken{token, secret}) : secret + "\n");
    if (!options.json)
      print_aside(fmt::format("That is token {}. Only its hash is kept, so it cannot be shown again.\n", token.id));
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    const auto made = client.json("POST", "/tokens", {{"role", role}, {"name", given(name)}, {"days", given(days)}});
    if (!made) return fail(made.error());
    print((client.options().json ? to_text(*made, 2) : made->value("token", "")) + "\n");
    return ExitCode::all_is_well;
  }
};

struct ListTokensCommand : Command {
  Result<ExitCode> run(const Options& options) const override {
    return open_store(options).map(
        [&](const store::Store& store) { return print_tokens(options, store.tokens.all()); });
  }

  Result<ExitCode> ask(Client& client) const override { return client.print_answer("GET", "/tokens"); }
};

struct RevokeTokenCommand : Command {
  std::int64_t id = 0;

  void add_flags(CLI::App& to) override { to.add_option("ID", id, "Its number")->required(); }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options, store::Access::write);
    if (!store) return fail(store.error());
    const auto token = store->tokens.revoke(id, platform::now());
    if (!token)
      return fail({.message = fmt::format("there is no token {}", id), .fix = "`meshci token list` shows them"});
    add_to_audit_log(*store, "token revoke", fmt::format("{} (token {})", token->name, token->id));
    return print_tokens(options, {*token});
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("DELETE", "/tokens/" + std::to_string(id));
  }
};

struct AuditCommand : Command {
  int limit = 20;

  void add_flags(CLI::App& to) override { add_limit(to, limit); }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options);
    if (!store) return fail(store.error());
    const auto entries = store->tokens.audit(INT64_MAX, limit);
    return print_document(options, report::AuditList{entries}, report::audit_text, entries);
  }

  Result<ExitCode> ask(Client& client) const override {
    return client.print_answer("GET", "/audit", {{"limit", std::min(limit, kLargestPage)}});
  }
};

struct QueueCommand : Command {
  std::string what;

  void add_flags(CLI::App& to) override {
    to.add_option("WHAT", what)->required()->check(CLI::IsMember({"pause", "resume", "status"}));
  }

  Result<ExitCode> run(const Options& options) const override {
    const auto store = open_store(options, what == "status" ? store::Access::read : store::Access::create);
    if (!store) return fail(store.error());
    if (what != "status") {
      store->service.set_paused(what == "pause");
      add_to_audit_log(*store, "queue " + what);
    }
    const bool is_paused = store->service.is_paused();
    const int running = store->listings.running_job_counts()[JobStatus::running];
    print(options.json ? report::to_json(report::QueueDocument{is_paused, running})
                       : report::queue_text(is_paused, running));
    return ExitCode::all_is_well;
  }

  Result<ExitCode> ask(Client& client) const override {
    return what == "status" ? client.print_answer("GET", "/queue")
                            : client.print_answer("PUT", "/queue", {{"paused", what == "pause"}});
  }
};

}  // namespace

std::vector<CommandEntry> admin_commands() {
  return {
      {"token", nullptr, "Let someone call the service"},
      {"token create", std::make_shared<CreateTokenCommand>(), "Print a new token",
       "meshci token create --role operator --name gitlab"},
      {"token list", std::make_shared<ListTokensCommand>(), "List them", "meshci token list"},
      {"token revoke", std::make_shared<RevokeTokenCommand>(), "End one", "meshci token revoke 3"},
      {"audit", std::make_shared<AuditCommand>(), "List who changed what through the service",
       "meshci audit --limit 50"},
      {"queue", std::make_shared<QueueCommand>(), "Keep the service from starting jobs, or let it again",
       "meshci queue pause"},
  };
}

}  // namespace meshci::cli
