#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::agent {

struct StepLineLimits {
  std::int64_t bytes = 512 << 20;
  std::int64_t lines = 5'000'000;
  std::int64_t non_finite_bytes = 4 << 20;  // This is allowed on top of the other two limits.
};

// Picks likely step lines out of output that has to be dropped. It only looks for words, and leaves the parsing to the
// driver. Once its limits are reached, it picks only lines that may report a loss that is not finite.
class StepLineFilter {
 public:
  StepLineFilter() = default;
  // "loss" is always one of the words. See Launch::step_words for the others.
  explicit StepLineFilter(const std::vector<std::string>& words, StepLineLimits limits = {});

  // Returns the lines to keep. `lines` must be whole lines.
  std::string keep(std::string_view lines);

 private:
  std::vector<std::string> words_ = {"loss"};
  StepLineLimits left_;
};

}  // namespace meshci::agent
