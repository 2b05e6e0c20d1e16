#include "agent/hook/tree_listing.h"

#include <iostream>
#include <vector>

#include "agent/hook/record_lines.h"
#include "common/core/text.h"
#include "common/platform/files.h"

namespace meshci::agent {
namespace {

constexpr std::size_t kMostListingBytes = 32 << 20;

platform::Path listing_file(const AttemptDir& dir) { return dir.imports() / "tree"; }

// Each entry is a letter for its kind, its path and a NUL.
std::string walk_tree(const Launch& launch) {
  const std::set<std::string> ignored(launch.origin.ignored.begin(), launch.origin.ignored.end());
  std::string text;
  for (std::vector<std::string> waiting = {"."}; !waiting.empty();) {
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    text += 'd' + folder + '\0';
    for (const auto& entry : std::filesystem::directory_iterator(platform::Path(launch.checkout) / folder)) {
      const std::string path = name_in(folder, entry.path().filename());
      if (ignored.contains(path)) continue;
      if (!entry.is_symlink() && entry.is_directory()) {
        waiting.push_back(path);
      } else {
        text += (entry.is_symlink() ? 'l' : 'f') + path + '\0';
      }
      if (text.size() > kMostListingBytes) throw EnvironmentError("the tree has too many files to be watched");
    }
  }
  return text;
}

}  // namespace

void save_tree_listing(const Launch& launch, const AttemptDir& dir) {
  try {
    std::filesystem::create_directories(dir.imports());
    platform::replace_file(listing_file(dir), walk_tree(launch));
  } catch (const std::exception& error) {
    std::cerr << "ci-agent: " << error.what() << '\n';
  }
}

std::optional<TreeListing> saved_tree_listing(const AttemptDir& dir) {
  const std::string text = read_record(listing_file(dir), 2 * kMostListingBytes);
  if (text.empty()) return std::nullopt;
  TreeListing listing;
  for (const std::string_view entry : split(text, '\0')) {
    if (entry.starts_with('f')) listing.files.emplace(entry.substr(1));
    if (entry.starts_with('d')) listing.folders.emplace(entry.substr(1));
    if (entry.starts_with('l')) listing.links.emplace(entry.substr(1));
  }
  return listing;
}

}  // namespace meshci::agent
