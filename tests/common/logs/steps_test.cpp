#include "common/logs/steps.h"

#include <sstream>

#include <gtest/gtest.h>

#include "common/logs/text.h"

namespace meshci::logs {
namespace {

// "number loss grad_norm lr mem tps" of each step in the line, and its time if it has one.
std::string steps_in(const std::string& line, const StepReader& reader = {}) {
  std::ostringstream text;
  const auto show = [&](auto value) { value ? text << *value << ' ' : text << "- "; };
  for_each_segment(line, [&](const std::string& segment) {
    const auto step = reader.parse(segment);
    if (!step || (step->form == StepForm::unplaced && !step->has_non_finite_loss())) return;
    show(step->number);
    for (const auto value : {step->loss, step->grad_norm, step->lr, step->mem_gib, step->tps}) show(value);
    if (step->seconds) text << *step->seconds << 's';
  });
  return text.str();
}

// "phase:number=loss" of each step that one rank's lines give.
std::string counted(std::initializer_list<std::string> lines, bool has_phases = false) {
  std::ostringstream text;
  std::map<int, StepCount> counts;
  for (const std::string& line : lines) {
    const auto printed = StepReader().parse(line);
    const auto one = printed ? count_step(*printed, 0, has_phases, counts) : std::nullopt;
    if (!one) continue;
    if (one->replaces_earlier) text.str("");
    text << one->phase << ':' << *one->step.number << '=' << *one->step.loss << ' ';
  }
  return text.str();
}

std::string bar(const std::string& place, const std::string& figures) {
  return "Epoch " + place + " [00:00<00:00, 36.59it/s, v_num=0" + figures + "]";
}

TEST(Steps, OfLightningsBarAreNumberedAcrossEpochs) {
  EXPECT_EQ(counted({bar("0:  50%|#  | 1/2", ""), bar("0:  50%|#  | 1/2", ", train_loss=5"),
                     bar("0: 100%|###| 2/2", ", train_loss=5"), bar("0: 100%|###| 2/2", ", train_loss=4"),
                     bar("1:   0%|   | 0/2", ", train_loss=4"), bar("1: 100%|###| 1/1", ", val_loss=9, train_loss=3")}),
            "0:1=5 0:2=5 0:2=4 0:3=3 ");
  EXPECT_EQ(counted({bar("0: |  | 50/?", ", loss=2"), bar("0: : 100it", ", train/loss_step=nan")}),
            "0:50=2 0:100=nan ");
  EXPECT_EQ(counted({bar("0: 100%|###| 2/2", ", val_loss=9, train_loss_epoch=3"),
                     "Training:  12%|#  | 1/8 [00:00<00:04,  1.45step/s, loss=6.1127]"}),
            "");
}

TEST(Steps, OfABarGiveWayToLines) {
  EXPECT_EQ(counted({bar("0:  50%|#  | 3/6", ", loss=2.35"), "{'loss': 2.3456, 'epoch': 0.5}",
                     bar("0: 100%|###| 6/6", ", loss=2.1")}),
            "0:1=2.3456 ");
}

TEST(Steps, ThatGoBackBeginAPhaseOnlyInAJobThatHasThem) {
  const auto lines = {std::string("step 1 | loss 3"), std::string("step 2 | loss 2"), std::string("step 2 | loss 2"),
                      std::string("step 1 | loss 4")};
  EXPECT_EQ(counted(lines, true), "0:1=3 0:2=2 0:2=2 1:1=4 ");
  EXPECT_EQ(counted(lines, false), "0:1=3 0:2=2 0:2=2 0:1=4 ");
  EXPECT_EQ(counted({"step: 1 loss: 3", "step: 1 loss: 4"}, true), "0:1=3 1:1=4 ");
}

TEST(Steps, AreReadInEveryForm) {
  const std::pair<const char*, const char*> cases[] = {
      {"step 7 | epoch 0 | loss 1.8213 | grad_norm 2.5000 | lr 1.00e-05 | mem 56.30 GiB | tps 6520.00(815.00/gpu)",
       "7 1.8213 2.5 1e-05 56.3 6520 "},
      {"3: [default3]:[rank3]:2026-01-01 02:00:00 | INFO | root | step 8 | epoch 0 | loss nan | dllm_loss 2.0",
       "8 nan - - - - "},
      {"[titan] - INFO - \x1b[31mstep:  7  \x1b[32mloss:  3.01  \x1b[38;2;180;60;0mgrad_norm:  0.9  \x1b[36mmemory:  "
       "9.91GiB(31.60%)  \x1b[34mtps: 1,061  tflops: 7.92  mfu: N/A\x1b[39m",
       "7 3.01 0.9 - 9.91 1061 "},
      {"step: 7  loss: -1.0000  grad_norm: 0.9  memory: 12.00GiB(31.60%)  tps: 900", "7 - 0.9 - 12 900 "},
      {" [2026-01-01] iteration       80/    1000 | learning rate: 3.0E-04 | lm loss: 8.398872E+00 | loss scale: 1.0 | "
       "grad norm: 1.2 | number of nan iterations:   0 |",
       "80 8.39887 1.2 0.0003 - - "},
      {" iteration 81/ 1000 | loss scale: 1.0 | number of skipped iterations: 1 | number of nan iterations: 1 |",
       "81 nan - - - - "},
      {"\r 5%|#  | 1/20\r{'loss': 4.0, 'grad_norm': 1.1, 'learning_rate': 5.3e-05, 'epoch': 0.003}",
       "- 4 1.1 5.3e-05 - - "},
      {"{'loss': '4.5', 'grad_norm': 'nan', 'epoch': '0.1'}", "- 4.5 nan - - - "},
      {R"([rank0]:{"step": 7, "note": "a \"loss\": 9", "val": {"loss": 8}, "loss": 1.82, "mem": 56.3, "tps": null})",
       "7 1.82 - - 56.3 - "},
      {R"({"loss":NaN,"step":0,"grad_norm":-Infinity})", "0 nan -inf - - - "},
      {"step 1 | loss 2\rstep 2 | loss inf\r", "1 2 - - - - 2 inf - - - - "},
  };
  for (const auto& [line, want] : cases) EXPECT_EQ(steps_in(line), want) << line;
}

TEST(Steps, AreReadByTheirLabels) {
  const std::pair<const char*, const char*> cases[] = {
      {"step=1 loss=nan", "1 nan - - - - "},
      {"iter 1: loss nan, time 100.5ms, mfu 3.1%", "1 nan - - - - 0.1005s"},
      {"step 250: train loss 1.9, val loss 2.0", "250 1.9 - - - - "},
      {"step 250: val loss 2.0, train loss 1.9", "250 1.9 - - - - "},
      {"INFO:root:Step: 1,200 | Loss: 2.5 | LR: 1e-4 | 6.5k tokens/s", "1200 2.5 - 0.0001 - 6500 "},
      {"Epoch [1/5], Step [10/100], aux loss: 0.1, Loss: tensor(0.25, device='cuda:0')", "10 0.25 - - - - "},
      {"Train Epoch: 1 [640/60000 (1%)]\tLoss: -nan", "640 -nan - - - - "},
      {R"({"step": 1, "train_loss": NaN})", "1 nan - - - - "},
      {R"({"step": 1, "loss": null, "aux_loss": 0.1})", "1 nan - - - - "},
      {R"({"step": 1, "loss": null, "val_loss": 2.0})", "1 - - - - - "},
      {R"({"loss": null})", "- nan - - - - "},
      {R"({"global_step": 3, "metrics": {"train/loss": NaN}})", "3 nan - - - - "},
      {R"({"iter": 3, "train/loss": 2, "mem_mb": 512, "step_time_ms": 250})", "3 2 - - 0.5 - 0.25s"},
      {"lr: 0.0001 | global_step: 2 | reduced_train_loss: nan", "2 nan - 0.0001 - - "},
      // NeMo
      {"Training epoch 1, iteration 5/99 | lr: 1.5e-05 | global_batch_size: 8 | global_step: 105 | reduced_train_loss: "
       "11.2 | train_step_timing in s: 1.25 | consumed_samples: 48 | val_loss: 9.5",
       "105 11.2 - 1.5e-05 - - 1.25s"},
      // Megatron
      {" [2026-03-11 09:14:02.5] iteration        4/      25 | consumed samples:          128 | elapsed time per "
       "iteration "
       "(ms): 1122.2 | throughput per GPU (TFLOP/s/GPU): 311.5 | global batch size:    32 | mtp_1 loss: 3.0E+00 | lm "
       "loss: "
       "1.26E+01 | loss scale: 1.0 | grad norm: 2.5 | params norm: 99.0 | number of nan iterations:   0 |",
       "4 12.6 2.5 - - - 1.1222s"},
      // verl
      {"(TaskRunner pid=4242) step:3 - global_seqlen/min:9000 - actor/kl_loss:0.002 - actor/pg_loss:np.float64(-0.012) "
       "- "
       "actor/grad_norm:0.9 - perf/max_memory_allocated_gb:56.5 - perf/cpu_memory_used_gb:200.1 - actor/lr:1e-06 - "
       "training/epoch:0 - timing_s/gen:12.0 - perf/time_per_step:31.5 - perf/throughput:1200.5",
       "3 -0.012 0.9 1e-06 56.5 1200.5 31.5s"},
      {"step:7 - train/loss:0.812 - train/lr(1e-3):0.010", "7 0.812 - - - - "},
      // LitGPT
      {"Epoch 1 | iter 16 step 2 | loss train: 2.345, val: n/a | iter time: 120.50 ms (step) remaining time: 1:02:03",
       "2 2.345 - - - - 0.1205s"},
      // torchtune's bar, and its logger's line glued to that
      {"1|5|Loss: 1.75:   5%|#         | 5/100 [00:10<03:10,  2.00s/it]", "5 1.75 - - - - "},
      {"1|5|Loss: 1.75:   5%|#   | 5/100 [00:10<03:10,  2.00s/it]Step 5 | loss:1.75 lr:2e-05 "
       "tokens_per_second_per_gpu:812.5 peak_memory_active:14.5 peak_memory_reserved:16.0 ",
       "5 1.75 - 2e-05 14.5 812.5 "},
  };
  for (const auto& [line, want] : cases) EXPECT_EQ(steps_in(line), want) << line;
}

TEST(Steps, HaveTheirUnitsAndSeparatorsRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"mem 10240.00 MiB | tps 6,520", "10 6520 "},
      {"mem 10.00 GiB | tps 6.52k", "10 6520 "},
      {"mem 10,240MB | tps 1.5M", "10 1.5e+06 "},
      {"mem 10737418240 B | tps 6_520.5", "10 6520.5 "},
      {"memory (MiB): 10240 | tok/s: 6520", "10 6520 "},
      {"mem 0.5 TiB | tps 652,000 tokens/s", "512 652000 "},
      {"mem 45% | tps n/a", "- - "},
      {"max mem: 10240 | cpu memory 3 GiB", "- - "},
  };
  for (const auto& [figures, want] : cases)
    EXPECT_EQ(steps_in(std::string("step 1 | loss 2 | ") + figures), std::string("1 2 - - ") + want) << figures;
}

TEST(Steps, ThatBeginAgainWithEachEpochAreNumberedThrough) {
  EXPECT_EQ(counted({"epoch 0 batch 0 loss 4", "epoch 0 batch 1 loss 3", "epoch 0: average loss 3.5",
                     "epoch 1 batch 0 loss 2", "epoch 1 batch 1 loss 1"}),
            "0:0=4 0:1=3 0:2=2 0:3=1 ");
  EXPECT_EQ(counted({"epoch 0 step 1 loss 4", "epoch 1 step 2 loss 3"}), "0:1=4 0:2=3 ");
  EXPECT_EQ(counted({"Epoch 1/2 - loss: 0.5", "Epoch 2/2 - loss: 0.25"}), "0:1=0.5 0:2=0.25 ");
}

TEST(Steps, OfALessSureFormCountOnlyIfTheyAreNotFinite) {
  EXPECT_EQ(counted({"step 5 | loss 2", "after step 1 the loss: 9.5", "loss: 7.5", "we stop if the loss is nan"}),
            "0:5=2 ");
  EXPECT_EQ(counted({"step 5 | loss 2", "{'train_runtime': 9.0, 'train_loss': nan}"}), "0:5=2 0:5=nan ");
  EXPECT_EQ(counted({"reduced_train_loss: nan"}), "0:1=nan ");
  EXPECT_EQ(counted({R"({"step": 5, "loss": 2})", R"({"step": 5, "loss": null, "accuracy": 0.5})"}), "0:5=2 ");
}

TEST(Steps, AreReadByAProjectsPattern) {
  const auto reader =
      StepReader::with({R"(update (?P<step>[\d,]+) nll (?P<loss>\S+)(?: took (?P<step_time>[\d.]+))?)"});
  EXPECT_EQ(steps_in("update 1,000 nll 2.5 took 250 ms", reader.value()), "1000 2.5 - - - - 0.25s");
  EXPECT_EQ(steps_in("update 2 nll nan", reader.value()), "2 nan - - - - ");
  EXPECT_EQ(steps_in("update 3 nll unknown", reader.value()), "");
  for (const char* wrong : {"(?P<loss>", R"(nll (\S+))", R"((?P<loss>\S+) (?P<accuracy>\S+))"})
    EXPECT_FALSE(StepReader::with({wrong})) << wrong;
}

TEST(Steps, AreNotSeenInLookalikes) {
  for (const char* line : {
           R"([val] name "default" | step 49 | epoch 0 | loss 1.2000 | lr 1.00e-05)",
           "validate step: 10  loss:  7.1  memory: 1.0GiB",
           " validation loss at iteration 100 | lm loss value: 8.0E+00 |",
           "{'eval_loss': 3.0, 'epoch': 1.0}",
           "{'train_runtime': 9.0, 'train_loss': 3.0}",
           "config: {'loss': 'infonce', 'learning_rate': 0.1}",
           "weights: {'loss': 1.0, 'aux': 0.1}",
           R"({"loss": 0.5})",
           R"({"step": 7, "loss": 1.8)",
           R"({"model": "llama", "loss": null})",
           "+ python train.py --step 5 --loss 2.0",
           "Validation step 5: loss nan",
           "step 5: val_loss=nan, best loss inf, loss scale 1.0",
           "Saving the model at step 5 with loss 2.5",
           "wrote epoch=0 step=50 train_loss=2.30.ckpt",
           "step 1: 4 packets sent, packet loss 0%",
           "Validation:  50%|#  | 1/2 [00:00<00:00, 3it/s, loss=nan]",
           "wandb: train/loss nan",
           "step {} | epoch {} | loss {:.4f}",
           "step 99999999999999999999 | loss 1",
       }) {
    EXPECT_EQ(steps_in(line), "") << line;
  }
}

TEST(Text, LosesWhatATerminalWouldActOn) {
  using namespace std::string_literals;
  EXPECT_EQ(plain_text("\x1b[1;31mred\x1b[0m\t\x1b]0;title\aé\0\b\x1b"s), "red\té");
  EXPECT_EQ(shortened("aéb", 2), "a...");
}

}  // namespace
}  // namespace meshci::logs
