#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace meshci {

// Whether a job in this state, as Slurm spells it, has ended for good.
inline bool is_final_slurm_state(std::string_view state) {
  constexpr auto kFinal = std::to_array<std::string_view>({"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL",
                                                           "PREEMPTED", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE"});
  return std::ranges::count(kFinal, state) > 0;
}

}  // namespace meshci
