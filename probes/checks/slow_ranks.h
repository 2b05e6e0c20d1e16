// Finds a rank that holds the others up. In a collective all ranks wait for it and look alike, so each is timed apart:
// alone at a product, and in pairs, with near and with far partners. A slow rank is slow with both partners of a kind.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "probes/device/backend.h"

namespace meshci::probes {

struct SlowRanks {
  Sizes ranks;
  std::string task;  // Such as "to compute".
  double ratio = 0;  // Of the slowest one's time to the median.
};

// Every rank must call it, and all get the answer. `delay` is added to each of this rank's times, to plant a fault.
SlowRanks find_slow_ranks(Backend& backend, std::size_t bytes, std::chrono::milliseconds delay);

// The ranks that take several times the median, and at least `noise` seconds more.
SlowRanks outliers(const std::vector<double>& seconds_of_rank, double noise);

// The pairs (r, r + distance) around the world, in rounds in which no rank appears twice.
std::vector<std::vector<std::pair<std::size_t, std::size_t>>> pair_rounds(std::size_t world_size, std::size_t distance);

// Until the device has finished it.
double seconds_taken(Backend& backend, const std::function<void()>& work);

}  // namespace meshci::probes
