#include "cli/serve.h"

#include <sys/resource.h>

#include <csignal>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/lookup.h"
#include "common/core/json.h"
#include "common/platform/lock.h"
#include "common/platform/random.h"
#include "server/api/router.h"
#include "server/service/credential_check.h"
#include "server/service/log.h"
#include "server/service/loop.h"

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

std::string check_json(const service::Config& config, const std::vector<InputError>& faults) {
  Json json = {{"projects", config.projects.size()}};
  if (!config.without_pull_requests.empty()) json["without_pull_requests"] = config.without_pull_requests;
  for (const InputError& fault : faults) json["faults"].push_back(fault.message);
  return to_text(json) + "\n";
}

// It leaves the state directory alone.
Result<ExitCode> check_config(const Options& options, const service::ConfigSource& source, bool is_offline) {
  const store::StateDir scratch{std::filesystem::temp_directory_path() / ("meshci-" + platform::random_key())};
  const auto config = service::load_config(source, scratch);
  const auto faults = config && !is_offline ? service::try_credentials(*config) : std::vector<InputError>();
  platform::remove_tree(scratch.path);
  if (!config) return fail(config.error());
  print_warnings(config->warnings);
  for (const InputError& fault : faults) print_problem(fault, Severity::error);
  const std::vector<std::string>& held = config->without_pull_requests;
  if (options.json) {
    print(check_json(*config, faults));
  } else if (!held.empty()) {
    print(fmt::format("No pull request of {} will run until that is set up.\n", fmt::join(held, " or ")));
  } else if (faults.empty()) {
    print(fmt::format("The configuration is sound, with {}.\n",
                      report::counted(std::ssize(config->projects), "project")));
  }
  return well_if(held.empty() && faults.empty());
}

struct ServeCommand : Command {
  service::ConfigSource given_source;
  bool only_checks = false;
  bool is_offline = false;

  void add_flags(CLI::App& to) override {
    to.add_option("TREE", given_source.trees, "Projects on this machine (default: ., unless there is a --config)");
    to.add_option("--config", given_source.file, "The operator's configuration")->type_name("FILE");
    to.add_option("--listen", given_source.listen, "(default: 127.0.0.1:8080)")->type_name("HOST:PORT");
    to.add_flag("--public", given_source.is_public, "Let anyone read");
    auto* check = to.add_flag("--check", only_checks,
                              "Only read the configuration, try its credentials, and say what is missing");
    to.add_flag("--offline", is_offline, "With --check, call no server")->needs(check);
  }

  Result<ExitCode> run(const Options& options) const override {
    service::ConfigSource source = given_source;
    if (source.file.empty() && source.trees.empty()) source.trees = {"."};
    if (only_checks) return check_config(options, source, is_offline);
    return serve(options, source, [](const std::string& /*address*/) {});
  }
};

}  // namespace

Result<ExitCode> serve(const Options& options, const service::ConfigSource& source,
                       const std::function<void(const std::string&)>& tell) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const platform::SignalQueue signals({SIGINT, SIGTERM, SIGHUP, SIGCHLD});
  const auto path = state_path(options);
  if (!path) return fail(path.error());
  // This is checked first, since opening the store would upgrade it under an older service.
  const InputError is_taken{*path, 0, "another meshci serves this state directory",
                            "stop it, or name another with --state"};
  if (platform::is_locked(store::StateDir{*path}.service_lock())) return fail(is_taken);
  const auto store = open_store(options, store::Access::create);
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

std::vector<CommandEntry> serve_commands() {
  return {
      {"serve", std::make_shared<ServeCommand>(),
       "Run schedules and pull requests, and serve the dashboard and the API",
       "meshci serve examples/toy --listen 127.0.0.1:8080\n\n"
       "SIGTERM stops it and leaves jobs running. SIGHUP reads its files again. It logs JSON lines to standard error."},
  };
}

}  // namespace meshci::cli
