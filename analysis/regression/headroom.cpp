#include <algorithm>

#include <fmt/core.h>

#include "analysis/regression/golden.h"

namespace meshci::regression {
namespace {

bool is_well_above(double one, double other) { return one > (other * 1.02) + 0.02; }

struct Rise {
  double gib = 0;
  std::string where;
};

// Returns the rises of the peak that have not been undone since, newest first.
std::vector<Rise> rises_in(std::span<const Peak> peaks) {
  std::vector<Rise> rises;
  double floor = peaks.back().gib;
  for (std::size_t index = peaks.size() - 1; index > 0; --index) {
    // A return from one low night is not a rise, and neither is one high night.
    const double before = std::max(peaks[index - 1].gib, index > 1 ? std::min(peaks[index - 2].gib, floor) : 0);
    const double after = std::min(peaks[index].gib, floor);
    if (!is_well_above(after, before)) continue;
    floor = before;
    const std::string from = peaks[index - 1].commit.substr(0, 8);
    const std::string to = peaks[index].commit.substr(0, 8);
    rises.push_back({after - before, to.empty()   ? "with the uncommitted changes"
                                     : from == to ? fmt::format("at {} with no new commit", to)
                                                  : fmt::format("in {}..{}", from, to)});
  }
  return rises;
}

}  // namespace

// A job may print more than its tensors hold: the allocator's cache, or memory that is not PyTorch's. What nvidia-smi
// sees always includes the cache, and so comes last.
std::optional<GpuPeak> gpu_peak_of(const Metrics& metrics) {
  const Usage& usage = metrics.usage;
  if (usage.peak_allocated_gib && !is_well_above(metrics.peak_mem_gib.value_or(0), *usage.peak_allocated_gib))
    return GpuPeak{"peak_allocated_gib", *usage.peak_allocated_gib, usage.fullest_rank};
  if (metrics.peak_mem_gib) return GpuPeak{"peak_mem_gib", *metrics.peak_mem_gib, std::nullopt};
  if (usage.peak_gpu_mem_gib) return GpuPeak{"peak_gpu_mem_gib", *usage.peak_gpu_mem_gib, std::nullopt};
  return std::nullopt;
}

std::optional<Finding> check_headroom(std::span<const Peak> peaks, double capacity_gib, double least_share,
                                      std::optional<int> rank) {
  const double share = peaks.back().gib / capacity_gib;
  if (least_share == 0 || share < 1 - least_share) return std::nullopt;
  const std::vector<Rise> rises = rises_in(peaks);
  std::string message =
      fmt::format("peak {} {:.0f}% of the device: {:.4g} of {:.4g} GiB",
                  rises.empty() ? "is" : fmt::format("rose {:.3g} GiB {} and is now", rises[0].gib, rises[0].where),
                  100 * share, peaks.back().gib, capacity_gib);
  if (rank) message += fmt::format(" on rank {}", *rank);
  if (const auto largest = std::ranges::max_element(rises, {}, &Rise::gib); largest != rises.begin())
    message += fmt::format("; before that it rose {:.3g} GiB {}", largest->gib, largest->where);
  return Finding{FindingKind::low_headroom, Severity::warning, "mem", std::nullopt, message};
}

}  // namespace meshci::regression
