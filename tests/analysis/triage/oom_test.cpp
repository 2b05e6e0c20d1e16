#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/analysis/triage/sample_logs.h"

namespace meshci::triage {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string oom_in(const std::string& frame, const std::string& rest = "") {
  return uncaught(
      "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 4.00 GiB. GPU 1 has a total capacity of 80.00 GiB "
      "of which 512.00 MiB is free. " +
          rest,
      "  File \"" + frame + "\n");
}

const std::string kForward = "/work/model.py\", line 9, in forward";
const std::string kLoss = "/env/site-packages/torch/nn/functional.py\", line 1, in cross_entropy";

TEST(Oom, GivesTheRequestWhatWasFreeTheStepAndThePhase) {
  const Diagnosis diagnosis =
      diagnosis_of(steps(1, 10) + oom_in("/env/site-packages/torch/_tensor.py\", line 5, in backward"));
  EXPECT_EQ(diagnosis.summary,
            "CUDA out of memory in the backward pass after step 10: asked for 4.00 GiB with 512 MiB free of 80.00 GiB "
            "(train.py:70 in <module>)");
  const OomDetail& oom = diagnosis.oom.value();
  EXPECT_EQ(std::tuple(*oom.requested_gib, *oom.free_gib, *oom.capacity_gib, *oom.after_step, *oom.phase),
            std::tuple(4, 0.5, 80, 10, "backward"));
}

TEST(Oom, ReadsOtherLibrariesNumbers) {
  const struct {
    const char* message;
    double requested;
    std::optional<double> free;
  } cases[] = {
      {"RuntimeError: CUDA out of memory. Tried to allocate 256.00 MiB (GPU 0; 16.00 GiB total capacity; 1.50 GiB "
       "free)",
       0.25, 1.5},
      {"XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 17179869184 bytes.", 16, {}},
      {"ValueError: Free memory on device (62.2/79.1 GiB) on startup is less than desired GPU memory utilization (0.9, "
       "71.2 GiB).",
       71.2, 62.2},
      {"RuntimeError: DefaultCPUAllocator: can't allocate memory: you tried to allocate 2147483648 bytes.", 2, {}},
  };
  for (const auto& c : cases) {
    const OomDetail oom = diagnosis_of(uncaught(c.message)).oom.value();
    EXPECT_EQ(oom.requested_gib, c.requested) << c.message;
    EXPECT_EQ(oom.free_gib, c.free) << c.message;
  }
}

TEST(Oom, AdvisesARemedyOnlyWhileItIsOff) {
  const std::string idle = "Of the allocated memory 9.00 GiB is reserved by PyTorch but unallocated.";
  const struct {
    const char* remedy;
    std::string off;
    std::string on;
  } cases[] = {
      {"activation checkpointing", "activation_checkpointing: false\n" + oom_in(kForward),
       "gradient_checkpointing=True,\n" + oom_in(kForward)},
      {"activation checkpointing", oom_in(kForward),
       oom_in("/env/site-packages/torch/utils/checkpoint.py\", line 1, in checkpoint\n  File \"" + kForward)},
      {"activation checkpointing", "--gradient_checkpointing False\n" + oom_in(kForward),
       "--gradient_checkpointing --bf16\n" + oom_in(kForward)},
      {"cross-entropy", oom_in(kLoss), "use_liger_kernel=True\n" + oom_in(kLoss)},
      {"expandable_segments", oom_in(kForward, idle),
       "+ export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True\n" + oom_in(kForward, idle)},
      {"batch", "local_batch_size: 4\n" + oom_in(kForward), "local_batch_size: 1\n" + oom_in(kForward)},
      {"flash attention", "attn_implementation: eager\n" + oom_in(kForward),
       "attn_implementation: sdpa\n" + oom_in(kForward)},
      {"Other processes", oom_in(kForward, "this process has 30.00 GiB memory in use"),
       oom_in(kForward, "this process has 79.00 GiB memory in use")},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(diagnosis_of(c.off).advice, HasSubstr(c.remedy));
    EXPECT_THAT(diagnosis_of(c.on).advice, Not(HasSubstr(c.remedy)));
  }
}

}  // namespace
}  // namespace meshci::triage
