#include "common/platform/gpus.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>

#include "common/platform/process.h"

namespace meshci::platform {
namespace {

std::vector<std::string> words_of(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

bool is_index(const std::string& word) {
  return std::ranges::all_of(word, [](unsigned char letter) { return std::isdigit(letter) != 0; });
}

}  // namespace

std::vector<std::string> visible_gpus() {
  const auto listing =
      output_of({"nvidia-smi", "--query-gpu=index", "--format=csv,noheader"}, std::chrono::seconds(20));
  std::istringstream lines(listing.value_or(""));
  std::vector<std::string> present;
  for (std::string line; std::getline(lines, line);) {
    // Warnings share standard output with the list.
    if (const auto words = words_of(line); !words.empty() && is_index(words[0])) present.push_back(words[0]);
  }
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (present.empty() || chosen == nullptr) return present;

  // Like CUDA, stop at the first entry that names no device.
  std::vector<std::string> visible = words_of(chosen);
  const auto invalid = std::ranges::find_if(visible, [&](const std::string& entry) {
    return !entry.starts_with("GPU-") && !entry.starts_with("MIG-") && std::ranges::count(present, entry) == 0;
  });
  visible.erase(invalid, visible.end());
  return visible;
}

}  // namespace meshci::platform
