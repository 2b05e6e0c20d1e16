#include "analysis/triage/scan/settings.h"

#include "analysis/triage/rules/pattern.h"

namespace meshci::triage {

void note_setting(std::string_view line, Settings& settings) {
  // This matches a setting as YAML, Python, Megatron's table, DeepSpeed's table or a command line gives it.
  static const Pattern setting(
      R"(\b(?:enable_|use_)?((?:activation|gradient)_checkpointing|recompute_granularity|reshard_after_forward|attn_implementation|)"
      R"((?:local|micro|per_device_train|micro_train)_batch_size|(?:train|ppo)_micro_batch_size_per_gpu|use_liger_kernel|PYTORCH_(?:CUDA_)?ALLOC_CONF))"
      R"(['"]?(?: ?[:=]| \.+| ) *['"]?([\w:,]*\w))");
  static const Pattern recomputes(
      R"(--gradient_checkpointing(?: -|$)|Applied \w+ activation checkpointing|incompatible with gradient checkpointing|(?i:gradient checkpointing enabled))");
  if (has(line, "checkpointing") && recomputes.is_in(line)) settings["gradient_checkpointing"] = "true";
  if (!has(line, "_")) return;
  re2::StringPiece rest(line.data(), line.size());
  for (std::string key, value; RE2::FindAndConsume(&rest, setting, &key, &value);) {
    // A framework prints its unused settings too, often under the same name as one that is in use.
    if (value != "None" && value != "null") settings[key] = value.substr(0, 100);
  }
}

}  // namespace meshci::triage
