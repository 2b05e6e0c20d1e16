#pragma once

#include "common/core/confinement.h"
#include "common/platform/process.h"

namespace meshci::platform {

// While this object exists, its thread works for code that is not trusted. A recipe can name any path, and so can a
// symbolic link in its tree, so the thread reads only the files that such code could read itself.
class ConfinedThread {
 public:
  ConfinedThread(Confinement confinement, Variables variables);
  ConfinedThread(const ConfinedThread&) = delete;
  ConfinedThread& operator=(const ConfinedThread&) = delete;
  ~ConfinedThread();

 private:
  friend bool is_in_reach(const Path& path);
  friend Command confined(Command command);

  Confinement confinement_;
  Variables variables_;
  std::vector<Path> shown_;  // These two have no symbolic links.
  std::vector<Path> hidden_;
  const ConfinedThread* outer_;
};

// Whether this thread may read it. One that is not confined may read anything.
bool is_in_reach(const Path& path);
// A link may have changed since its path was checked.
bool is_in_reach(const Descriptor& file);

InputError out_of_reach(const Path& path);

// For a command that runs a project's code. On a confined thread it gets a sandbox, and that thread's variables alone.
Command confined(Command command);

}  // namespace meshci::platform
