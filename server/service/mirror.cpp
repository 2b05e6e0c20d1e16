#include <fcntl.h>
#include <sys/file.h>

#include <re2/re2.h>

#include "common/logs/text.h"
#include "common/platform/process.h"
#include "server/service/start.h"

namespace meshci::service {
namespace {

void run_git(const platform::Path& mirror, const std::vector<std::string>& arguments) {
  platform::Command command{.argv = {"git", "--git-dir", mirror}, .variables = platform::own_variables()};
  for (const char* setting : {"protocol.ext.allow=never", "http.lowSpeedLimit=1000", "http.lowSpeedTime=60"})
    command.argv.insert(command.argv.end(), {"-c", setting});
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  (*command.variables)["GIT_TERMINAL_PROMPT"] = "0";
  platform::Captured done = platform::capture(std::move(command), std::chrono::minutes(30));
  if (done.ok()) return;
  RE2::GlobalReplace(&done.errors, R"(://[^/\s]*@)", "://");  // A URL may hold a token.
  throw EnvironmentError("git " + arguments.front() +
                         " failed: " + logs::shortened(logs::shown_text(done.errors), 500));
}

}  // namespace

platform::Path make_mirror(const store::StateDir& state, const std::string& project) {
  platform::Path mirror = state.mirror(project);
  if (!std::filesystem::exists(mirror / "objects")) {
    std::filesystem::create_directories(mirror);
    run_git(mirror, {"init", "--bare", "--quiet"});
  }
  return mirror;
}

void fetch(const platform::Path& mirror, const std::string& url, const std::string& extra_ref) {
  // Two fetches at once would fail on each other's refs.
  const platform::Descriptor turn = platform::open_file(mirror / "meshci.lock", O_RDONLY | O_CREAT);
  if (::flock(turn.get(), LOCK_EX) != 0) platform::throw_errno("lock " + mirror.string());
  std::vector<std::string> arguments = {"fetch",
                                        "--quiet",
                                        "--prune",
                                        "--no-recurse-submodules",
                                        "--",
                                        url,
                                        "+refs/heads/*:refs/heads/*",
                                        "+refs/tags/*:refs/tags/*"};
  if (!extra_ref.empty()) arguments.push_back(extra_ref);
  run_git(mirror, arguments);
}

}  // namespace meshci::service
