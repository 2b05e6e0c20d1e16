#include "common/platform/clock.h"

#include "common/platform/files.h"
#include "common/platform/random.h"

namespace meshci::platform {

Time now() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

Moment moment() {
  // Where the kernel does not name its boot, readings hold for this process alone.
  static const std::string boot = read_input("/proc/sys/kernel/random/boot_id", 100).value_or(random_key());
  const auto uptime = std::chrono::steady_clock::now().time_since_epoch();
  return {now(), {boot, std::chrono::floor<std::chrono::microseconds>(uptime)}};
}

}  // namespace meshci::platform
