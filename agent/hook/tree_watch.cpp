#include "agent/hook/tree_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "agent/system/background.h"

namespace meshci::agent {
namespace {

// The kernel merges equal events that follow each other, so closings are asked for to part the openings. A file that is
// moved away may be read under its new name.
constexpr std::uint32_t kWatchedEvents = IN_OPEN | IN_CLOSE_NOWRITE | IN_MOVED_FROM | IN_DONT_FOLLOW | IN_ONLYDIR;
// The kernel queues 16,384 events, which this many reads take.
constexpr int kReadsOfAFullQueue = 100;

}  // namespace

TreeWatch::TreeWatch(const platform::Path& tree, TreeListing listing)
    : listing_(std::move(listing)), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!inotify_) platform::throw_errno("watch the tree (see fs.inotify.max_user_instances)");
  for (const std::string& folder : listing_.folders) {
    const int watch = ::inotify_add_watch(inotify_.get(), (tree / folder).c_str(), kWatchedEvents);
    // Another node's ranks may have removed the folder by now.
    if (watch < 0 && errno != ENOENT) platform::throw_errno("watch the tree (see fs.inotify.max_user_watches)");
    if (watch >= 0) folders_[watch] = folder;
  }
}

Openings TreeWatch::watch(const std::stop_token& stop) {
  const platform::Descriptor alarm(::eventfd(0, EFD_CLOEXEC));
  if (!alarm) platform::throw_errno("watch the tree");
  const std::stop_callback wake(stop, [&] { ::eventfd_write(alarm.get(), 1); });
  for (bool is_last = false; !is_last;) {
    std::array<pollfd, 2> wanted = {{{.fd = inotify_.get(), .events = POLLIN}, {.fd = alarm.get(), .events = POLLIN}}};
    ::poll(wanted.data(), wanted.size(), -1);
    is_last = stop.stop_requested();
    for (int reads = 0; reads < kReadsOfAFullQueue && read_events();) ++reads;
    pause_for(std::chrono::milliseconds(1), stop);  // A job that opens many files then wakes this once for many.
  }
  return std::move(openings_);
}

void TreeWatch::await_import(std::chrono::milliseconds limit, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  imported_.wait_for(lock, stop, limit, [&] { return has_imported_; });
  has_imported_ = false;
}

bool TreeWatch::read_events() {
  std::array<char, 65536> buffer;
  const ssize_t got = ::read(inotify_.get(), buffer.data(), buffer.size());
  for (ssize_t at = 0; at < got;) {
    inotify_event event;
    std::memcpy(&event, &buffer[at], sizeof event);
    count(event, event.len == 0 ? "" : &buffer[at + sizeof event]);
    at += static_cast<ssize_t>(sizeof event + event.len);
  }
  return got > 0;
}

void TreeWatch::count(const inotify_event& event, const std::string& name) {
  if ((event.mask & IN_Q_OVERFLOW) != 0) openings_.overflowed = true;
  const auto folder = folders_.find(event.wd);
  if ((event.mask & (IN_OPEN | IN_MOVED_FROM)) == 0 || folder == folders_.end()) return;
  // A folder's opening is told to its parent too, under a name that is no file's.
  const std::string path = name.empty() ? folder->second : name_in(folder->second, name);
  if (!name.empty() && !listing_.files.contains(path)) return;
  ++openings_.counts[path];
  if (!name.empty() && !name.ends_with(".py") && !name.ends_with(".pyc")) return;
  const std::lock_guard lock(mutex_);
  has_imported_ = true;
  imported_.notify_one();
}

}  // namespace meshci::agent
