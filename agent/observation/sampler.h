#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "agent/observation/rank_peaks.h"
#include "agent/system/background.h"

namespace meshci::agent {

// Until it is stopped, posts what the job's processes and GPUs use as Samples, and their file traffic as Busy.
// `visible_gpus` is the job's CUDA_VISIBLE_DEVICES.
void sample_until_stopped(const std::optional<std::string>& visible_gpus, RankPeaks rank_peaks, Mailbox& mailbox,
                          const std::stop_token& stop);

}  // namespace meshci::agent
