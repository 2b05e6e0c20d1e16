#include "scheduler/executors/own_tree.h"

#include <fmt/core.h>

#include "common/core/shell.h"
#include "common/platform/process.h"

namespace meshci::executors {

// It is the shell's work because a batch job needs the tree for its set-up lines, before any container or agent.
// Hard links would let one job's edit reach all the others. Times are kept, since they show what a job has changed.
// Modes are only copied: to preserve them is to set ACLs too, which some network file systems refuse.
std::string copying_lines(const Order& order) {
  return fmt::format(R"sh([ -d {1} ] || {{
  command -p cp -RPT --preserve=timestamps --reflink=auto -- {0} {1}.$$ && command -p mv -T -- {1}.$$ {1}
}} || [ -d {1} ] || exit 1
)sh",
                     shell_word(order.snapshot), shell_word(order.checkout));
}

void make_own_tree(const Order& order) {
  const platform::Captured done = platform::capture(
      {.argv = {"/bin/sh", "-c", copying_lines(order)}, .variables = Variables()}, std::chrono::hours(1));
  if (!done.ok()) throw EnvironmentError("cannot copy the tree: " + done.errors.substr(0, done.errors.find('\n')));
}

}  // namespace meshci::executors
