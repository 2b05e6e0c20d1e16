#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <utility>

#include "scheduler/policy/planner.h"

namespace meshci::policy {
namespace {

// A name is also a folder's name, and a word that people type.
std::string plain_name(const std::string& text) {
  constexpr std::size_t kLongest = 150;
  std::string name = text.substr(0, kLongest);
  const auto is_odd = [](unsigned char letter) {
    return std::isalnum(letter) == 0 &&
           std::string_view("_.,=+").find(static_cast<char>(letter)) == std::string_view::npos;
  };
  std::ranges::replace_if(name, is_odd, '-');
  return name.find_first_not_of('.') == std::string::npos ? "job" : name;
}

// From shortest to longest. The last is unique.
std::vector<std::string> candidates_for(const Recipe& recipe, std::size_t index) {
  const bool is_named = !recipe.name.empty();
  const std::filesystem::path path = is_named ? recipe.name : recipe.path;
  const std::string variant = recipe.variant ? "_" + *recipe.variant : "";
  std::vector<std::string> names = {is_named ? plain_name(path.filename()) : path.stem().string() + variant};
  for (auto folder = path.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    names.push_back(folder.filename().string() + "-" + names.back());
  }
  names.push_back(is_named ? names.front() + "-" + std::to_string(index + 1) : recipe.path + variant);
  return names;
}

}  // namespace

std::vector<std::string> job_names(const std::vector<Recipe>& recipes) {
  std::vector<std::vector<std::string>> candidates;
  candidates.reserve(recipes.size());
  for (const Recipe& recipe : recipes) candidates.push_back(candidates_for(recipe, candidates.size()));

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

}  // namespace meshci::policy
