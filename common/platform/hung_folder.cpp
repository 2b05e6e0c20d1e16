#include "common/platform/hung_folder.h"

#include <sys/vfs.h>

#include <cerrno>
#include <future>
#include <map>
#include <mutex>
#include <thread>

namespace meshci::platform {
namespace {

struct Ping {
  std::shared_future<void> answer;
  std::chrono::steady_clock::time_point sent_at;
};

Ping current_ping(const Path& folder) {
  static std::mutex mutex;
  static std::map<Path, Ping> pings;
  const std::lock_guard lock(mutex);
  Ping& ping = pings[folder];
  if (ping.answer.valid() && ping.answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return ping;
  std::packaged_task<void()> call([folder] { ping_folder(folder); });
  ping = {call.get_future(), std::chrono::steady_clock::now()};
  std::thread(std::move(call)).detach();
  return ping;
}

}  // namespace

void ping_folder(const Path& folder) {
  struct statfs about{};
  if (::statfs(folder.c_str(), &about) != 0 && errno == ENOENT && folder.has_relative_path())
    ping_folder(folder.parent_path());
}

bool folder_answers(const Path& folder, std::chrono::seconds patience) {
  const Ping ping = current_ping(folder);
  return ping.answer.wait_until(ping.sent_at + patience) == std::future_status::ready;
}

void require_answer(const Path& folder, std::chrono::seconds patience) {
  if (!folder_answers(folder, patience))
    throw EnvironmentError(folder.string() + " does not answer: its file system seems to hang");
}

}  // namespace meshci::platform
