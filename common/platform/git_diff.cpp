#include "common/platform/git_diff.h"

#include <sys/mman.h>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "common/platform/process.h"

namespace meshci::platform {
namespace {

constexpr std::string_view kAbsentMode = "000000";

bool is_file_mode(std::string_view mode) { return mode.starts_with("100"); }

std::string or_throw(std::optional<std::string> output, const Path& tree, const std::string& commit) {
  if (!output) throw EnvironmentError("git could not read " + commit + " in " + tree.string());
  return std::move(*output);
}

}  // namespace

std::map<std::string, GitChange> git_changes(const Path& tree, const std::string& older,
                                             const std::optional<std::string>& newer) {
  // Left to itself, git hides a submodule's new commit if .gitmodules says `ignore = all`.
  const std::string listing =
      or_throw(git(tree, {"diff", "-z", "--raw", "--no-renames", "--relative", "--ignore-submodules=untracked",
                          older.c_str(), newer ? newer->c_str() : "--"}),
               tree, older);
  std::map<std::string, GitChange> changes;
  for (std::string_view rest = listing; !rest.empty();) {
    std::string_view modes = take_until(rest, '\0').substr(1);
    const std::string_view before = take_until(modes, ' ');
    const std::string_view after = take_until(modes, ' ');
    GitChange& change = changes[std::string(take_until(rest, '\0'))];
    change = {.was_there = before != kAbsentMode, .is_there = after != kAbsentMode};
    change.is_plain =
        is_file_mode(change.was_there ? before : after) && (before == after || !change.was_there || !change.is_there);
  }
  if (newer) return changes;
  const std::string untracked = or_throw(git(tree, {"ls-files", "-z", "--others", "--exclude-standard"}), tree, older);
  for (const std::string_view path : split(untracked, '\0')) {
    std::error_code ignored;
    GitChange& change = changes[std::string(path)];
    change.is_there = true;
    change.is_plain = change.is_plain && is_regular_file(std::filesystem::symlink_status(tree / path, ignored));
  }
  return changes;
}

GitListing git_listing(const Path& tree, const std::string& commit) {
  const std::string entries = or_throw(git(tree, {"ls-tree", "-z", "-r", "--long", commit.c_str()}), tree, commit);
  GitListing listing{.folders = {"."}};
  for (std::string_view entry : split(entries, '\0')) {
    const std::vector<std::string> words = words_in(take_until(entry, '\t'));  // Mode, type, object and size.
    if (is_file_mode(words.at(0)))
      listing.files[std::string(entry)] = {words.at(2), parse_number<std::size_t>(words.at(3)).value_or(SIZE_MAX)};
    for (Path folder = Path(entry).parent_path(); !folder.empty() && listing.folders.insert(folder).second;)
      folder = folder.parent_path();
  }
  return listing;
}

std::map<std::string, std::string> git_objects(const Path& tree, const std::set<std::string>& objects) {
  if (objects.empty()) return {};
  std::string names;
  for (const std::string& object : objects) names += object + "\n";
  const Descriptor input(::memfd_create("objects", MFD_CLOEXEC));
  if (!input || !write_at(input, 0, names)) throw_errno("make a file in memory");
  const Captured read =
      capture({.argv = {"git", "-C", tree, "cat-file", "--batch=%(objectsize)"}, .input = input.get()},
              std::chrono::minutes(2));
  std::map<std::string, std::string> contents;
  std::string_view rest = read.output;
  for (const std::string& object : objects) {
    const auto size = parse_number<std::size_t>(take_until(rest, '\n'));
    if (!size || *size >= rest.size())
      throw EnvironmentError("git could not read " + object + " in " + tree.string() + ": " + read.errors);
    contents.emplace(object, rest.substr(0, *size));
    rest.remove_prefix(*size + 1);
  }
  return contents;
}

}  // namespace meshci::platform
