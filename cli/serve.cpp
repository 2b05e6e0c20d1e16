// The service, and the commands that look after it on its own machine.

#include "cli/serve.h"

#include <sys/resource.h>

#include <csignal>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/platform/clock.h"
#include "common/platform/lock.h"
#include "common/platform/process.h"
#include "common/platform/random.h"
#include "server/api/router.h"
#include "server/report/service_text.h"
#include "server/service/log.h"
#include "server/service/loop.h"
#include "server/service/tokens.h"
#include "store/sql/backup.h"

namespace meshci::cli {
namespace {

using service::Level;

// The usual soft limit of 1,024 would be reached by connections alone.
void allow_descriptors(int connections) {
  constexpr rlim_t kBesides = 2048;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(limit.rlim_max, std::max(limit.rlim_cur, connections + kBesides));
  ::setrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur < connections + kBesides)
    service::log(Level::warning, "few_descriptors", {{"limit", static_cast<std::int64_t>(limit.rlim_cur)}});
}

void record(const store::Store& store, const std::string& action, const std::string& detail = "") {
  const std::string user = platform::own_variables()["USER"];
  store.tokens.record(
      {0, platform::now(), user.empty() ? fmt::format("uid {}", ::getuid()) : user, "command line", action, detail});
}

ExitCode print_tokens(const Arguments& arguments, const std::vector<Token>& tokens) {
  print(arguments.json ? report::tokens_json(tokens, platform::now())
                       : report::tokens_text(tokens, platform::now(), style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

ExitCode print_copied(const Arguments& arguments, const char* verb, const store::Copied& copied) {
  print(arguments.json ? fmt::format("{{\"pipelines\": {}, \"unfinished\": {}, \"log_files\": {}}}\n", copied.pipelines,
                                     copied.unfinished, copied.log_files)
                       : fmt::format("{} {}, {} of them unfinished, and {}.\n", verb,
                                     report::counted(copied.pipelines, "pipeline"), copied.unfinished,
                                     report::counted(copied.log_files, "log file")));
  return ExitCode::all_is_well;
}

// It leaves the state directory alone.
Result<ExitCode> check(const Arguments& arguments, const service::ConfigSource& source) {
  const store::StateDir scratch{std::filesystem::temp_directory_path() / ("meshci-" + platform::random_key())};
  const auto config = service::load_config(source, scratch);
  platform::remove_tree(scratch.path);
  if (!config) return fail(config.error());
  for (const InputError& warning : config->warnings) print_problem(warning, Severity::warning);
  const std::vector<std::string>& held = config->without_pull_requests;
  if (arguments.json) {
    print(fmt::format(
        "{{\"projects\": {}{}}}\n", config->projects.size(),
        held.empty() ? "" : fmt::format(R"(, "without_pull_requests": ["{}"])", fmt::join(held, R"(", ")"))));
  } else if (held.empty()) {
    print(fmt::format("The configuration is sound, with {}.\n",
                      report::counted(std::ssize(config->projects), "project")));
  } else {
    print(fmt::format("No pull request of {} will run until that is set up.\n", fmt::join(held, " or ")));
  }
  return held.empty() ? ExitCode::all_is_well : ExitCode::something_is_wrong;
}

}  // namespace

Result<ExitCode> serve(const Arguments& arguments) {
  return serve_and_tell(arguments, [](const std::string& /*address*/) {});
}

Result<ExitCode> serve_and_tell(const Arguments& arguments, const std::function<void(const std::string&)>& tell) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const platform::SignalQueue signals({SIGINT, SIGTERM, SIGHUP, SIGCHLD});
  service::ConfigSource source = arguments.serve;
  if (source.file.empty() && source.trees.empty()) source.trees = {"."};
  if (arguments.dry_run) return check(arguments, source);
  const auto path = state_path(arguments);
  if (!path) return fail(path.error());
  // Before the store is opened, which would upgrade it under a service that is older.
  const InputError is_taken{*path, 0, "another meshci serves this state directory",
                            "stop it, or name another with --state"};
  if (platform::is_locked(store::StateDir{*path}.service_lock())) return fail(is_taken);
  const auto store = open_store(arguments, store::Access::create);
  if (!store) return fail(store.error());
  const auto lock = platform::try_lock(store->state().service_lock());
  if (!lock) return fail(is_taken);
  auto config = service::load_config(source, store->state());
  if (!config) return fail(config.error());
  service::log_warnings(*config);
  allow_descriptors(config->limits.connections);

  service::Hub hub(store->state(), std::move(*config));
  api::Router router(hub);
  const auto server = api::HttpServer::listen(hub.config()->listen, router);
  router.traffic.server = server.get();
  service::log(Level::info, "listening", {{"address", server->address()}, {"state", hub.state().path.string()}});
  if (!server->is_loopback())
    service::log(Level::warning, "not_on_loopback",
                 {{"fix", "tokens travel in the clear unless a TLS proxy is in front"}});
  if (store->tokens.all().empty())
    service::log(Level::warning, "no_token", {{"fix", "meshci token create --role admin"}});
  tell(server->address());
  service::run_loop(hub, source, signals, [&] { server->nudge(); });
  return ExitCode::all_is_well;
}

Result<ExitCode> create_token(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::create);
  if (!store) return fail(store.error());
  const auto [token, secret] = service::create_token(*store, arguments.name, from_name<Role>(arguments.role).value(),
                                                     arguments.days.value_or(service::kTokenDays), platform::now());
  record(*store, "token create", fmt::format("{} (token {}), {}", token.name, token.id, arguments.role));
  print(arguments.json ? report::new_token_json(token, secret) : secret + "\n");
  if (!arguments.json)
    print_aside(fmt::format("That is token {}. Only its hash is kept, so it cannot be shown again.\n", token.id));
  return ExitCode::all_is_well;
}

Result<ExitCode> list_tokens(const Arguments& arguments) {
  return open_store(arguments, store::Access::read).map([&](const store::Store& store) {
    return print_tokens(arguments, store.tokens.all());
  });
}

Result<ExitCode> revoke_token(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::write);
  if (!store) return fail(store.error());
  const auto token = store->tokens.revoke(arguments.token_id, platform::now());
  if (!token)
    return fail(
        {.message = fmt::format("there is no token {}", arguments.token_id), .fix = "`meshci token list` shows them"});
  record(*store, "token revoke", fmt::format("{} (token {})", token->name, token->id));
  return print_tokens(arguments, {*token});
}

Result<ExitCode> audit(const Arguments& arguments) {
  const auto store = open_store(arguments, store::Access::read);
  if (!store) return fail(store.error());
  const auto entries = store->tokens.audit(INT64_MAX, arguments.limit);
  print(arguments.json ? report::audit_json(entries) : report::audit_text(entries, style_for(STDOUT_FILENO)));
  return ExitCode::all_is_well;
}

Result<ExitCode> queue(const Arguments& arguments) {
  const bool is_change = arguments.name != "status";
  const auto store = open_store(arguments, is_change ? store::Access::create : store::Access::read);
  if (!store) return fail(store.error());
  const store::Duties& duties = store->duties;
  if (is_change) {
    duties.set_paused(arguments.name == "pause");
    record(*store, "queue " + arguments.name);
  }
  const int running = store->listings.jobs_in_hand()[JobStatus::running];
  print(arguments.json ? report::queue_json(duties.is_paused(), running)
                       : report::queue_text(duties.is_paused(), running));
  return ExitCode::all_is_well;
}

Result<ExitCode> backup(const Arguments& arguments) {
  return open_store(arguments, store::Access::read)
      .and_then([&](const store::Store& store) { return store::back_up(store, arguments.files.at(0)); })
      .map([&](const store::Copied& copied) { return print_copied(arguments, "Backed up", copied); });
}

Result<ExitCode> restore(const Arguments& arguments) {
  return state_path(arguments)
      .and_then([&](const platform::Path& state) {
        return store::restore(arguments.files.at(0), state, arguments.force, platform::now());
      })
      .map([&](const store::Copied& copied) { return print_copied(arguments, "Restored", copied); });
}

}  // namespace meshci::cli
