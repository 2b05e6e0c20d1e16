#pragma once

// The kl probe: how far one set of logits is from another, token by token.

#include <cstddef>

#include "probes/checks/report.h"
#include "probes/checks/safetensors.h"
#include "probes/device/backend.h"

namespace meshci::probes {

// A row must fit in memory, and its columns in a GPU thread's 32 bits.
inline constexpr std::size_t kMaxVocabulary = 1 << 26;

struct KlLimits {
  double threshold = 5e-3;
  std::size_t min_prefix = 0;
};

// The two tensors have the same vocabulary and the same number of tokens, at least one. Each rank streams a share.
Report probe_kl(Backend& backend, const StoredTensor& reference, const StoredTensor& candidate, const KlLimits& limits);

// Runs the built-in case, which every rank computes in full. `round_frequencies` injects a real fault: a cast of the
// model to bf16 that also rounds the rotary frequencies.
Report probe_rotary_kl(Backend& backend, bool round_frequencies, const KlLimits& limits);

// Allocates the buffer that Backend::kl_sums writes.
Buffer allocate_kl_sums(Backend& backend, std::size_t rows);
// Returns the sums of each row.
std::vector<KlSums> kl_sums_of(Backend& backend, const Buffer& reference, const Buffer& candidate);

// rotary_case.cpp: One head of rotary attention over a long context, and a head of logits above it. Both give tokens x
// vocabulary.

// Computes the logits on the host, in double precision.
Buffer rotary_reference(Backend& backend);
// Computes the logits on the back end in fp32, with frequencies that were rounded to the given dtype.
Buffer rotary_logits(Backend& backend, DType frequencies);

}  // namespace meshci::probes
