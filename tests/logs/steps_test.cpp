#include "logs/steps.h"

#include <sstream>

#include <gtest/gtest.h>

#include "logs/text.h"

namespace meshci::logs {
namespace {

// "number loss grad_norm lr mem tps" of each step in the line.
std::string steps_in(const std::string& line) {
  std::ostringstream text;
  const auto show = [&](auto value) { value ? text << *value << ' ' : text << "- "; };
  for_each_segment(line, [&](const std::string& segment) {
    const auto step = parse_step(segment);
    if (!step) return;
    show(step->number);
    for (const auto value : {step->loss, step->grad_norm, step->lr, step->mem_gib, step->tps}) show(value);
  });
  return text.str();
}

// "phase:number=loss" of each step that one rank's lines give.
std::string counted(std::initializer_list<std::string> lines, bool has_phases = false) {
  std::ostringstream text;
  std::map<int, StepCount> counts;
  for (const std::string& line : lines) {
    const auto printed = parse_step(line);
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
