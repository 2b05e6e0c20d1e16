#pragma once

// The one reader of step lines: for runs, for triage and for golden files.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/error.h"
#include "common/core/metrics.h"
#include "common/core/step.h"
#include "common/logs/figures.h"
#include "common/logs/lines.h"
#include "common/logs/text.h"

namespace meshci::logs {

// A step as one line gives it.
struct PrintedStep : Step {
  StepForm form = StepForm::framework;
  std::optional<std::int64_t> epoch;  // If its number, or its bar, may begin again with each epoch.
  std::optional<std::int64_t> batch;  // The position of its progress bar.
  int phase = 0;                      // Only a golden file gives it.
  bool is_printed_once = false;       // No rank prints a step twice in this form.
  bool is_null = false;               // Its loss is JSON's null, which is how most libraries write NaN.
  bool is_prose = false;              // "the loss is nan", which need not be about any step of the job's own.
};

constexpr int kMostPhases = 64;
constexpr std::string_view kPhaseKey = "meshci_phase";  // In JSON Lines, from 1.

// The figures of a step, by the names that golden files and a project's patterns give them.
struct StepField {
  std::string_view name;
  Quantity quantity;
  std::optional<double> Step::* member;
};
inline constexpr StepField kStepFields[] = {
    {"loss", Quantity::loss, &Step::loss},     {"grad_norm", Quantity::grad_norm, &Step::grad_norm},
    {"lr", Quantity::lr, &Step::lr},           {"mem", Quantity::memory, &Step::mem_gib},
    {"tps", Quantity::throughput, &Step::tps}, {"step_time", Quantity::step_time, &Step::seconds}};

// Null for a step's number or epoch.
const StepField* field_of(Quantity quantity);
// Null for a name that is not in kStepFields.
const StepField* field_named(std::string_view name);

// Knows the forms that docs/recipes.md lists. It is cheap to copy.
class StepReader {
 public:
  // A project's own patterns are tried first. Those of a stored job can fail too, if another version planned it.
  static Result<StepReader> with(const std::vector<std::string>& patterns);

  bool has_patterns() const { return !patterns_.empty(); }

  // False for nearly every line that holds no step, and far quicker than finding out for sure.
  bool may_hold_step(std::string_view line) const;

  // `text` is plain, and may have any prefixes: see for_each_segment. Validation lines are not steps.
  std::optional<PrintedStep> parse(std::string_view text) const;

  // Calls `visit` with each step of a line as it was printed, and the plain text that holds that step.
  void for_each_step(std::string_view line, auto visit) const {
    if (!may_hold_step(line)) return;
    for_each_segment(line, [&](const std::string& text) {
      if (const auto step = parse(text)) visit(*step, text);
    });
  }

  // The same for a line of an attempt's log. `visit` also gets the rank: if that is unknown, the first of the node.
  void for_each_step(const Line& line, int ranks_per_node, auto visit) const {
    if (line.is_note) return;
    const int rank = line.rank.value_or(line.node * ranks_per_node);
    for_each_step(line.text, [&](const PrintedStep& step, const std::string& text) { visit(step, text, rank); });
  }

 private:
  struct Pattern;
  std::vector<std::shared_ptr<const Pattern>> patterns_;
};

struct CountedStep {
  Step step;  // Numbered.
  int phase = 0;
  bool replaces_earlier = false;  // The earlier steps were of a less reliable form. Those with a non-finite loss stay.
};

// Numbers a step, and advances the count of the rank that printed it. In a job that has phases, a rank whose numbers go
// back has begun the next phase. A line of a less reliable form than the job's others counts only if its loss is not
// finite, and then as the last step of its rank.
std::optional<CountedStep> count_step(const PrintedStep& printed, int rank, bool has_phases,
                                      std::map<int, StepCount>& counts);

// probe_results.cpp
// Reads the line that `meshci-probe --json` prints, behind any prefixes. Nested values are left out.
std::optional<ProbeResult> parse_probe_result(std::string_view line);

}  // namespace meshci::logs
