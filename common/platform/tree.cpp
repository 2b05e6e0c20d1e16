#include "common/platform/tree.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>

#include "common/platform/git.h"
#include "common/platform/reach.h"

namespace meshci::platform {

namespace fs = std::filesystem;

namespace {

constexpr const char* kOwnMarker = ".meshci-own";
constexpr std::uintmax_t kMaxIgnoredBytes = 64 << 20;
constexpr int kMaxIgnoredFiles = 2000;

bool is_own(const Path& folder) { return is_present(folder / kOwnMarker); }

// An editor, a build or git may be at work in a tree while it is walked. A call gets these errors when its file has
// just been removed, or replaced by one of another type.
bool is_concurrent_change(const std::error_code& error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory ||
         error == std::errc::is_a_directory || error == std::errc::invalid_argument ||
         error == std::error_code(ESTALE, std::generic_category());
}

void collect(const Path& root, const Path& here, std::span<const std::string> rest, std::set<std::string>& found) {
  std::error_code error;
  if (rest.empty()) {
    // A broken link is kept, so that its reader can say what is wrong with it.
    const Path path = root / here;
    if (fs::exists(fs::symlink_status(path, error)) && !fs::is_directory(path, error)) {
      found.insert(here.lexically_normal());
    }
    return;
  }
  const std::string& part = rest.front();
  if (part.find_first_of("*?[\\") == std::string::npos) return collect(root, here / part, rest.subspan(1), found);

  const bool recursive = part == "**";
  if (recursive) collect(root, here, rest.subspan(1), found);
  if (!fs::is_directory(root / here, error) || !is_in_reach(root / here)) return;
  const fs::directory_iterator entries(root / here, error);
  if (error && !is_concurrent_change(error)) throw fs::filesystem_error("cannot list a folder", root / here, error);
  for (const fs::directory_entry& entry : entries) {
    const Path name = entry.path().filename();
    if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    const bool is_folder = entry.is_directory(error);
    if (is_folder && is_own(entry.path())) continue;
    if (!recursive) {
      collect(root, here / name, rest.subspan(1), found);
    } else if (is_folder && !entry.is_symlink()) {  // Links could form a loop.
      collect(root, here / name, rest, found);
    }
  }
}

// Adds up the files under a path until they pass the limits for what git ignores. What cannot be read counts as too
// large, so that it is left out and does not end the copy.
class SizeLimit {
 public:
  bool is_exceeded_by(const Path& path) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(path, error);
    if (!fs::is_regular_file(status) && !fs::is_directory(status)) return false;
    if (::access(path.c_str(), R_OK) != 0) return errno != ENOENT;
    if (fs::is_regular_file(status)) {
      const std::uintmax_t size = fs::file_size(path, error);
      return !error && (bytes_ += size) > kMaxIgnoredBytes;
    }
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      if (++files_ > kMaxIgnoredFiles || is_exceeded_by(entry->path())) return true;
    }
    return error ? !is_concurrent_change(error) : ::access(path.c_str(), X_OK) != 0 && errno != ENOENT;
  }

 private:
  std::uintmax_t bytes_ = 0;
  int files_ = 0;
};

// A link within the tree should lead into the copy. One that leaves the tree should keep its target.
Path link_target(const Path& tree, const Path& link) {
  const Path written = fs::read_symlink(tree / link);
  Path target = tree / link.parent_path() / written;
  const Path inside = target.lexically_normal().lexically_relative(tree);
  if (inside.empty() || *inside.begin() == "..") return target;
  return written.is_relative() ? written : (tree / inside).lexically_relative(tree / link.parent_path());
}

struct Copier {
  Path tree;
  Path copy;
  std::set<Path> ignored;
  std::set<Path> linked;
  std::vector<std::string> left_out;

  bool holds_a_link(const Path& folder) const {
    return std::ranges::any_of(linked,
                               [&](const Path& path) { return path.string().starts_with(folder.string() + "/"); });
  }

  void copy_folder(const Path& here, bool is_ignored) {
    fs::create_directory(copy / here);
    for (const fs::directory_entry& entry : fs::directory_iterator(tree / here)) {
      const Path path = here / entry.path().filename();
      copy_entry(entry, path, is_ignored || ignored.contains(path));
    }
  }

  // An entry that changes while it is copied is copied again, or left out if it has gone.
  void copy_entry(fs::directory_entry entry, const Path& path, bool is_ignored) {
    constexpr int kTries = 20;
    for (int tries = 1;; ++tries) {
      try {
        return copy_as_it_is(entry, path, is_ignored);
      } catch (const fs::filesystem_error& error) {
        if (!is_concurrent_change(error.code())) throw;
        // This exception is of another type, so that the folders above do not each try again too.
        if (tries == kTries)
          throw EnvironmentError("cannot copy " + entry.path().string() + ": " + error.code().message());
      }
      remove_tree(copy / path);
      std::error_code gone;
      if (!fs::exists(fs::symlink_status(entry.path(), gone))) return;
      entry.refresh(gone);
    }
  }

  void copy_as_it_is(const fs::directory_entry& entry, const Path& path, bool is_ignored) {
    if (linked.contains(path)) {
      fs::create_symlink(entry.path(), copy / path);
    } else if (path.filename() == ".git" || is_own(entry.path())) {
      return;
    } else if (entry.is_symlink()) {
      fs::create_symlink(link_target(tree, path), copy / path);
    } else if (entry.is_directory() && holds_a_link(path)) {
      copy_folder(path, is_ignored);
    } else if (is_ignored && SizeLimit().is_exceeded_by(entry.path())) {
      left_out.push_back(path);
    } else if (entry.is_directory()) {
      copy_folder(path, false);
    } else if (entry.is_regular_file()) {
      fs::copy_file(entry.path(), copy / path);
      fs::last_write_time(copy / path, entry.last_write_time());  // Build tools and .pyc files go by it.
    }
  }
};

std::set<Path> paths_of(const std::vector<std::string>& written) {
  std::set<Path> paths;
  for (const std::string& path : written) paths.insert((Path(path) / "").lexically_normal().parent_path());
  return paths;
}

}  // namespace

void mark_as_own(const Path& folder) {
  if (is_own(folder) || !fs::is_empty(folder)) return;
  open_file(folder / kOwnMarker, O_WRONLY | O_CREAT);
  write_at(open_file(folder / ".gitignore", O_WRONLY | O_CREAT), 0, "*\n");
}

std::vector<std::string> glob(const Path& root, const std::string& pattern) {
  std::vector<std::string> parts;
  for (const Path& part : Path(pattern)) {
    if (part != "**" || parts.empty() || parts.back() != "**") parts.push_back(part);
  }
  if (!parts.empty() && parts.back() == "**") parts.emplace_back("*");
  std::set<std::string> found;
  collect(root, {}, parts, found);
  return {found.begin(), found.end()};
}

bool matches(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<std::string> snapshot(const Path& tree, const Path& copy, const std::vector<std::string>& linked) {
  Copier copier{tree, copy, git_ignored(tree), paths_of(linked)};
  copier.copy_folder({}, false);
  std::ranges::sort(copier.left_out);
  return copier.left_out;
}

void add_untracked_files(const Path& exported, const Path& tree, const std::vector<std::string>& linked) {
  std::vector<Path> links;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(exported)) {
    if (entry.is_symlink()) links.push_back(entry.path().lexically_relative(exported));
  }
  for (const Path& link : links) {
    const Path target = link.parent_path() / fs::read_symlink(exported / link);
    const Path inside = (tree / target).lexically_normal().lexically_relative(tree);
    const bool leaves = inside.empty() || *inside.begin() == "..";
    if (!leaves && target.is_relative()) continue;
    fs::remove(exported / link);
    fs::create_symlink(leaves ? tree / target : exported / inside, exported / link);
  }
  Copier copier{tree, exported, git_ignored(tree), paths_of(linked)};
  // A linked folder may hold a file that git tracks, and is then there already.
  for (const Path& path : copier.ignored) {
    for (Path above = path.parent_path(); !above.empty(); above = above.parent_path()) {
      if (copier.linked.contains(above)) copier.linked.insert(path);
    }
  }
  for (const std::set<Path>* paths : {&copier.linked, &copier.ignored}) {
    for (const Path& path : *paths) {
      // The commit's own files are never replaced, and nothing is written through one of its links.
      std::error_code error;
      const Path parent = (exported / path).parent_path();
      if (!fs::exists(tree / path, error) || fs::exists(fs::symlink_status(exported / path, error)) ||
          fs::weakly_canonical(parent, error) != parent)
        continue;
      if (fs::create_directories(parent, error); !error)
        copier.copy_entry(fs::directory_entry(tree / path, error), path, true);
    }
  }
}

}  // namespace meshci::platform
