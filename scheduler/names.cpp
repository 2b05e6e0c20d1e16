#include "scheduler/names.h"

#include <filesystem>
#include <map>
#include <utility>

namespace meshci::scheduler {
namespace {

// From shortest to longest. The last holds the whole path, so it is unique.
std::vector<std::string> candidates_for(const Recipe& recipe) {
  const std::filesystem::path path = recipe.path;
  const std::string variant = recipe.variant ? "_" + *recipe.variant : "";
  std::vector<std::string> names = {path.stem().string() + variant};
  for (auto folder = path.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    names.push_back(folder.filename().string() + "-" + names.back());
  }
  names.push_back(recipe.path + variant);
  return names;
}

}  // namespace

std::vector<std::string> job_names(const std::vector<Recipe>& recipes) {
  std::vector<std::vector<std::string>> candidates;
  candidates.reserve(recipes.size());
  for (const Recipe& recipe : recipes) candidates.push_back(candidates_for(recipe));

  // Each round, every job whose name is shared moves on to its next one.
  for (bool moved = true; std::exchange(moved, false);) {
    std::map<std::string, int> uses;
    for (const auto& names : candidates) ++uses[names.front()];
    const auto move_on = [&](std::size_t keep) {
      for (auto& names : candidates) {
        if (uses[names.front()] == 1 || names.size() <= keep) continue;
        names.erase(names.begin());
        moved = true;
      }
    };
    move_on(2);
    if (!moved) move_on(1);  // The whole path is a last resort.
  }
  std::vector<std::string> chosen;
  chosen.reserve(candidates.size());
  for (const auto& names : candidates) chosen.push_back(names.front());
  return chosen;
}

}  // namespace meshci::scheduler
