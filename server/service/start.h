#pragma once

// The one way in which the service starts a pipeline.

#include "server/service/hub.h"
#include "store/sql/state_dir.h"

namespace meshci::service {

struct Commit {
  std::optional<std::string> hash;  // Empty for a tree that git does not track.
  std::string branch;
};

// Returns the project's own branch, which is empty outside git.
std::string own_branch(const ServedProject& project);

// An empty revision means the project's own branch. Nothing is fetched.
Result<Commit> commit_of(const ServedProject& project, const std::string& revision);

// Fetches into the project's mirror, if it has one. Throws a FetchError if the remote fails or does not answer.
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
