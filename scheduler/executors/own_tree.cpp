#include "scheduler/executors/own_tree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"
#include "common/platform/process.h"
#include "common/platform/random.h"

namespace meshci::executors {
namespace {

// Hard links would let one job's edit reach all the others. Times are kept, since they show what a job has changed.
// Modes are only copied: to preserve them is to set ACLs too, which some network file systems refuse.
constexpr const char* kCopyOptions[] = {"-RPT", "--preserve=timestamps", "--reflink=auto", "--"};

}  // namespace

std::string copying_lines(const Order& order) {
  return fmt::format(R"sh([ -d {1} ] || {{
  command -p cp {2} {0} {1}.$$ && command -p mv -T -- {1}.$$ {1}
}} || [ -d {1} ] || exit 1
)sh",
                     shell_word(order.snapshot), shell_word(order.checkout), fmt::join(kCopyOptions, " "));
}

void make_own_tree(const Order& order) {
  if (exists(order.checkout)) return;
  // The cp of a driver that was killed may still be writing to its own draft.
  const std::string draft = fmt::format("{}.{}", order.checkout.string(), platform::random_key());
  platform::Command copy{.argv = {"/bin/cp"}, .variables = Variables()};
  copy.argv.insert(copy.argv.end(), std::begin(kCopyOptions), std::end(kCopyOptions));
  copy.argv.insert(copy.argv.end(), {order.snapshot, draft});
  const platform::Captured done = platform::capture(std::move(copy), std::chrono::hours(1));
  if (!done.ok()) throw EnvironmentError("cannot copy the tree: " + done.errors.substr(0, done.errors.find('\n')));
  std::filesystem::rename(draft, order.checkout);
}

}  // namespace meshci::executors
