#pragma once

#include <string>

#include "common/core/history.h"
#include "store/sql/store.h"

namespace meshci::operations {

struct AcceptRequest {
  std::vector<std::string> jobs;  // Their names.
  std::string who;                // Empty for git's user in the pipeline's tree, or else this process's.
  std::string why;
  std::string file;  // Relative to the tree, in place of the job's own golden file.
  bool force = false;
  bool writes_files = true;  // The service writes in no tree. It gives the files to its caller.
};

struct Accepted {
  std::vector<Acceptance> acceptances;
  std::map<std::string, std::string> files;  // The text of each new golden file, by its path.
  std::vector<platform::Path> copies;        // Those that write_golden made of the old files.
};

// Takes these jobs' numbers for the right ones: it writes their golden files in the tree, and makes these runs the
// first of their last good ones. If any is refused, nothing is changed.
Result<Accepted> accept(store::Store& store, const Pipeline& pipeline, const AcceptRequest& request, Time now);

// If git could not restore what the file holds, that is first copied beside it, and the copy's path is returned.
std::optional<platform::Path> write_golden(const platform::Path& path, const std::string& text);

}  // namespace meshci::operations
