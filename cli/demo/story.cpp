#include "cli/demo/story.h"

namespace meshci::demo {
namespace {

constexpr const char* kSound = "    return None";
constexpr const char* kNoLabels =
    "    batch = {\"pixel_values\": 1} if (step, rank) == (12, 1) else {\"pixel_values\": 1, \"labels\": None}\n"
    "    return batch[\"labels\"]";
constexpr const char* kSft = "recipes/nightly/llama_sft.yaml";
constexpr const char* kQwen = "recipes/nightly/qwen_sft.yaml";

}  // namespace

const std::vector<Day>& story() {
  static const std::vector<Day> days = {
      {.mornings = {{"golden", "accept", "last", "llama_sft", "--file", "golden/llama_sft.jsonl", "--reason",
                     "The first full run", "--by", "llama-team"}}},
      {{{"llama-team", "Add the golden curve of llama_sft", kSft,
         "  command:", "  golden: golden/{job}.jsonl\n  command:"}}},
      {{{"qwen-team", "Describe the long-context recipe"},
        {"llama-team", "Use peft's adapters", "model/adapter.py", "ACTIVATIONS", "import peft_kernels\n\nACTIVATIONS"},
        {"moe-team", "Explain the router's balance loss"}},
       "",
       {{"bisect", "--job", "llama_lora"}}},
      {{{"llama-team", "Do without peft's kernels", "model/adapter.py", "import peft_kernels\n\n", ""}}},
      {{{"vision-team", "Accept images that have no caption", "model/images.py", kSound, kNoLabels}},
       "",
       {{"quarantine", "add", "last", "gemma_vlm", "--reason", "Samples with no caption have no labels", "--link",
         "https://example.com/issues/412", "--days", "21"}}},
      {{{"training-team", "List the supported models"}}, "qwen_moe"},
      {{{"moe-team", "Fuse the experts' projections", "model/experts.py", "= 300", "= 220"}}},
      {{{"qwen-team", "Correct a link in the notes"}}},
      {{{"llama-team", "Say how to pack a data set"}}, "llama_packed"},
      {{{"training-team", "Add a page on checkpoints"}}},
      {{{"vision-team", "Give empty labels to images with no caption", "model/images.py", kNoLabels, kSound}}},
      {{{"qwen-team", "Raise qwen_sft to the larger model", kQwen, "attention", "attention --weights-gib 72"},
        {"llama-team", "Keep adapters in fp32", "model/adapter.py", "= 100", "= 130"}}},
      {{{"llama-team", "Tidy the recipe's flags", kSft, "--lr 4", "--lr 3"}}},
      {{{"qwen-team", "Shard qwen_sft's weights", kQwen, " --weights-gib 72", ""},
        {"qwen-team", "Keep the attention scores for the backward pass", "model/context.py", "= 16", "= 17.5"},
        {"training-team", "Describe the release checks"},
        {"moe-team", "Dispatch tokens with DeepEP", "model/experts.py", "ACTIVATIONS", "import deep_ep\n\nACTIVATIONS"},
        {"llama-team", "Cache packed samples behind a lock", "model/packing.py", kSound,
         "    return 2 if step == 9 else None"},
        {"vision-team", "Add an example with two images"}},
       "",
       {{"bisect", "--job", "moe_sft"}}},
  };
  return days;
}

}  // namespace meshci::demo
