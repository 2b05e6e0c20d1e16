#pragma once

// The code of its own tree that a job ran. Every path is relative to the tree, and its root is ".".

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/core/names.h"

namespace meshci {

// A Python file that was imported, or run as a script.
struct ImportedFile {
  std::set<std::string> functions;  // Those that ran, by co_qualname: "Model.forward", "train.<locals>.step".
  bool knows_functions = true;      // Before Python 3.12 it does not, and any of them may have run.

  bool may_have_run(const std::string& function) const { return !knows_functions || functions.contains(function); }
  bool operator==(const ImportedFile&) const = default;
};

// Why a job may have run more than its record says.
enum class RecordGap {
  no_python,        // No Python process of a node was recorded.
  unrecorded,       // A Python process ran without the package.
  cut,              // A process's record has no end.
  recorder_failed,  // As on a full disk.
  too_large,
  node_missing,
};
constexpr auto names_of(RecordGap) {
  return name_list("no_python", "unrecorded", "cut", "recorder_failed", "too_large", "node_missing");
}

// Of one process, one node or one attempt. An agent appends its node's to the spool once, before NodeFinished.
struct CodeRecord {
  std::map<std::string, ImportedFile> imported;
  std::set<std::string> opened;  // The other files that were read, or looked for.
  std::set<std::string> listed;  // The folders whose entries were listed.
  // Modules that a new file of the tree could stand in for: "numpy", which was found elsewhere, or "models.audio",
  // which was not found at all. Of those that were found, only the top-level names.
  std::set<std::string> sought;
  std::optional<RecordGap> gap;
  std::string gap_detail;  // For people: "rank 3 was killed".

  bool is_complete() const { return !gap; }
  std::size_t function_count() const;

  // Makes this the union of the two. The first gap is kept.
  void add(const CodeRecord& other);
  void add_gap(RecordGap kind, std::string detail);

  bool operator==(const CodeRecord&) const = default;
};

}  // namespace meshci
