#include <map>
#include <sstream>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "common/platform/git_export.h"
#include "common/platform/process.h"

namespace meshci::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSubmoduleMode = "160000 ";

// An index and a work tree of our own, over the user's objects.
struct ScratchWorkTree {
  std::string repository;
  Path root;
  Path index;

  std::string run(const Path& folder, const std::vector<std::string>& arguments) const {
    Command command{.argv = {"git", "--git-dir", repository, "--work-tree", root},
                    .variables = own_variables(),
                    .directory = folder};
    // Each of these would write to the repository, or leave files out.
    for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false",
                                "core.sparseCheckout=false", "submodule.recurse=false"}) {
      command.argv.insert(command.argv.end(), {"-c", setting});
    }
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    (*command.variables)["GIT_INDEX_FILE"] = index;
    const Captured done = capture(std::move(command), std::chrono::minutes(30));
    if (!done.ok()) throw EnvironmentError("git " + arguments.front() + " failed: " + done.errors);
    return done.output;
  }
};

// The commit that each is pinned to, by path. `listing` is that of `ls-files -z --stage`.
std::map<std::string, std::string> submodules_in(const std::string& listing) {
  std::map<std::string, std::string> pinned;
  for (const std::string_view entry : split(listing, '\0')) {
    if (!entry.starts_with(kSubmoduleMode)) continue;
    const std::size_t begin = kSubmoduleMode.size();
    pinned.emplace(entry.substr(entry.find('\t') + 1), entry.substr(begin, entry.find(' ', begin) - begin));
  }
  return pinned;
}

// The checked-out submodule that has this commit. It may have been moved from `path` since.
std::optional<Path> repository_with(const Path& tree, const std::string& path, const std::string& commit) {
  const auto holds = [&](const Path& one) { return fs::exists(one / ".git") && git_commit_of(one, commit); };
  if (holds(tree / path)) return tree / path;
  for (const auto& [other, pinned] : submodules_in(git(tree, {"ls-files", "-z", "--stage"}).value_or(""))) {
    if (holds(tree / other)) return tree / other;
  }
  return std::nullopt;
}

// The export lasts only until its snapshot is taken, so a link to the rest of the repository becomes a copy.
void replace_links_by_copies(const ScratchWorkTree& scratch, const Path& folder) {
  std::vector<Path> links;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink()) links.push_back(entry.path());
  }
  for (const Path& link : links) {
    const Path target = (link.parent_path() / fs::read_symlink(link)).lexically_normal();
    if (is_within(target, folder) || is_within(folder, target) || !is_within(target, scratch.root)) continue;
    const std::string wanted = ":(literal)" + target.lexically_relative(scratch.root).string();
    if (scratch.run(scratch.root, {"ls-files", "--", wanted}).empty()) continue;
    scratch.run(scratch.root, {"restore", "--", wanted});
    fs::remove(link);
    fs::copy(target, link, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

Result<void> export_to(const Path& tree, const std::string& commit, const Path& root, const Path& index) {
  const ScratchWorkTree scratch{git(tree, {"rev-parse", "--absolute-git-dir"}).value_or(""), root, index};
  const Path folder = root / git_prefix(tree);
  fs::create_directories(folder);
  scratch.run(root, {"read-tree", commit});
  scratch.run(folder, {"checkout-index", "--all", "--force"});
  const auto submodules = submodules_in(scratch.run(folder, {"ls-files", "-z", "--stage"}));
  if (!git_prefix(tree).empty()) replace_links_by_copies(scratch, folder);
  fs::remove(index);
  for (const auto& [path, pinned] : submodules) {
    if (const auto repository = repository_with(tree, path, pinned)) {
      if (const auto done = export_to(*repository, pinned, folder / path, index); !done) return done;
    } else if (fs::exists(tree / path / ".git")) {
      return fail({tree / path, 0, "submodule " + path + " lacks its commit " + pinned.substr(0, 8),
                   "run `git fetch` in it, with --unshallow if it is shallow"});
    }
  }
  return {};
}

}  // namespace

std::vector<GitCommit> git_range(const Path& tree, const std::string& older, const std::string& newer) {
  const std::string range = older + ".." + newer;
  const auto listing = git(tree, {"rev-list", "--topo-order", "--reverse", "--parents", range.c_str(), "--"});
  if (!listing) throw EnvironmentError("git could not list the commits " + range + " in " + tree.string());
  std::vector<GitCommit> commits;
  for (const std::string_view line : split(*listing, '\n')) {
    const std::vector<std::string> hashes = words_in(line);
    commits.push_back({hashes.at(0), {hashes.begin() + 1, hashes.end()}});
  }
  return commits;
}

std::string git_merge_base(const Path& tree, const std::string& one, const std::string& other) {
  return git(tree, {"merge-base", one.c_str(), other.c_str()}).value_or("");
}

GitTitle git_title(const Path& tree, const std::string& commit) {
  const std::string text =
      git(tree, {"log", "-1", "--no-show-signature", "--format=%aN%n%s", commit.c_str(), "--"}).value_or("");
  const std::size_t end = text.find('\n');
  return {end == std::string::npos ? "" : text.substr(end + 1), text.substr(0, end)};
}

std::optional<GitLog> git_log(const Path& tree, const std::string& older, const std::string& newer, int limit) {
  if (older.empty() || newer.empty()) return std::nullopt;
  const std::string range = older + ".." + newer;
  const std::string most = "--max-count=" + std::to_string(limit);
  const auto total = git(tree, {"rev-list", "--count", range.c_str(), "--"});
  const auto text =
      git(tree, {"log", most.c_str(), "--no-show-signature", "--format=%H%n%aN%n%s.", range.c_str(), "--"});
  if (!total || !text) return std::nullopt;
  GitLog log{std::stoll(*total)};
  std::istringstream lines(*text);
  std::string hash;
  for (GitTitle title; getline(lines, hash) && getline(lines, title.author) && getline(lines, title.subject);) {
    title.subject.pop_back();  // The dot, which keeps an empty subject a line.
    log.newest.emplace_back(hash, title);
  }
  return log;
}

Result<Path> git_export(const Path& tree, const std::string& commit, const Path& into) {
  if (const auto done = export_to(tree, commit, into / "tree", into / "index"); !done) return fail(done.error());
  return fs::canonical(into / "tree" / git_prefix(tree));
}

}  // namespace meshci::platform
