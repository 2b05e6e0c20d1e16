#pragma once

// What a diff means, and which jobs it can affect. Paths are relative to the tree, as in a CodeRecord.

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/code_record.h"
#include "common/core/names.h"

namespace meshci::changes {

constexpr std::size_t kMaxSourceBytes = std::size_t{2} << 20;

// Only these files' texts are read.
inline bool is_python(std::string_view path) { return path.ends_with(".py"); }

// A rename is one file deleted and one added.
struct ChangedFile {
  std::string path;
  std::optional<std::string> old_text;  // Unset if the file is new. It may be empty for a file that is not Python.
  std::optional<std::string> new_text;  // Unset if the file is deleted.
  bool comparable = true;               // Not for a link, a submodule, a changed mode, or a file that is too large.
};

struct Diff {
  std::vector<ChangedFile> files;
  // The text of every other Python file that one of the records imported. Whether a new name or import is harmless
  // depends on these.
  std::map<std::string, std::string> unchanged;
  std::set<std::string> old_folders;  // All those of the older tree.
  std::set<std::string> new_folders;  // And of the newer.
};

enum class Kind {
  body,       // Of a function. A function inside another counts as part of the outer one.
  signature,  // A function's parameters, annotations or decorators, and perhaps its body too.
  new_function,
  removed_function,
  new_import,
  removed_import,
  docstring,
  at_import,  // Anything else that runs when the file is imported.
  new_file,   // Of Python.
  deleted_file,
  unreadable,  // Python that does not parse, or could not be compared.
  other_file,  // Not Python.
};
constexpr auto names_of(Kind) {
  return name_list("body", "signature", "new_function", "removed_function", "new_import", "removed_import", "docstring",
                   "at_import", "new_file", "deleted_file", "unreadable", "other_file");
}

struct Change {
  std::string path;
  Kind kind = Kind::other_file;
  std::string name;    // A function's co_qualname, an imported name, or empty.
  int line = 0;        // In the newer text; 0 if it has no place there.
  std::string detail;  // For people: why a file is unreadable.

  // The rest says whom it reaches. Ask `reach_of` and `untested`.
  std::vector<std::string> scopes;     // Such as "train" or "Model.": it reaches the jobs that ran in one.
  bool reaches_importers = false;      // Of this file.
  std::vector<std::string> seen_from;  // Other files, whose code can tell the difference.
  std::vector<std::string> proven_by;  // Files that begin with the same import: it worked in a job that ran one.
  std::string top_module;              // That proof holds only for a job that imported something under this name.
  std::string folder;                  // The innermost one that gains or loses an entry, and is in both trees.
  std::vector<std::string> now_names;  // The names that the changed code has begun to use.
};

// reader.cpp: A change of comments or layout gives nothing, so an empty list means that the diff can affect no job.
// Python's own parser reads the texts, in one isolated `python3` with limits. It runs none of them. If it is missing or
// fails, every Python file is unreadable.
std::vector<Change> read_changes(const Diff& diff);

// reach.cpp: These are pure.

// From the most telling to the least.
enum class Why {
  ran,       // The job ran the function, or another of its class.
  imported,  // It imported the file.
  opened,    // It read the file, or looked for it.
  listed,    // It listed the folder that gains or loses the file.
  may_load,  // It may import the new file in the place of something else.
  unknown,   // The record cannot say. Every record gives this for what is unreadable or not Python, if nothing better.
};
constexpr auto names_of(Why) { return name_list("ran", "imported", "opened", "listed", "may_load", "unknown"); }

// Nothing if the change cannot affect the job. The record is a complete one, of the older tree.
std::optional<Why> reach_of(const Change& change, const CodeRecord& record);

// Whether it is a new or changed function. If so, `ran_function` says whether the job is known to run it, or may have.
bool is_function(const Change& change);
bool ran_function(const Change& change, const CodeRecord& record);

// The new and changed functions that none of the jobs ran, less those that changed code which does run now names.
std::vector<const Change*> untested(const std::vector<Change>& changes, std::span<const CodeRecord* const> records);

// For people: "the body of Model.forward changed", "numpy is now imported". It does not name the file.
std::string describe(const Change& change);

}  // namespace meshci::changes
