// Counts the bytes that a back end's buffers hold.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace meshci::probes {

inline constexpr double kGib = 1 << 30;

enum class Phase { weights, forward, loss, backward, optimizer };
inline constexpr std::array<std::string_view, 5> kPhaseNames = {"weights", "forward", "loss", "backward", "optimizer"};

struct Request {
  Phase phase = Phase::weights;
  std::size_t bytes = 0;
  std::size_t held = 0;  // The bytes that were held when it was made.
};

struct Usage {
  // These count a request that was then refused.
  std::array<std::size_t, kPhaseNames.size()> peak_of_phase{};
  std::optional<Request> first_over_budget;
  Request last;

  std::size_t peak() const;
};

class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class MemoryTracker {
 public:
  static constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

  // Forgets the usage so far. From now on a request past `budget` is noted, and one past `limit` is refused.
  void restart(std::size_t budget = kNoLimit, std::size_t limit = kNoLimit);
  void enter(Phase phase);

  // Returns false if the request would pass the limit.
  bool take(std::size_t bytes);
  void give_back(std::size_t bytes);

  std::size_t held() const;
  Usage usage() const;

 private:
  mutable std::mutex mutex_;
  std::size_t held_ = 0;
  std::size_t budget_ = kNoLimit;
  std::size_t limit_ = kNoLimit;
  Phase phase_ = Phase::weights;
  Usage usage_;
};

// Formats a size as PyTorch does: "48.00 GiB" or "1.50 MiB".
std::string size_text(std::size_t bytes);

}  // namespace meshci::probes
