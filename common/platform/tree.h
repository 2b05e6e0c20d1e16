#pragma once

// Walks over a user's tree. None of them enters a folder that meshci has marked as its own, since a state directory
// may lie inside the tree that it holds copies of.

#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::platform {

// Also hides it from git. A folder that already holds something is not meshci's own, and is left as it is.
void mark_as_own(const Path& folder);

// The files under `root` that match, relative to it and sorted. `*`, `?` and `[...]` stay inside one name, and `**` is
// any number of folders. As in a shell, no wildcard matches a leading dot.
std::vector<std::string> glob(const Path& root, const std::string& pattern);

// Whether all of `text` matches a shell pattern.
bool matches(const std::string& pattern, const std::string& text);

// Copies `tree`, less .git, to the new folder `copy`. The paths in `linked` become links to the originals instead. What
// git ignores is copied too unless it is large, as data sets and checkpoints are: those paths are left out, and
// returned. They are never linked unasked, since a job could then delete or overwrite them. A file that
// vanishes meanwhile is passed over.
std::vector<std::string> snapshot(const Path& tree, const Path& copy, const std::vector<std::string>& linked);

// Gives a commit's files, in the canonical folder `exported`, the rest of what a snapshot of `tree` would have: what
// git ignores, what is linked, and whatever their links lead to outside the tree.
void add_untracked_files(const Path& exported, const Path& tree, const std::vector<std::string>& linked);

// changed_files.cpp
// Removes from the folder `copy` all that is still as in `original`, and the caches that tools made in it. What is
// left was added or changed. Returns whether anything is. It follows no link, and like remove_tree it never throws.
bool keep_only_changes(const Path& copy, const Path& original);

}  // namespace meshci::platform
