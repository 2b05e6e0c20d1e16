#include <csignal>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/demo/story.h"
#include "cli/lookup.h"
#include "cli/serve.h"
#include "common/platform/clock.h"
#include "common/platform/random.h"
#include "common/platform/signals.h"
#include "server/api/http.h"
#include "server/report/service_documents.h"
#include "server/report/service_text.h"
#include "server/service/tokens.h"

namespace meshci::cli {
namespace {

constexpr int kTokenDays = 30;

// Removes its folder, if it has one.
struct Scratch {
  platform::Path path;

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (!path.empty()) platform::remove_tree(path);
  }
};

Result<platform::Path> new_state(const Options& options, Scratch& scratch) {
  if (options.state.empty())
    return scratch.path = std::filesystem::temp_directory_path() / ("meshci-demo-" + platform::random_key());
  platform::Path state = std::filesystem::absolute(options.state);
  if (exists(state) && (!is_directory(state) || !is_empty(state))) {
    return fail({state, 0, "the demo needs a new or empty folder",
                 fmt::format("name another; to see an earlier demo, run `{}`",
                             invocation_of(options).command({"serve", state / "toy", "--public"}))});
  }
  return state;
}

struct DemoCommand : Command {
  std::string listen;
  bool only_fills = false;

  void add_flags(CLI::App& to) override {
    to.add_option("--listen", listen, "(default: 127.0.0.1:8080)")->type_name("HOST:PORT");
    to.add_flag("--no-serve", only_fills, "Only fill the folder that --state names");
  }

  Result<ExitCode> run(const Options& options) const override {
    if (options.state.empty() && only_fills)
      return fail(
          {.message = "with --no-serve there would be nothing left to see", .fix = "name a folder with --state"});
    Scratch scratch;
    const auto state = new_state(options, scratch);
    if (!state) return fail(state.error());
    Options serving = options;
    serving.state = *state;
    const platform::Path tree = *state / "toy";
    // A port that is taken should be reported now, and not after a minute's work.
    if (!only_fills) api::HttpServer::check_free(listen.empty() ? service::Config().listen : listen);
    const auto store = open_store(serving, store::Access::create);
    if (!store) return fail(store.error());

    const platform::SignalQueue signals({SIGINT, SIGTERM});
    const auto goes_on = [&](int night, int nights) {
      if (!signals.take().empty()) return false;
      print_aside(fmt::format("Running night {} of {}\n", night, nights));
      return true;
    };
    if (!demo::play(platform::program_dir() / "meshci", tree, *state, goes_on)) return ExitCode::something_is_wrong;

    const std::string token = service::create_token(*store, "demo", Role::operates, kTokenDays, platform::now()).second;
    const auto announce = [&](const std::string& url) {
      print(options.json ? report::to_json(report::DemoDocument{url, token, *state, tree})
                         : report::demo_text(url, token, invocation_of(serving), tree));
    };
    if (!only_fills)
      return serve(serving, {.trees = {tree}, .listen = listen, .is_public = true},
                   [&](const std::string& address) { announce("http://" + address + "/"); });
    announce("");
    return ExitCode::all_is_well;
  }
};

}  // namespace

std::vector<CommandEntry> demo_commands() {
  return {
      {"demo", std::make_shared<DemoCommand>(),
       "Run two weeks of the example project, with planted faults, and serve them",
       "meshci demo\n\nIt needs git and python3. All is removed at the end, unless --state names a new folder."},
  };
}

}  // namespace meshci::cli
