#include <sstream>

#include "common/core/text.h"
#include "common/platform/git.h"

namespace meshci::platform {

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

}  // namespace meshci::platform
