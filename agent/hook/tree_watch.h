#pragma once

#include <sys/inotify.h>

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "agent/hook/tree_listing.h"
#include "common/platform/files.h"

namespace meshci::agent {

struct Openings {
  std::map<std::string, int> counts;  // Of files and folders. Two that overlap in time may count as one.
  bool overflowed = false;            // Some were missed.
};

// Counts, with inotify, how often this machine opens each file and folder of a tree. Nothing but the job uses an
// attempt's tree, so this sees what the hook cannot: shell scripts, compilers, native libraries, and a Python that has
// lost the hook. It takes no privilege, and the job cannot notice it.
class TreeWatch {
 public:
  // Throws if the kernel's limits on inotify leave no room.
  TreeWatch(const platform::Path& tree, TreeListing listing);

  const TreeListing& listing() const { return listing_; }

  // Keeps the kernel's queue empty until the stop, and then returns all that it has seen.
  Openings watch(const std::stop_token& stop);

  // For another thread. Returns early if a Python file or a folder has been opened since the last call.
  void await_import(std::chrono::milliseconds limit, const std::stop_token& stop);

 private:
  bool read_events();
  void count(const inotify_event& event, const std::string& name);

  TreeListing listing_;
  platform::Descriptor inotify_;
  std::map<int, std::string> folders_;  // By watch.
  Openings openings_;
  std::mutex mutex_;
  std::condition_variable_any imported_;
  bool has_imported_ = false;
};

}  // namespace meshci::agent
