#include "server/operations/claims.h"

#include <algorithm>
#include <cctype>

#include "common/core/text.h"

namespace meshci::operations {

std::optional<std::string> Claims::claim(const std::string& path) {
  const auto [entry, is_new] = known_.try_emplace(path);
  if (!is_new) return entry->second;
  std::error_code ignored;
  for (const std::string& name : {std::filesystem::relative(tree_ / path, tree_, ignored).string(), path}) {
    if (!changed_.contains(name)) continue;
    claimed_.insert(name);
    entry->second = name;
  }
  return entry->second;
}

std::vector<std::string> Claims::claim(const PlannedJob& job) {
  std::vector<std::string> changed;
  if (auto recipe = claim(job.recipe)) changed.push_back(std::move(*recipe));
  for (const std::string& path : job.inputs) {
    if (auto input = path == job.recipe ? std::nullopt : claim(path)) changed.push_back(std::move(*input));
  }
  return changed;
}

bool names_file(const Work& work, const platform::Path& path) {
  const std::string name = path.filename();
  return has(work.command, path.extension() == ".py" ? path.stem().string() : name) || has(work.config, name);
}

std::set<std::string> names_in(std::string_view text, std::string_view marks) {
  const auto is_in_name = [&](char one) {
    const auto byte = static_cast<unsigned char>(one);
    return std::isalnum(byte) != 0 || byte >= 0x80 || one == '_' || marks.find(one) != std::string_view::npos;
  };
  std::set<std::string> names;
  while (!text.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_name) - text.begin());
    if (size > 0) names.emplace(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return names;
}

}  // namespace meshci::operations
