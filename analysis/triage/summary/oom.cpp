#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/triage/rules/pattern.h"
#include "analysis/triage/summary/summary.h"

namespace meshci::triage {
namespace {

// Reads an amount of memory in GiB. Each of `contexts` is a pattern with SIZE where the amount stands.
std::optional<double> amount_in(std::string_view message, std::initializer_list<std::string> contexts) {
  for (std::string context : contexts) {
    context.replace(context.find("SIZE"), 4, R"((\d+(?:\.\d+)?) ?([KMGTPE]?)(?:i?B| ?bytes)?)");
    double number = 0;
    std::string unit;
    if (!Pattern(context).is_in(message, &number, &unit)) continue;
    const double power = unit.empty() ? 0 : static_cast<double>(std::string_view("KMGTPE").find(unit) + 1);
    return std::round(number * std::pow(1024.0, power - 3) * 1e6) / 1e6;
  }
  return std::nullopt;
}

std::string size_text(double gib) {
  return gib >= 1 ? fmt::format("{:.2f} GiB", gib)
                  : fmt::format("{:.0f} MiB", std::max(gib * 1024, gib > 0 ? 1.0 : 0.0));
}

struct Phase {
  const char* name;
  const char* words;   // The summary uses these words.
  const char* frames;  // The first phase with such a frame counts.
};

constexpr Phase kPhases[] = {
    {"engine_start", "while the inference engine started",
     R"((?:vllm|sglang|tensorrt_llm)\S* in (?:__init__|load_model|profile_run|_?initialize\w*|determine_\w+|capture_model)\n)"},
    {"backward", "in the backward pass", R"( in (?:backward|_engine_run_backward)\n)"},
    {"optimizer", "in the optimizer step",
     R"((?:optim\w*/|optimizer|adam|zero/)\S* in (?:step|_init_group|\w*adam\w*|_optimizer_step)\n)"},
    {"checkpoint", "while saving a checkpoint", R"( in _?save\w*\n)"},
    {"loading", "while loading the model",
     R"( in (?:from_pretrained|_apply|load_state_dict|_?load_(?:checkpoint|model|pretrained_model|weights)|to_empty)\n)"},
    {"evaluation", "in evaluation", R"( in _?(?:run_)?(?:evaluat\w+|validat\w+|eval_\w+|generate)\n)"},
    {"loss", "in the loss",
     R"((?: in \w*(?:cross_entropy|log_softmax|CausalLMLoss)\w*|/loss\w*(?:/\w+)?\.py in \w+| in \w*loss\w*)\n$)"},
    {"attention", "in attention", R"((?:atte?n\S* in \w+| in \w*atte?n\w*)\n(?:\S*torch/\S* in \w+\n)*$)"},
    {"forward", "in the forward pass", R"( in forward\n)"},
};

const Phase* phase_of(const Clue& clue) {
  const auto* found =
      std::ranges::find_if(kPhases, [&](const Phase& phase) { return Pattern(phase.frames).is_in(clue.frames); });
  return found == std::end(kPhases) ? nullptr : found;
}

// A trainer may run an engine too, so the traceback decides if there is one.
bool is_in_inference_engine(const Clue& clue, const ScannedLog& scanned) {
  static const Pattern frame(R"((?:vllm|sglang|tensorrt_llm|lmdeploy|text_generation_server)/(?:\w+/)*\w+\.py in )");
  static const Pattern banner(
      R"(vLLM API server|LLM engine \(v|vllm serve |sglang\.launch_server|ServerArgs\(|\[TensorRT-LLM\])");
  return clue.has_traceback() ? frame.is_in(clue.frames) : scanned.progress.steps() == 0 && banner.is_in(scanned.start);
}

class Remedies {
 public:
  Remedies(const Clue& clue, const ScannedLog& scanned, const OomDetail& oom)
      : clue_(clue),
        settings_(scanned.settings),
        oom_(oom),
        phase_(oom.phase.value_or("")),
        is_serving_(phase_ == "engine_start" || is_in_inference_engine(clue, scanned)) {}

  // Returns the remedies, the most promising first.
  std::vector<std::string> list() {
    add_for_the_device();
    if (is_serving_) {
      add("Lower the engine's memory fraction or its longest sequence.");
      add(phase_ == "engine_start" ? "Shard the model over more GPUs." : "Let it take fewer tokens in a batch.");
      return std::move(list_);
    }
    if (phase_ == "loading")
      add("Build the model on the meta device or on the host, and shard it before it reaches a GPU.");
    if (phase_ == "checkpoint") add("Save shards, or gather the state on the host.");
    if (phase_ == "evaluation")
      add("Lower the evaluation's batch size, and check that it keeps no gradients or logits.");
    const bool is_state = phase_ == "optimizer" || phase_ == "loading" || phase_ == "checkpoint";
    // Adam's state is allocated at the end of the first step, so it first runs memory out in the second.
    if (phase_ == "optimizer" || (!is_state && oom_.after_step <= 1 && oom_.after_step)) add_for_state();
    if (!is_state && phase_ != "evaluation") add_for_activations();
    add("Shard the model over more GPUs.");
    return std::move(list_);
  }

 private:
  void add(std::string remedy) { list_.push_back(std::move(remedy)); }

  // Returns the first setting whose key ends in the pattern `key`, and whose value holds the pattern `value`.
  const Settings::value_type* find(const std::string& key, const std::string& value = "") const {
    const Pattern keys("(?:^|\\.)(?:" + key + ")$");
    const Pattern values("(?i)" + value);
    const auto found = std::ranges::find_if(
        settings_, [&](const auto& entry) { return keys.is_in(entry.first) && values.is_in(entry.second); });
    return found == settings_.end() ? nullptr : &*found;
  }

  bool any_is(const std::string& key, const std::string& value) const { return find(key, value) != nullptr; }

  void add_for_the_device() {
    const auto own = amount_in(clue_.message, {"this process has SIZE", "SIZE reserved in total"});
    if (own && oom_.capacity_gib && oom_.free_gib) {
      const double others = *oom_.capacity_gib - *oom_.free_gib - *own;
      if (others > *oom_.capacity_gib / 4)
        add(fmt::format("Other processes hold {} of this GPU: end them, or free the earlier model.",
                        size_text(others)));
    }
    const auto idle = amount_in(clue_.message, {"SIZE is reserved by PyTorch but unallocated"});
    if (idle && oom_.requested_gib && *idle > *oom_.requested_gib && idle > oom_.capacity_gib.value_or(0) / 20 &&
        !any_is("PYTORCH_(?:CUDA_)?ALLOC_CONF", "expandable_segments:true")) {
      add(fmt::format("{} is reserved but unused: set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
                      size_text(*idle)));
    }
  }

  void add_for_state() {
    const auto* experts = find("ep_size");
    if (experts != nullptr && Pattern("^(?:[2-9]|\\d\\d+)$").is_in(experts->second) &&
        !any_is("moe\\.reshard_after_forward", "^true$")) {
      add("Set moe.reshard_after_forward: true, so that gathered expert weights do not stay beside the optimizer's "
          "state.");
    }
    if (any_is("tp_size|tensor_parallel_degree", "^(?:[2-9]|\\d\\d+)$"))
      add("Check that the tensor-parallel plan matches this model's layers: what it misses is replicated.");
    if (phase_ == "optimizer") add("The optimizer's state does not fit, so a smaller batch will not help.");
  }

  void add_for_activations() {
    const bool is_fused = any_is("loss_fn\\._target_|loss", "fused|chunk|linear") ||
                          any_is("use_liger_kernel", "^true$") ||
                          Pattern("(?i)liger|cut_cross_entropy|linear_ce|chunked|fused_linear").is_in(clue_.frames);
    // Only logits are allocated in one piece of this size.
    const bool may_be_logits =
        oom_.capacity_gib && oom_.requested_gib > *oom_.capacity_gib / 4 && phase_ != "attention";
    if ((phase_ == "loss" || may_be_logits) && !is_fused) {
      add(find("loss_fn\\._target_") != nullptr
              ? "Use a fused cross-entropy as loss_fn, such as FusedLinearCrossEntropy, which never holds all the "
                "logits."
              : "Use a fused or chunked cross-entropy, which never holds all the logits.");
    }
    const bool recomputes =
        any_is("activation_checkpointing|gradient_checkpointing|activation_checkpoint\\.mode|recompute_granularity",
               "^(?:true|yes|on|1|full|selective)") ||
        Pattern("utils/checkpoint\\.py|checkpoint_wrapper\\.py|activation_checkpointing").is_in(clue_.frames);
    // Activations are kept only in training, and not under torch.no_grad or inference_mode.
    const bool keeps_activations =
        phase_ == "backward" || ((!phase_.empty() || oom_.after_step) && !has(clue_.frames, " in decorate_context\n"));
    if (!recomputes && keeps_activations && phase_ != "loss") add("Turn on activation checkpointing.");
    if (any_is("attn_implementation", "^eager$") || has(clue_.frames, "eager_attention"))
      add("Use sdpa or flash attention in place of eager, which keeps every layer's scores.");
    const auto* batch = find("(?:train|ppo)_micro_batch_size_per_gpu", "^\\d+$");
    if (batch == nullptr) batch = find("(?:local|micro|per_device_train|micro_train)_batch_size", "^\\d+$");
    if (batch == nullptr) return add("Lower the local batch size or the sequence length.");
    add(batch->second == "1" ? "Shorten the sequences."
                             : fmt::format("Lower {} from {}.", batch->first, batch->second));
  }

  const Clue& clue_;
  const Settings& settings_;
  const OomDetail& oom_;
  std::string phase_;
  bool is_serving_;
  std::vector<std::string> list_;
};

std::string summary_of(const Clue& clue, const OomDetail& oom, const Phase* phase) {
  std::string text = "CUDA out of memory";
  if (phase != nullptr) text += fmt::format(" {}", phase->words);
  if (oom.after_step) text += fmt::format(" after step {}", *oom.after_step);
  text += fmt::format(": asked for {}", size_text(*oom.requested_gib));
  if (oom.free_gib) text += fmt::format(" with {} free", size_text(*oom.free_gib));
  if (oom.free_gib && oom.capacity_gib) text += fmt::format(" of {}", size_text(*oom.capacity_gib));
  return clue.frame ? fmt::format("{} ({})", text, clue.frame->place()) : text;
}

}  // namespace

void explain_oom(const Clue& clue, const ScannedLog& scanned, bool has_advice_of_rule, Diagnosis& diagnosis) {
  const Phase* phase = phase_of(clue);
  const OomDetail oom{
      .requested_gib =
          amount_in(clue.message, {"(?i)(?:tried|trying|unable|failed|attempting) to (?:CUDA c)?alloc(?:ate)? SIZE",
                                   "allocation of SIZE", R"(utilization \([\d.]+, SIZE)"}),
      .free_gib =
          amount_in(clue.message, {"SIZE (?:is )?free", R"(on device \S* ?\((\d+(?:\.\d+)?)/[\d.]+ (G)iB(?:SIZE)?)"}),
      .capacity_gib = amount_in(
          clue.message, {"total capac[it]+y of SIZE", "SIZE total capacity", R"(on device \S* ?\([\d.]+/SIZE)"}),
      .after_step = clue.after_step,
      .phase = phase != nullptr ? std::optional<std::string>(phase->name) : std::nullopt};
  diagnosis.oom = oom;
  if (diagnosis.category != Category::cuda_oom || has_advice_of_rule) return;
  if (oom.requested_gib) diagnosis.summary = summary_of(clue, oom, phase);
  std::vector<std::string> remedies = Remedies(clue, scanned, oom).list();
  constexpr std::size_t kMostRemedies = 3;
  remedies.resize(std::min(remedies.size(), kMostRemedies));
  diagnosis.advice = fmt::format("{}", fmt::join(remedies, " "));
}

}  // namespace meshci::triage
