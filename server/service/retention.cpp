#include <sys/statvfs.h>

#include "server/operations/prune.h"
#include "server/service/log.h"
#include "server/service/loop.h"

namespace meshci::service {
namespace {

constexpr std::chrono::days kMemory{30};  // How long events and the ids of deliveries are kept.

}  // namespace

void sweep(const Hub& hub, const store::Store& store, Time now) {
  const auto config = hub.config();
  operations::PruneRequest request{.files = std::chrono::days(config->files_days),
                                   .only_served_files = true,
                                   .should_stop = [&] { return hub.is_stopping.load(); }};
  if (config->logs_days) request.logs = std::chrono::days(*config->logs_days);
  const Pruned pruned = operations::prune(store, request, now);
  for (const std::int64_t id : pruned.files) log(Level::info, "files_removed", {{"pipeline", id}});
  for (const std::int64_t id : pruned.logs) log(Level::info, "logs_removed", {{"pipeline", id}});
  for (const std::string& path : pruned.left) log(Level::warning, "not_removed", {{"path", path}});
  store.service.forget_feed_before(now - kMemory);
  store.outbox.forget_before(now - kMemory);
  for (const char* prefix : {"delivery ", "outage of ", "given up "}) {
    for (const Task& mark : store.outbox.marks(prefix)) {
      if (mark.created_at < now - kMemory) store.outbox.unmark(mark.key);
    }
  }
}

double free_gib(const platform::Path& path) {
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0) return 0;
  return static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize) / (1 << 30);
}

}  // namespace meshci::service
