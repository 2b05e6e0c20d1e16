#include "common/platform/gpus.h"

#include <algorithm>
#include <cstdlib>

#include "common/core/text.h"
#include "common/platform/process.h"

namespace meshci::platform {

std::vector<std::string> visible_gpus() {
  const auto listing =
      output_of({"nvidia-smi", "--query-gpu=index", "--format=csv,noheader"}, std::chrono::seconds(20));
  std::vector<std::string> present;
  for (const std::string& line : words_in(listing.value_or(""), "\n")) {
    // Warnings share standard output with the list.
    if (const auto words = words_in(line, ", \t\r"); !words.empty() && parse_number<unsigned>(words[0]))
      present.push_back(words[0]);
  }
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (present.empty() || chosen == nullptr) return present;

  // Like CUDA, stop at the first entry that names no device.
  std::vector<std::string> visible = words_in(chosen, ", \t\r\n");
  const auto invalid = std::ranges::find_if(visible, [&](const std::string& entry) {
    return !entry.starts_with("GPU-") && !entry.starts_with("MIG-") && std::ranges::count(present, entry) == 0;
  });
  visible.erase(invalid, visible.end());
  return visible;
}

}  // namespace meshci::platform
