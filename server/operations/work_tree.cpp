#include "server/operations/work_tree.h"

#include <filesystem>

#include "common/core/text.h"
#include "common/platform/git.h"

namespace meshci::operations {
namespace {

constexpr std::string_view kSubmoduleMode = "160000 ";
constexpr const char* kLfsFiles = ":(attr:filter=lfs)";
constexpr std::string_view kLfsPointer = "version https://git-lfs.github.com/spec/";

}  // namespace

WorkTree::WorkTree(const platform::Path& tree, platform::Path root, platform::Path scratch,
                   std::vector<std::string> skipped)
    : repository_(platform::git(tree, {"rev-parse", "--absolute-git-dir"}).value_or("")),
      root_(std::move(root)),
      folder_((root_ / platform::git_prefix(tree) / "").parent_path()),
      scratch_(std::move(scratch)),
      skipped_(std::move(skipped)) {}

platform::Command WorkTree::command(const platform::Path& where, const std::vector<std::string>& arguments) const {
  platform::Command git{.argv = {"git", "--git-dir", repository_, "--work-tree", root_},
                        .variables = Variables{{"GIT_INDEX_FILE", scratch_ / "index"}},
                        .directory = where};
  // Each of these would write to the repository, or leave files out.
  for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false",
                              "core.sparseCheckout=false", "submodule.recurse=false", "lfs.skipDownloadErrors=false"}) {
    git.argv.insert(git.argv.end(), {"-c", setting});
  }
  git.argv.insert(git.argv.end(), arguments.begin(), arguments.end());
  return git;
}

std::string WorkTree::run(const platform::Path& where, const std::vector<std::string>& arguments) const {
  platform::Command git = command(where, arguments);
  git.variables.value().merge(platform::own_variables());
  const platform::Captured done = platform::capture(std::move(git), std::chrono::minutes(30));
  if (!done.ok()) throw FetchError("git could not write a commit's files: " + without_logins(done.errors));
  return done.output;
}

std::vector<std::string> WorkTree::less_skipped(std::vector<std::string> arguments) const {
  arguments.reserve(arguments.size() + skipped_.size());
  for (const std::string& pathspec : skipped_) arguments.push_back(":(exclude)" + pathspec);
  return arguments;
}

void WorkTree::check_out(const std::string& commit, bool uses_own_lfs) const {
  std::filesystem::create_directories(folder_);
  run(root_, {"read-tree", commit});
  std::vector<std::string> arguments;
  if (!uses_own_lfs)
    arguments = {"-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false"};
  arguments.insert(arguments.end(), {"checkout-index", "--all", "--force"});
  run(folder_, arguments);
  if (folder_ != root_) replace_links_by_copies();
}

// The export lasts only until its snapshot is taken, so a link to the rest of the repository becomes a copy.
void WorkTree::replace_links_by_copies() const {
  namespace fs = std::filesystem;
  using platform::is_within;
  std::vector<fs::path> links;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder_)) {
    if (entry.is_symlink()) links.push_back(entry.path());
  }
  for (const fs::path& link : links) {
    const fs::path target = (link.parent_path() / fs::read_symlink(link)).lexically_normal();
    if (is_within(target, folder_) || is_within(folder_, target) || !is_within(target, root_)) continue;
    const std::string wanted = ":(literal)" + target.lexically_relative(root_).string();
    if (run(root_, {"ls-files", "--", wanted}).empty()) continue;
    run(root_, {"restore", "--", wanted});
    fs::remove(link);
    fs::copy(target, link, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

std::map<std::string, std::string> WorkTree::submodules() const {
  return submodules_in(run(folder_, less_skipped({"ls-files", "-z", "--stage", "--", "."})));
}

std::map<std::string, std::string> submodules_in(const std::string& listing) {
  std::map<std::string, std::string> pinned;
  for (const std::string_view entry : split(listing, '\0')) {
    if (!entry.starts_with(kSubmoduleMode)) continue;
    const std::size_t begin = kSubmoduleMode.size();
    pinned.emplace(entry.substr(entry.find('\t') + 1), entry.substr(begin, entry.find(' ', begin) - begin));
  }
  return pinned;
}

std::vector<std::string> WorkTree::lfs_pointers() const {
  const std::string listing = run(folder_, less_skipped({"ls-files", "-z", "--", kLfsFiles}));
  std::vector<std::string> pointers;
  for (const std::string_view path : split(listing, '\0')) {
    if (std::filesystem::is_regular_file(std::filesystem::symlink_status(folder_ / path)) &&
        platform::read_range(folder_ / path, 0, kLfsPointer.size()) == kLfsPointer)
      pointers.emplace_back(path);
  }
  return pointers;
}

// Unlike checkout-index, restore lets git-lfs ask for many files in one call.
void WorkTree::fetch_lfs_files(const Remote& remote, const std::string& lfs_config) const {
  const platform::Path own = root_ / ".lfsconfig";
  const platform::Path aside = scratch_ / "lfsconfig";
  const bool has_own = std::filesystem::exists(std::filesystem::symlink_status(own));
  if (has_own) std::filesystem::rename(own, aside);
  platform::replace_file(own, lfs_config);
  run_with_remote(remote,
                  command(folder_, less_skipped({"-c", "filter.lfs.process=git-lfs filter-process", "-c",
                                                 "filter.lfs.required=true", "restore", "--quiet", "--", kLfsFiles,
                                                 ":(exclude,icase).lfsconfig"})),
                  "fetching files from Git LFS failed");
  std::filesystem::remove(own);
  if (has_own) std::filesystem::rename(aside, own);
}

}  // namespace meshci::operations
