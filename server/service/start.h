#pragma once

// The one way in which the service starts a pipeline.

#include "server/service/hub.h"

namespace meshci::service {

struct Commit {
  std::optional<std::string> hash;  // Empty for a tree that git does not track.
  std::string branch;
};

// Empty if it has none, as outside git.
std::string own_branch(const ServedProject& project);

// With no revision, the project's own branch. It fetches nothing.
Result<Commit> commit_of(const ServedProject& project, const std::string& revision);

// For a project that has a mirror.
void refresh(const ServedProject& project, const std::string& extra_ref = "");

// Thrown where work is refused until there is room.
class DiskFull : public EnvironmentError {
 public:
  DiskFull() : EnvironmentError("the disk is full, so no new work is taken until there is room") {}
};

struct Started {
  std::int64_t id = 0;
  bool is_new = false;  // Or else the trigger's key had been used.
};

// `request` is the project's own, with the caller's choices added.
Result<Started> start(Hub& hub, store::Store& store, operations::Request request, const Commit& commit, Purpose purpose,
                      const Trigger& trigger);

}  // namespace meshci::service
