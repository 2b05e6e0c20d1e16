#include "common/platform/reach.h"

#include <algorithm>
#include <utility>

#include "common/platform/sandbox.h"

namespace meshci::platform {
namespace {

thread_local const ConfinedThread* this_confined_thread = nullptr;

void add_real_paths(const std::vector<std::string>& paths, std::vector<Path>& to) {
  for (const std::string& path : paths) {
    std::error_code error;
    if (Path real = std::filesystem::canonical(path, error); !error) to.push_back(std::move(real));
  }
}

// The length of the innermost of `folders` that holds the path, or 0.
std::size_t nearest_of(const std::vector<Path>& folders, const Path& path) {
  std::size_t longest = 0;
  for (const Path& folder : folders) {
    if (path.native().starts_with(folder.native()) && is_within(path, folder))
      longest = std::max(longest, folder.native().size());
  }
  return longest;
}

}  // namespace

ConfinedThread::ConfinedThread(Confinement confinement, Variables variables)
    : confinement_(std::move(confinement)),
      variables_(std::move(variables)),
      outer_(std::exchange(this_confined_thread, this)) {
  for (const auto& paths : {system_paths(), confinement_.readable, confinement_.writable})
    add_real_paths(paths, shown_);
  add_real_paths(confinement_.hidden_files, hidden_);
  add_real_paths(confinement_.hidden_folders, hidden_);
}

ConfinedThread::~ConfinedThread() { this_confined_thread = outer_; }

bool is_in_reach(const Path& path) {
  const ConfinedThread* thread = this_confined_thread;
  if (thread == nullptr) return true;
  std::error_code error;
  const Path real = std::filesystem::weakly_canonical(path, error);
  return !error && nearest_of(thread->shown_, real) > nearest_of(thread->hidden_, real);
}

bool is_in_reach(const Descriptor& file) {
  return this_confined_thread == nullptr || is_in_reach(Path("/proc/self/fd") / std::to_string(file.get()));
}

InputError out_of_reach(const Path& path) {
  return {path, 0, "this leads out of what a pull request may read",
          "keep it in the repository, or have the operator add its folder to `pull_requests.mounts`"};
}

Command confined(Command command) {
  const ConfinedThread* thread = this_confined_thread;
  if (thread == nullptr) return command;
  command.variables = thread->variables_;
  if (thread->confinement_.isolation == Isolation::none) return command;
  const std::vector<std::string> sandbox =
      sandbox_words(thread->confinement_, command.directory.empty() ? "/" : command.directory);
  command.argv.insert(command.argv.begin(), sandbox.begin(), sandbox.end());
  command.directory = "/";
  return command;
}

}  // namespace meshci::platform
