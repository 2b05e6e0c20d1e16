#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/core/problem.h"

namespace meshci {

// Small enough that the product of four axes fits in 64 bits.
constexpr std::int64_t kMaxAxisSize = 1 << 15;
constexpr std::int64_t kMaxBatchSize = 1 << 30;

struct Mesh;

// A broken start-up rule, in words.
struct Violation {
  std::string message;
  std::string key;               // The setting to look at.
  std::string fix;               // A fix that keeps the number of ranks.
  std::string related_key;       // The setting to look at if the recipe does not write `key`.
  bool key_has_default = false;  // The framework gives `key` a value that the user may not expect.
};

// What makes one framework's jobs fail at start-up. The functions are pure. `world` is the number of ranks.
struct MeshRules {
  // It formats no text, since sizing calls it for thousands of counts.
  std::vector<ProblemCode> (*broken)(const Mesh& mesh, std::int64_t world);
  Violation (*explain)(ProblemCode rule, const Mesh& mesh, std::int64_t world);
  // The closest mesh that `meshci-probe train` accepts, for a rehearsal.
  Mesh (*for_probe)(const Mesh& mesh, std::int64_t world);
  bool uses_every_rank;  // If so, a mesh with every size given determines the number of ranks.
};

// The sizes of the parallel axes, and the batch that is split over them. Every size is at least 1.
struct Mesh {
  std::reference_wrapper<const MeshRules> rules;  // It has no default, so that no format gets the rules of another.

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

  // Only torchtitan has the rest.
  std::int64_t etp = 1;
  bool has_global_batch = true;
  // Since August 2026 it counts tokens. The global batch is then in tokens too, and the local one in microbatches.
  std::optional<std::int64_t> microbatch_tokens;
  std::int64_t sequence_shards = 1;  // The number of ranks that share a microbatch's tokens.

  // The ranks that hold one copy of the model.
  std::int64_t replica() const;
  std::int64_t dp_on(std::int64_t world) const;
  std::vector<ProblemCode> broken_rules(std::int64_t world) const { return rules.get().broken(*this, world); }
};

}  // namespace meshci
