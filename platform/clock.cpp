#include "platform/clock.h"

namespace meshci::platform {

Time now() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

}  // namespace meshci::platform
