#include "common/platform/stop_file.h"

#include <cerrno>

#include "common/platform/files.h"

namespace meshci::platform {

std::optional<StopReason> read_stop(const AttemptDir& dir) {
  const auto text = read_input(dir.stop(), 256);
  if (!text && ::access(dir.path.c_str(), F_OK) != 0 && errno == ENOENT) return StopReason::peer_failed;
  return from_name<StopReason>(text.value_or(""));
}

void order_stop(const AttemptDir& dir, StopReason reason) {
  const auto standing = read_stop(dir);
  if (standing && (standing != StopReason::peer_failed || standing == reason)) return;
  try {
    replace_file(dir.stop(), name_of(reason));
  } catch (const EnvironmentError&) {  // NOLINT(bugprone-empty-catch): see the header.
  }
}

}  // namespace meshci::platform
