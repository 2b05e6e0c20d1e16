#pragma once

#include <string>

#include "common/core/error.h"
#include "common/core/pipeline.h"
#include "common/platform/files.h"
#include "store/sql/database.h"

namespace meshci::store {

// The folder that holds all that meshci remembers.
struct StateDir {
  platform::Path path;  // Absolute.

  platform::Path database() const { return path / "meshci.db"; }
  platform::Path driver_lock() const { return path / "driver.lock"; }
  platform::Path service_lock() const { return path / "service.lock"; }
  // The service's copy of a project's repository.
  platform::Path mirror(const std::string& project) const { return path / "mirrors" / (project + ".git"); }
  // Copies of the repositories that commits have as submodules.
  platform::Path submodules() const { return path / "mirrors" / "submodules"; }
  // The system's certificate authorities and the operator's, in one file.
  platform::Path ca_bundle(const std::string& name) const { return path / "mirrors" / (name + ".pem"); }
  platform::Path attendance() const { return path / "attendance.lock"; }
  // Held by whoever carries a bisection on.
  platform::Path bisection_lock(std::int64_t id) const { return path / "bisections" / (std::to_string(id) + ".lock"); }
  // A copy of recipes that are run at commits other than their own.
  platform::Path kept_recipes(const std::string& name) const { return path / "recipes" / name; }
  // Where commits are checked out, until their snapshots are taken.
  platform::Path exports() const { return path / "exports"; }
  platform::Path logs() const { return path / "logs"; }
  // The flight-recorder dumps of an attempt that failed.
  platform::Path dumps(const std::string& attempt_key) const { return log(attempt_key).replace_extension(".dumps"); }
  platform::Path log(const std::string& attempt_key) const {
    return logs() / attempt_key.substr(0, 2) / (attempt_key + ".zst");
  }
  platform::Path default_work_dir() const { return path / "work"; }
  platform::Path work_dir(const Cluster& cluster) const {
    return cluster.work_dir.empty() ? default_work_dir() : platform::Path(cluster.work_dir);
  }
  // A pipeline's folder on one of its clusters.
  platform::Path workspace(const PipelineHeader& pipeline, const Cluster& cluster) const {
    return work_dir(cluster) / pipeline.key;
  }
};

// $XDG_STATE_HOME/meshci, or ~/.local/state/meshci.
Result<platform::Path> default_state_path();

enum class Access {
  read,   // Works in a folder that cannot be written. One that does not exist reads as empty, and is not made.
  write,  // A folder that does not exist reads as empty here too.
  create,
};

// Opens the database at the current schema version. Whatever is refused is left exactly as it was.
Result<Database> open_database(const StateDir& state, Access access);

// privacy.cpp
// Makes the folder, and any that lead to it, for the owner alone.
std::error_code create_private_folder(const platform::Path& path);

// Takes all access from other users. A folder that also holds what is not meshci's, as /tmp does, keeps its mode, and
// meshci's parts of it are closed instead. What is another user's, or read-only, is left as it is.
void make_private(const StateDir& state);

}  // namespace meshci::store
