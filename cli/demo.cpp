#include <csignal>

#include <fmt/core.h>

#include "cli/console.h"
#include "cli/demo/play.h"
#include "cli/lookup.h"
#include "cli/serve.h"
#include "common/platform/clock.h"
#include "common/platform/random.h"
#include "common/platform/signals.h"
#include "server/api/http.h"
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

Result<platform::Path> new_state(const Arguments& arguments, Scratch& scratch) {
  if (arguments.state.empty() && arguments.dry_run)
    return fail({.message = "with --no-serve there would be nothing left to see", .fix = "name a folder with --state"});
  if (arguments.state.empty())
    return scratch.path = std::filesystem::temp_directory_path() / ("meshci-demo-" + platform::random_key());
  platform::Path state = std::filesystem::absolute(arguments.state);
  if (exists(state) && (!is_directory(state) || !is_empty(state))) {
    return fail({state, 0, "the demo needs a new or empty folder",
                 fmt::format("name another; to see an earlier demo, run `{}`",
                             invocation_of(arguments).command({"serve", state / "toy", "--public"}))});
  }
  return state;
}

}  // namespace

Result<ExitCode> demo(const Arguments& arguments) {
  Scratch scratch;
  const auto state = new_state(arguments, scratch);
  if (!state) return fail(state.error());
  Arguments serving = arguments;
  serving.state = *state;
  serving.dry_run = false;
  serving.serve.trees = {*state / "toy"};
  serving.serve.is_public = true;
  // Now, and not after a minute's work.
  if (!arguments.dry_run)
    api::HttpServer::check_free(arguments.serve.listen.empty() ? service::Config().listen : arguments.serve.listen);
  const auto store = open_store(serving, store::Access::create);
  if (!store) return fail(store.error());

  const platform::SignalQueue signals({SIGINT, SIGTERM});
  const auto goes_on = [&](int night, int nights) {
    if (!signals.take().empty()) return false;
    print_aside(fmt::format("Running night {} of {}\n", night, nights));
    return true;
  };
  if (!demo::play(platform::program_dir() / "meshci", serving.serve.trees[0], *state, goes_on))
    return ExitCode::something_is_wrong;

  const std::string token = service::create_token(*store, "demo", Role::operates, kTokenDays, platform::now()).second;
  const auto announce = [&](const std::string& url) {
    print(arguments.json ? report::demo_json(url, token, *state, serving.serve.trees[0])
                         : report::demo_text(url, token, invocation_of(serving), serving.serve.trees[0]));
  };
  if (!arguments.dry_run)
    return serve_and_tell(serving, [&](const std::string& address) { announce("http://" + address + "/"); });
  announce("");
  return ExitCode::all_is_well;
}

}  // namespace meshci::cli
