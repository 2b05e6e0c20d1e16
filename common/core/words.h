#pragma once

// What people read in place of an enum's name. The names themselves are for JSON, the store and rule files.

#include <string>

#include "common/core/diagnosis.h"
#include "common/core/finding.h"
#include "common/core/text.h"

namespace meshci {

// "over budget"
template <NamedEnum Enum>
std::string words_of(Enum value) {
  return replace_all(std::string(name_of(value)), "_", " ");
}

inline std::string words_of(Category category) {
  if (category == Category::cuda_oom) return "CUDA OOM";
  if (category == Category::host_oom) return "host OOM";
  if (category == Category::cuda_error) return "CUDA error";
  if (category == Category::gpu_hardware) return "GPU hardware";
  return words_of<Category>(category);
}

// Each is a clause: "the loss diverged".
inline std::string words_of(FindingKind kind) {
  if (kind == FindingKind::non_finite) return "a number is not finite";
  if (kind == FindingKind::incomplete) return "steps are missing";
  if (kind == FindingKind::loss_diverged) return "the loss diverged";
  if (kind == FindingKind::grad_norm_diverged) return "the gradient norm diverged";
  if (kind == FindingKind::loss_moved) return "the loss moved";
  if (kind == FindingKind::low_headroom) return "memory is nearly full";
  if (kind == FindingKind::golden_invalid) return "the golden file is invalid";
  if (kind == FindingKind::beyond_quarantine) return "its quarantine does not cover this";
  if (kind == FindingKind::baseline_restarted) return "its baseline began anew";
  return words_of<FindingKind>(kind);
}

}  // namespace meshci
