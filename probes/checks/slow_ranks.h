// Finds a rank that holds the others up. In a collective all ranks wait for it and look alike, so each is timed
// separately: alone at a matrix product, and in pairs with near and far partners. A slow rank is slow with both its
// partners.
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
  double ratio = 0;  // The slowest rank's time divided by the usual time.
};

// Every rank must call it, and all get the answer. `delay` is added to each of this rank's times, to inject a fault.
SlowRanks find_slow_ranks(Backend& backend, std::size_t bytes, std::chrono::milliseconds delay);

// Returns the ranks that take twice the median time, and at least `noise` seconds more.
SlowRanks outliers(const std::vector<double>& seconds_of_rank, double noise);

// The same for exchanges with distant ranks, some of which are slow by design: NVLink may join a node, or a whole rack,
// and a job may have few ranks outside its largest. So ranks that are slower than neighbours usually are together are
// measured only against each other, and against the slowest of them once an eighth are set aside.
SlowRanks distant_outliers(const std::vector<double>& seconds_of_rank, const std::vector<double>& with_neighbours,
                           double noise);

// Returns the pairs (r, r + distance) around the world, in rounds in which no rank appears twice.
std::vector<std::vector<std::pair<std::size_t, std::size_t>>> pair_rounds(std::size_t world_size, std::size_t distance);

// Times `work` until the device has finished it.
double seconds_taken(Backend& backend, const std::function<void()>& work);

}  // namespace meshci::probes
