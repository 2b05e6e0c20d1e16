#include "server/operations/changes.h"

#include <algorithm>
#include <map>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "common/platform/git_diff.h"
#include "common/platform/tree.h"

namespace meshci::operations {
namespace {

constexpr std::size_t kMostSourceInAll = std::size_t{128} << 20;

bool is_under(std::string_view pattern, std::string_view path) {
  if (pattern.empty()) return true;
  std::string_view later_parts = pattern;
  const std::string part(take_until(later_parts, '/'));
  if (part == "." || part == "**") {
    if (is_under(later_parts, path)) return true;
    take_until(path, '/');
    return part == "**" && !path.empty() && is_under(pattern, path);
  }
  return !path.empty() && platform::matches(part, std::string(take_until(path, '/'))) && is_under(later_parts, path);
}

// These decide what is installed, which happens before any job runs.
bool is_of_the_build(const std::string& path) {
  static const std::vector<std::string> patterns = {
      "**/setup.py",       "**/pyproject.toml",    "**/uv.toml",           "**/pixi.toml",
      "**/Cargo.toml",     "**/*[-.]lock.*",       "**/pylock*.toml",      "**/*requirements*.txt",
      "**/requirements/*", "**/*constraints*.txt", "**/environment*.y*ml", "**/package.json",
      "**/CMakeLists.txt", "**/hatch_build.py"};
  return is_under_any(patterns, path);
}

bool is_data(const std::string& path) {
  constexpr std::string_view kEndings[] = {".csv",     ".ini",  ".ipynb", ".j2",          ".jinja", ".jpeg",
                                           ".jpg",     ".json", ".jsonl", ".md",          ".npy",   ".npz",
                                           ".parquet", ".png",  ".pt",    ".safetensors", ".svg",   ".toml",
                                           ".tsv",     ".txt",  ".wav",   ".yaml",        ".yml"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return path.ends_with(ending); }) &&
         !is_of_the_build(path);
}

// The texts of files, at a commit or on disk. It leaves out what is too large, or is not a plain file.
class Sources {
 public:
  explicit Sources(platform::Path tree) : tree_(std::move(tree)) {}

  std::map<std::string, std::string> in(const platform::GitListing& listing, const std::vector<std::string>& paths) {
    std::map<std::string, std::string> texts;  // At first, each file's object.
    std::set<std::string> objects;
    for (const std::string& path : paths) {
      const auto file = listing.files.find(path);
      if (file == listing.files.end() || !admits(file->second.size)) continue;
      objects.insert(texts[path] = file->second.object);
    }
    const auto contents = platform::git_objects(tree_, objects);
    for (auto& [path, text] : texts) text = contents.at(text);
    return texts;
  }

  std::map<std::string, std::string> on_disk(const std::vector<std::string>& paths) {
    std::map<std::string, std::string> texts;
    for (const std::string& path : paths) {
      auto text = platform::read_input(tree_ / path, changes::kMaxSourceBytes);
      if (text && admits(text->size())) texts[path] = std::move(*text);
    }
    return texts;
  }

 private:
  bool admits(std::size_t size) {
    if (size > std::min(changes::kMaxSourceBytes, left_)) return false;
    left_ -= size;
    return true;
  }

  platform::Path tree_;
  std::size_t left_ = kMostSourceInAll;
};

using ChangesByPath = std::map<std::string, platform::GitChange>;

std::vector<std::string> unchanged_imports(const std::vector<const CodeRecord*>& records,
                                           const ChangesByPath& changed) {
  std::set<std::string_view> paths;
  for (const CodeRecord* record : records) {
    for (const auto& entry : record->imported) paths.insert(entry.first);
  }
  for (const auto& entry : changed) paths.erase(entry.first);
  return {paths.begin(), paths.end()};
}

std::set<std::string> folders_after(const platform::GitListing& before, const ChangesByPath& changed) {
  std::set<std::string> folders;
  const auto keep = [&](std::string path) {
    for (std::size_t end = path.rfind('/'); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      if (!folders.insert(path).second) break;
    }
  };
  for (const auto& entry : before.files) {
    if (!changed.contains(entry.first)) keep(entry.first);
  }
  for (const auto& [path, change] : changed) {
    if (change.is_there) keep(path);
  }
  return folders;
}

changes::Diff diff_of(const Comparison& asked, const platform::GitListing& before,
                      const std::optional<std::string>& newer, const ChangesByPath& changed) {
  std::vector<std::string> python;
  for (const auto& [path, change] : changed) {
    if (changes::is_python(path) && change.is_plain && !is_of_the_build(path)) python.push_back(path);
  }
  changes::Diff diff{.old_folders = before.folders, .new_folders = folders_after(before, changed)};
  Sources sources(asked.repository);
  auto old_texts = sources.in(before, python);
  auto new_texts = newer && !python.empty() ? sources.in(platform::git_listing(asked.repository, *newer), python)
                                            : sources.on_disk(python);
  if (!python.empty()) diff.unchanged = sources.in(before, unchanged_imports(asked.records, changed));
  diff.files.reserve(changed.size());
  for (const auto& [path, change] : changed) {
    const bool has_texts = old_texts.contains(path) == change.was_there && new_texts.contains(path) == change.is_there;
    diff.files.push_back({path, change.was_there ? std::optional(std::move(old_texts[path])) : std::nullopt,
                          change.is_there ? std::optional(std::move(new_texts[path])) : std::nullopt,
                          change.is_plain && (has_texts || !changes::is_python(path))});
  }
  return diff;
}

// No record shows what a script reads while it builds an image, nor the files that a shell only tests for.
std::string scripts_in(const platform::Path& repository, const platform::GitListing& listing) {
  std::vector<std::string> paths;
  for (const auto& [path, file] : listing.files) {
    if (path.ends_with(".sh") || path.ends_with(".bash") || has(path, "Dockerfile") || has(path, "Containerfile"))
      paths.push_back(path);
  }
  std::string text;
  for (const auto& entry : Sources(repository).in(listing, paths)) text += entry.second;
  return text;
}

void mark_passive(const ChangesByPath& changed, const Comparison& asked, const platform::GitListing& before,
                  TreeChanges& found) {
  std::optional<std::string> scripts;
  for (const auto& [path, change] : changed) {
    if (is_under_any(asked.documentation, path) || (asked.planned_from.contains(path) && !changes::is_python(path))) {
      found.passive.insert(path);
    } else if (change.is_plain && is_data(path)) {
      if (!scripts) scripts = scripts_in(asked.repository, before);
      if (has(*scripts, platform::Path(path).filename().native())) continue;
      found.passive.insert(path);
      found.data.insert(path);
    }
  }
}

// Before Python 3.12 a record has neither functions nor the files that were only tested for.
bool may_lack_questions(const CodeRecord& record) {
  return std::ranges::any_of(record.imported, [](const auto& entry) { return !entry.second.knows_functions; });
}

}  // namespace

std::optional<changes::Why> TreeChanges::reach_of(const changes::Change& change, const CodeRecord& record) const {
  const auto why = changes::reach_of(change, record);
  if (why != changes::Why::unknown || !passive.contains(change.path)) return why;
  const bool comes_or_goes = !change.folder.empty();
  return comes_or_goes && data.contains(change.path) && may_lack_questions(record) ? why : std::nullopt;
}

const changes::Change* TreeChanges::first_to_reach(const CodeRecord& record) const {
  const auto found =
      std::ranges::find_if(changes, [&](const changes::Change& one) { return reach_of(one, record).has_value(); });
  return found == changes.end() ? nullptr : &*found;
}

Result<TreeChanges> changes_between(const Comparison& comparison) {
  const auto older = platform::git_commit_of(comparison.repository, comparison.older);
  if (!older) return fail(older.error());
  std::optional<std::string> newer;
  if (comparison.newer) {
    const auto commit = platform::git_commit_of(comparison.repository, *comparison.newer);
    if (!commit) return fail(commit.error());
    newer = *commit;
  }
  const ChangesByPath changed = platform::git_changes(comparison.repository, *older, newer);
  TreeChanges found;
  if (changed.empty()) return found;
  const platform::GitListing before = platform::git_listing(comparison.repository, *older);
  found.changes = changes::read_changes(diff_of(comparison, before, newer, changed));
  for (changes::Change& change : found.changes) {
    if (change.kind == changes::Kind::unreadable && is_of_the_build(change.path)) change.detail = "the build changed";
  }
  for (const auto& entry : changed) found.paths.insert(entry.first);
  mark_passive(changed, comparison, before, found);
  return found;
}

bool is_under_any(const std::vector<std::string>& patterns, std::string_view path) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return is_under(pattern, path); });
}

}  // namespace meshci::operations
