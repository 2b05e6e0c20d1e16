#include "server/operations/export.h"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "common/core/text.h"
#include "common/platform/git.h"
#include "server/operations/work_tree.h"

namespace meshci::operations {
namespace {

constexpr int kMostSubmodules = 500;  // At all depths.

// A commit of the project, or of one of its submodules.
struct Part {
  platform::Path tree;  // A folder of the user's, or a bare repository of meshci's.
  bool is_users = false;
  Remote remote;
  std::string commit;
  std::string trusted;  // The commit whose word counts for where to fetch from. It may be empty.
  std::string place;    // In the export, with a slash at its end unless it is empty.
};

struct Submodule {
  std::string url;      // Empty if .gitmodules does not have it.
  bool is_off = false;  // By `update = none`.
};

using Submodules = std::map<std::string, Submodule>;  // By their paths from the repository's root.

Result<Submodules> submodules_named_in(const Part& part, const std::string& commit) {
  const std::string blob = commit + ":.gitmodules";
  if (commit.empty() || !platform::git(part.tree, {"rev-parse", "--verify", "--quiet", blob.c_str()})) return {};
  const auto listing = platform::git(part.tree, {"config", "-z", "--no-includes", "--blob", blob.c_str(), "--list"});
  if (!listing) {
    return fail({.message = fmt::format("git cannot parse {}.gitmodules at {}", part.place, commit.substr(0, 8)),
                 .fix = "`git config --file .gitmodules --list` names the bad line"});
  }
  std::map<std::string, std::string> settings;
  for (std::string_view entry : split(*listing, '\0')) {
    const std::string key(take_until(entry, '\n'));
    settings[key] = entry;
  }
  const auto setting = [&](const std::string& key) { return settings.contains(key) ? settings.at(key) : ""; };
  Submodules named;
  for (const auto& [key, path] : settings) {
    if (!key.starts_with("submodule.") || !key.ends_with(".path")) continue;
    const std::string section = key.substr(0, key.rfind('.'));
    named[path] = {resolved_url(part.remote.url, setting(section + ".url")), setting(section + ".update") == "none"};
  }
  return named;
}

// The commit to which the trusted commit pins this URL, if it has it.
std::optional<std::string> trusted_pin(const Part& part, const std::string& url) {
  for (const auto& [path, one] : submodules_named_in(part, part.trusted).value_or(Submodules())) {
    const std::string name = fmt::format("{}:{}", part.trusted, path);
    if (one.url == url && !one.is_off) return platform::git(part.tree, {"rev-parse", "--verify", name.c_str()});
  }
  return std::nullopt;
}

Remote remote_of_users(const platform::Path& tree) {
  const std::string root = platform::git(tree, {"rev-parse", "--show-toplevel"}).value_or(tree);
  return {platform::git(tree, {"config", "remote.origin.url"}).value_or(root)};
}

// The user's checked-out submodule that has this commit. It may have been moved from `path` since.
std::optional<platform::Path> checkout_with(const platform::Path& tree, const std::string& path,
                                            const std::string& commit) {
  const auto holds = [&](const platform::Path& one) {
    return platform::is_present(one / ".git") && platform::git_commit_of(one, commit);
  };
  if (holds(tree / path)) return tree / path;
  for (const auto& [other, pin] : submodules_in(platform::git(tree, {"ls-files", "-z", "--stage"}).value_or(""))) {
    if (holds(tree / other)) return tree / other;
  }
  return std::nullopt;
}

// A commit alone may be what a broken fetch has left.
bool has_whole(const platform::Path& repository, const std::string& commit) {
  return platform::git(repository, {"rev-list", "--quiet", "--objects", commit.c_str(), "--not", "--all"}).has_value();
}

// Returns why the remote, which answers, does not give this commit.
std::optional<std::string> fetch_pin(const Part& part, const std::string& commit) {
  make_bare_repository(part.tree);
  if (has_whole(part.tree, commit)) return std::nullopt;
  fetch(part.tree, part.remote);
  try {
    if (!has_whole(part.tree, commit)) fetch(part.tree, part.remote, fmt::format("{0}:refs/pins/{0}", commit));
  } catch (const FetchError& error) {
    return error.what();
  }
  return std::nullopt;
}

class Exporter {
 public:
  Exporter(const ExportRequest& request, const platform::Path& into, const store::StateDir& state)
      : request_(request), into_(into), state_(state) {}

  Result<Export> run() && {
    const bool is_users = request_.mirror == nullptr;
    const Part project{request_.tree, is_users, is_users ? remote_of_users(request_.tree) : request_.mirror->remote,
                       request_.commit, request_.trusted ? request_.trusted->commit : request_.commit};
    std::filesystem::create_directories(into_);
    return write(project, std::filesystem::canonical(into_) / "tree").map([&](const platform::Path& tree) {
      return Export{tree, std::move(warnings_)};
    });
  }

 private:
  Result<platform::Path> write(const Part& part, const platform::Path& root) {
    const WorkTree files(part.tree, root, into_, skipped_in(part));
    files.check_out(part.commit, part.is_users);
    if (const auto filled = fill_lfs_files(part, files); !filled) return fail(filled.error());
    for (const auto& [path, commit] : files.submodules()) {
      const platform::Path folder = files.folder() / path;
      if (++submodules_ > kMostSubmodules || platform::real_path(folder) != folder)
        return fail({.message = fmt::format("submodule {}{} is one too many, or lies behind a link", part.place, path),
                     .fix = fmt::format("keep to {} submodules, each in a folder of its own", kMostSubmodules)});
      const auto inner = find_submodule(part, path, commit);
      if (!inner) return fail(inner.error());
      if (!*inner) continue;
      if (const auto written = write(**inner, folder); !written) return written;
    }
    return files.folder();
  }

  std::vector<std::string> skipped_in(const Part& part) const {
    std::vector<std::string> skipped;
    if (request_.mirror == nullptr) return skipped;
    for (const std::string& pathspec : request_.mirror->skipped) {
      if (pathspec.starts_with('*')) {
        skipped.push_back(pathspec);
      } else if (pathspec.starts_with(part.place)) {
        skipped.push_back(pathspec.substr(part.place.size()));
      }
    }
    return skipped;
  }

  Result<void> fill_lfs_files(const Part& part, const WorkTree& files) {
    std::vector<std::string> pointers = files.lfs_pointers();
    if (!pointers.empty() && !part.is_users) {
      if (!platform::git(part.tree, {"lfs", "version"}))
        return fail(
            {.message = fmt::format("{}{} is in Git LFS, and git-lfs is not installed", part.place, pointers[0]),
             .fix = "install git-lfs where meshci runs, or name the file in the service's skip_fetch"});
      const std::string config = part.trusted + ":.lfsconfig";
      const auto text = part.trusted.empty() ? "" : platform::git(part.tree, {"cat-file", "blob", config.c_str()});
      files.fetch_lfs_files(part.remote, text.value_or(""));
      pointers = files.lfs_pointers();
    }
    if (!pointers.empty()) {
      warnings_.push_back({.message = fmt::format("jobs will see pointers in place of files in Git LFS, such as {}{}",
                                                  part.place, pointers.front()),
                           .fix = "if they need them, run `git lfs install`, and see that lfs.fetchexclude or "
                                  "GIT_LFS_SKIP_SMUDGE does not leave them out"});
    }
    return {};
  }

  // Nothing if it stays empty. One that the user has left empty does, as it would in a run of their tree.
  Result<std::optional<Part>> find_submodule(const Part& parent, const std::string& path, const std::string& commit) {
    Part part{.commit = commit, .trusted = commit, .place = parent.place + path + "/"};
    const auto leave_empty = [&](const char* why, const char* fix) {
      warnings_.push_back(
          {.message = fmt::format("submodule {}{} is empty, since {}", parent.place, path, why), .fix = fix});
      return std::nullopt;
    };
    if (const auto tree = parent.is_users ? checkout_with(parent.tree, path, commit) : std::nullopt)
      return Part{*tree, true, remote_of_users(*tree), commit, commit, part.place};
    const bool is_checked_out = parent.is_users && platform::is_present(parent.tree / path / ".git");
    if (parent.is_users && platform::is_folder(parent.tree / path) && platform::entries_of(parent.tree / path).empty())
      return leave_empty("it is not checked out", "if jobs need it, run `git submodule update --init --recursive`");
    auto all = submodules_named_in(parent, parent.commit);
    if (!all) return fail(all.error());
    Submodule named = (*all)[platform::git_prefix(parent.tree) + path];
    if (is_checked_out) named = {remote_of_users(parent.tree / path).url};
    if (named.url.empty() || named.is_off)
      return leave_empty(".gitmodules has no URL for it, or says `update = none`", "if jobs need it, change that");
    part.remote = parent.remote;
    part.remote.url = named.url;
    return choose_credentials(parent, part).and_then([&] { return fetch_submodule(std::move(part)); });
  }

  // What a pull request names by itself is fetched only as anyone could fetch it, and only from the project's own
  // server. Any other address might be one that only this machine reaches.
  Result<void> choose_credentials(const Part& parent, Part& part) const {
    if (parent.trusted == parent.commit) return {};
    const std::string& url = part.remote.url;
    const auto pin = trusted_pin(parent, url);
    part.trusted = pin.value_or("");
    part.remote.is_anonymous = !pin && std::ranges::count(request_.trusted.value().urls, url) == 0;
    const std::string origin = request_.mirror == nullptr ? "" : origin_of_url(request_.mirror->remote.url);
    if (!part.remote.is_anonymous || (!origin.empty() && url.starts_with(origin + "/"))) return {};
    return fail(not_trusted(part, "which its base branch does not use"));
  }

  static std::string title_of(const Part& part) { return "submodule " + part.place.substr(0, part.place.size() - 1); }

  static InputError not_trusted(const Part& part, const std::string& why) {
    return {.message = fmt::format("{} is at {}, {}", title_of(part), without_logins(part.remote.url), why),
            .fix = "the service's operator can add that URL to pull_requests.fetch_from"};
  }

  // What was fetched with credentials is kept apart, so that naming its URL does not give it to a pull request.
  Result<std::optional<Part>> fetch_submodule(Part part) const {
    const bool is_anonymous = part.remote.is_anonymous;
    part.tree = state_.submodules() /
                fmt::format("{}{:016x}.git", is_anonymous ? "public-" : "", std::hash<std::string>()(part.remote.url));
    try {
      if (const auto why = fetch_pin(part, part.commit))
        return fail(
            {.message = fmt::format("{} lacks its commit {}: {}", title_of(part), part.commit.substr(0, 8), *why),
             .fix = "push that commit to the submodule's repository"});
      if (!part.trusted.empty() && fetch_pin(part, part.trusted)) part.trusted.clear();
    } catch (const FetchError& error) {
      if (is_anonymous) return fail(not_trusted(part, fmt::format("which is new, and not public: {}", error.what())));
      throw FetchError(fmt::format("{}: {}", title_of(part), error.what()));
    }
    return part;
  }

  const ExportRequest& request_;
  const platform::Path& into_;
  const store::StateDir& state_;
  std::vector<InputError> warnings_;
  int submodules_ = 0;
};

// A linked folder may hold a file that git tracks, and is then there already.
void link_what_is_missing(const platform::Path& link, const platform::Path& target) {
  std::error_code error;
  const auto there = std::filesystem::symlink_status(link, error);
  if (std::filesystem::is_directory(there)) {
    for (const platform::Path& entry : platform::entries_of(target))
      link_what_is_missing(link / entry.filename(), entry);
  } else if (!std::filesystem::exists(there) && platform::real_path(link.parent_path()) == link.parent_path()) {
    std::filesystem::create_directories(link.parent_path(), error);
    if (!error) std::filesystem::create_symlink(target, link);
  }
}

}  // namespace

Result<Export> export_commit(const ExportRequest& request, const platform::Path& into, const store::StateDir& state) {
  return Exporter(request, into, state).run();
}

void add_links(const platform::Path& exported, const Mirror& mirror) {
  for (const auto& [path, target] : mirror.links) link_what_is_missing(exported / path, target);
}

}  // namespace meshci::operations
