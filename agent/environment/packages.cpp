#include <algorithm>
#include <functional>

#include "agent/environment/software.h"
#include "agent/system/file_access.h"

namespace meshci::agent {
namespace {

namespace fs = std::filesystem;
using platform::Path;

// This many packages, with names and versions of 100 letters, still fit in one record of the spool.
constexpr std::size_t kMostPackages = 5000;
// The listing of a folder is limited, since a huge data set's folder may be on the search path.
constexpr int kMostEntries = 100'000;
constexpr std::size_t kHeadBytes = 4096;

// The newest come first, since `pip install --target` leaves the older version's record behind.
std::vector<Path> records_in(const Path& folder) {
  if (folder.extension() == ".egg") return {folder / "EGG-INFO"};
  std::vector<std::pair<fs::file_time_type, std::string>> dated;
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  for (int count = 0; !error && entry != fs::directory_iterator() && count < kMostEntries; entry.increment(error)) {
    ++count;
    const std::string name = entry->path().filename();
    // pip renames with a tilde what it is about to remove.
    if (name.starts_with('~') || (!name.ends_with(".dist-info") && !name.ends_with(".egg-info"))) continue;
    std::error_code ignored;
    if (dated.size() < kMostPackages) dated.emplace_back(entry->last_write_time(ignored), name);
  }
  std::ranges::sort(dated, std::greater());
  std::vector<Path> records;
  records.reserve(dated.size());
  for (const auto& [time, name] : dated) records.push_back(folder / name);
  return records;
}

std::string metadata_of(const Path& record) {
  if (record.extension() == ".dist-info") return head_of(record / "METADATA", kHeadBytes);
  const std::string text = head_of(record / "PKG-INFO", kHeadBytes);
  return text.empty() ? head_of(record, kHeadBytes) : text;  // distutils wrote one file.
}

// Recognises the record that `setup.py develop` leaves. An installed package's record has its version in its name,
// except for Debian's, which lie in dist-packages.
bool is_in_source_tree(const Path& record) {
  return record.extension() == ".egg-info" && record.stem().string().find('-') == std::string::npos &&
         !record.parent_path().filename().string().ends_with("-packages");
}

}  // namespace

Packages packages_in(const std::vector<Path>& search_path, const Path& checkout) {
  std::error_code ignored;
  const std::string real_checkout = fs::weakly_canonical(checkout, ignored);
  Packages packages;
  for (const Path& folder : search_path) {
    for (const Path& record : records_in(folder)) {
      if (packages.size() == kMostPackages) return packages;
      const std::string metadata = metadata_of(record);
      const std::string name = normalised_name(header_in(metadata, "Name"));
      const std::string version = plain_version(header_in(metadata, "Version"));
      if (name.empty() || version.empty()) continue;
      const std::string origin = head_of(record / "direct_url.json", kHeadBytes);
      packages.try_emplace(
          name, is_in_source_tree(record) ? "editable" : version_with_origin(version, origin, real_checkout));
    }
  }
  return packages;
}

}  // namespace meshci::agent
