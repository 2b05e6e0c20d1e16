#include "probes/device/memory_tracker.h"

#include <algorithm>
#include <cstdio>

namespace meshci::probes {

std::size_t Usage::peak() const { return std::ranges::max(peak_of_phase); }

void MemoryTracker::restart(std::size_t budget, std::size_t limit) {
  const std::lock_guard lock(mutex_);
  budget_ = budget;
  limit_ = limit;
  phase_ = Phase::weights;
  usage_ = {};
}

void MemoryTracker::enter(Phase phase) {
  const std::lock_guard lock(mutex_);
  phase_ = phase;
  std::size_t& peak = usage_.peak_of_phase[static_cast<std::size_t>(phase)];
  peak = std::max(peak, held_);
}

bool MemoryTracker::take(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::size_t wanted = held_ + bytes;
  usage_.last = {phase_, bytes, held_};
  std::size_t& peak = usage_.peak_of_phase[static_cast<std::size_t>(phase_)];
  peak = std::max(peak, wanted);
  if (wanted > budget_ && !usage_.first_over_budget) usage_.first_over_budget = usage_.last;
  if (wanted > limit_) return false;
  held_ = wanted;
  return true;
}

void MemoryTracker::give_back(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  held_ -= bytes;
}

std::size_t MemoryTracker::held() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

Usage MemoryTracker::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

std::string size_text(std::size_t bytes) {
  constexpr const char* kUnits[] = {"KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024 && unit + 1 < std::size(kUnits); ++unit) size /= 1024;
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%.2f %s", size, kUnits[unit]);
  return text.data();
}

}  // namespace meshci::probes
