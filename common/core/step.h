#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/core/expectation.h"
#include "common/core/names.h"

namespace meshci {

// What a job printed about one training step. A value may be NaN or infinite.
struct Step {
  std::optional<std::int64_t> number;  // Hugging Face's Trainer prints none.
  std::optional<double> loss;
  std::optional<double> grad_norm;
  std::optional<double> lr;
  std::optional<double> mem_gib;
  std::optional<double> tps;
  std::optional<double> seconds;  // How long the step took.

  bool has_non_finite_loss() const { return loss && !std::isfinite(*loss); }
};

// Numbered steps, in order, each once.
using Curve = std::vector<Step>;

// One for each phase of a job. Most jobs have one. A test that saves and then trains again has a phase for each start.
using Curves = std::vector<Curve>;

// Empty for a phase that there is not.
inline const Curve& curve_in(const Curves& curves, std::size_t phase) {
  static const Curve none;
  return phase < curves.size() ? curves[phase] : none;
}

// The kinds of line that report a step, from the least reliable to the most. A job's curve comes from the best kind
// that it prints, since another may have fewer digits, be numbered otherwise, or be only a remark.
enum class StepForm {
  unplaced,   // "loss: 2.5"
  epoch,      // "epoch 3: loss 2.5"
  bar,        // A progress bar.
  labelled,   // "step=7 loss=2.5"
  framework,  // A line that is known to be a framework's own, or JSON Lines.
  project,    // One of the project's step_patterns matches it.
};
constexpr auto names_of(StepForm) { return name_list("unplaced", "epoch", "bar", "labelled", "framework", "project"); }

// How far one rank has come in printing steps.
struct StepCount {
  int phase = 0;
  std::optional<std::int64_t> last;  // The last step that had a line of its own.
  std::int64_t unnumbered = 0;
  // Where it last stood, if it numbers its steps within an epoch.
  std::int64_t epoch = 0;
  std::int64_t batch = 0;
  StepForm form = StepForm::framework;

  bool operator==(const StepCount&) const = default;
};

// What an attempt's numbers are compared with.
struct Reference {
  std::string name;  // "the golden curve". Empty if there is nothing to compare with.
  Curve curve;
  Band first_loss;
  Band loss;
  std::optional<double> capacity_gib;  // Of one GPU.
};

}  // namespace meshci
