#include "probes/checks/slow_ranks.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <thread>
#include <tuple>

#include "probes/device/arrays.h"
#include "probes/ranks/wire.h"

namespace meshci::probes {
namespace {

constexpr double kSlowRatio = 2;
// A rank is named only if it is slow in every one of these measurements, each of which is its best of several tries.
constexpr std::size_t kMeasurements = 3;
constexpr std::size_t kTries = 3;
// Ranks that share a device take turns on it, and a turn can be this long.
constexpr double kSharedNoiseSeconds = 0.03;
constexpr double kGpuNoiseSeconds = 2e-4;

class Stopwatch {
 public:
  Stopwatch(Backend& backend, std::size_t bytes, std::chrono::milliseconds delay)
      : backend_(backend),
        delay_(delay),
        square_(filled(backend, DType::bf16, side(), side(), 1)),
        sent_(filled(backend, DType::f32, bytes / 256, 64, 1)),
        received_(backend.allocate_like(sent_)) {}

  double computing() {
    return best_of_tries([&] { product_of(backend_, square_, false, square_, false); });
  }

  // Times an exchange with the faster of this rank's two partners at that distance.
  double exchanging(std::size_t distance) {
    Group& world = backend_.world();
    double best = HUGE_VAL;
    for (const auto& round : pair_rounds(world.size(), distance)) {
      for (const auto& [one, other] : round) {
        if (one != world.rank() && other != world.rank()) continue;
        const Transfer send{one + other - world.rank(), sent_};
        const Transfer receive{send.peer, received_};
        best = std::min(best, best_of_tries([&] { world.transfer({&send, 1}, {&receive, 1}); }));
      }
    }
    return best;
  }

 private:
  std::size_t side() const { return backend_.traits().is_gpu ? 64 * backend_.traits().processors : 256; }

  double best_of_tries(const std::function<void()>& work) {
    double best = HUGE_VAL;
    for (std::size_t tries = 0; tries < kTries; ++tries) {
      best = std::min(best, seconds_taken(backend_, [&] {
                        std::this_thread::sleep_for(delay_);
                        work();
                      }));
    }
    return best;
  }

  Backend& backend_;
  std::chrono::milliseconds delay_;
  Buffer square_, sent_, received_;
};

using Seconds = std::vector<double>;
using Judge = std::function<SlowRanks(const Seconds& of_rank)>;

// Every rank gets the same answer, so all stop after the same measurement.
SlowRanks confirmed(const std::function<Seconds()>& time_all, const Judge& judge) {
  SlowRanks slow = judge(time_all());
  for (std::size_t measurement = 1; measurement < kMeasurements && !slow.ranks.empty(); ++measurement) {
    const SlowRanks again = judge(time_all());
    std::erase_if(slow.ranks, [&](std::size_t rank) { return std::ranges::count(again.ranks, rank) == 0; });
    slow.ratio = std::min(slow.ratio, again.ratio);
  }
  return slow;
}

// Returns the longest time that is left after dropping the slowest one in `one_in`, so with 2 it is the median.
double usual_of(Seconds seconds, std::size_t one_in) {
  std::ranges::sort(seconds);
  return seconds[seconds.size() - 1 - std::max<std::size_t>(1, seconds.size() / one_in)];
}

double limit_above(double usual, double noise) { return std::max(kSlowRatio * usual, usual + noise); }

SlowRanks slower_than(double usual, const Seconds& seconds_of_rank, double noise) {
  SlowRanks slow{.ratio = std::ranges::max(seconds_of_rank) / usual};
  for (std::size_t rank = 0; rank < seconds_of_rank.size(); ++rank) {
    if (seconds_of_rank[rank] > limit_above(usual, noise)) slow.ranks.push_back(rank);
  }
  return slow;
}

}  // namespace

SlowRanks find_slow_ranks(Backend& backend, std::size_t bytes, std::chrono::milliseconds delay) {
  const std::size_t ranks = backend.world_size();
  if (ranks == 1) return {};
  Stopwatch stopwatch(backend, bytes, delay);
  const auto of_all = [&](double mine) { return unpack<double>(backend.store().exchange(pack(std::vector{mine}))); };
  const bool has_own_gpu = backend.traits().is_gpu && backend.traits().sharers == 1;
  const double noise = std::ranges::max(of_all(has_own_gpu ? kGpuNoiseSeconds : kSharedNoiseSeconds));
  // Distant partners are a third of the way round, so that a rank's two differ.
  const std::size_t distance = std::max<std::size_t>(1, ranks / 3);

  Seconds with_neighbours;
  const Judge by_median = [&](const Seconds& seconds) { return outliers(seconds, noise); };
  const std::tuple<const char*, std::function<Seconds()>, Judge> tasks[] = {
      {"to compute", [&] { return of_all(stopwatch.computing()); }, by_median},
      {"to exchange with its neighbours", [&] { return with_neighbours = of_all(stopwatch.exchanging(1)); }, by_median},
      {"to exchange with distant ranks", [&] { return of_all(stopwatch.exchanging(distance)); },
       [&](const Seconds& seconds) { return distant_outliers(seconds, with_neighbours, noise); }}};
  for (const auto& [task, time_all, judge] : tasks) {
    SlowRanks slow = confirmed(time_all, judge);
    slow.task = task;
    if (!slow.ranks.empty()) return slow;
  }
  return {};
}

SlowRanks outliers(const Seconds& seconds_of_rank, double noise) {
  return slower_than(usual_of(seconds_of_rank, 2), seconds_of_rank, noise);
}

SlowRanks distant_outliers(const Seconds& seconds_of_rank, const Seconds& with_neighbours, double noise) {
  const double fast_link_limit = limit_above(usual_of(with_neighbours, 2), noise);
  Seconds over_slow_links;
  std::ranges::copy_if(seconds_of_rank, std::back_inserter(over_slow_links),
                       [&](double seconds) { return seconds > fast_link_limit; });
  // A boundary between nodes or racks never leaves just one rank with both its partners beyond it.
  const Seconds& peers = over_slow_links.size() > 1 ? over_slow_links : seconds_of_rank;
  return slower_than(usual_of(peers, 8), seconds_of_rank, noise);
}

std::vector<std::vector<std::pair<std::size_t, std::size_t>>> pair_rounds(std::size_t world_size,
                                                                          std::size_t distance) {
  std::vector<std::vector<std::pair<std::size_t, std::size_t>>> rounds;
  std::vector<std::set<std::size_t>> busy_in(world_size);
  for (std::size_t one = 0; one < world_size; ++one) {
    const std::size_t other = (one + distance) % world_size;
    std::size_t round = 0;
    while (busy_in[one].contains(round) || busy_in[other].contains(round)) ++round;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].emplace_back(one, other);
    busy_in[one].insert(round);
    busy_in[other].insert(round);
  }
  return rounds;
}

double seconds_taken(Backend& backend, const std::function<void()>& work) {
  backend.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  backend.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace meshci::probes
