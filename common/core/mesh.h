#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace meshci {

// Small enough that the product of four axes fits in 64 bits.
constexpr std::int64_t kMaxAxisSize = 1 << 15;
constexpr std::int64_t kMaxBatchSize = 1 << 30;

// Whose start-up rules a mesh is held to.
enum class Framework { automodel, torchtitan };

// The sizes of the parallel axes, and the batch that is split over them. Every size is at least 1.
struct Mesh {
  std::optional<std::int64_t> dp;  // If unset, whatever the other axes leave.
  std::int64_t dp_replicate = 1;
  std::int64_t tp = 1;
  std::int64_t cp = 1;
  std::int64_t pp = 1;
  std::int64_t ep = 1;

  std::int64_t global_batch = 32;
  std::int64_t local_batch = 1;
  std::int64_t microbatch = 1;

  std::string strategy;
  bool has_pipeline_block = false;
  std::optional<std::int64_t> experts;  // The model's, where that is known.

  Framework framework = Framework::automodel;
  // Only torchtitan has the rest.
  std::int64_t etp = 1;
  bool has_global_batch = true;
  // Since August 2026 it counts tokens. The global batch is then in tokens too, and the local one in microbatches.
  std::optional<std::int64_t> microbatch_tokens;
  std::int64_t sequence_shards = 1;  // Among which a microbatch's tokens are shared out.

  // The ranks that hold one copy of the model.
  std::int64_t replica() const;
  std::int64_t dp_on(std::int64_t world) const;
};

}  // namespace meshci
