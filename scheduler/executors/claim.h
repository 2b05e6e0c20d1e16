#pragma once

// An attempt's claim is a symbolic link, which even NFS makes whole or not at all. Its target is text: the batch job's
// id and the time in microseconds, or the word `withdrawn`.

#include <cstdint>
#include <optional>
#include <string>

#include "common/core/engine.h"
#include "common/core/launch.h"
#include "common/core/time.h"

namespace meshci::executors {

struct Claim {
  std::optional<std::int64_t> job_id;  // Empty if the driver made it.
  Time made_at;
};

std::optional<Claim> read_claim(const AttemptDir& dir);

// Does nothing if a batch job was first.
void claim_for_driver(const AttemptDir& dir);

// Lines of bash that make the claim, or else end the script.
std::string claiming_lines(const AttemptDir& dir, const Engine& engine);

}  // namespace meshci::executors
