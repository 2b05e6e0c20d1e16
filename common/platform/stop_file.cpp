#include "common/platform/stop_file.h"

#include "common/platform/files.h"

namespace meshci::platform {

std::optional<StopReason> read_stop(const AttemptDir& dir) {
  if (!revalidate_folder(dir.path)) return StopReason::peer_failed;
  return from_name<StopReason>(read_input(dir.stop(), 256).value_or(""));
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
