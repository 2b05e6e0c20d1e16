#include "analysis/regression/golden.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "analysis/regression/curves.h"
#include "analysis/regression/levels.h"

namespace meshci::regression {
namespace {

struct Column {
  const char* name;
  std::optional<double> Step::* field;

  bool is_non_finite_in(const Step& step) const { return step.*field && !std::isfinite(*(step.*field)); }
  bool is_printed_in(const Curve& curve) const {
    return std::ranges::any_of(curve, [this](const Step& step) { return (step.*field).has_value(); });
  }
};
constexpr Column kLoss{"loss", &Step::loss};
constexpr Column kMemory{"mem", &Step::mem_gib};
constexpr Column column_of(const Level& level) { return {level.metric, level.field}; }
constexpr std::array kOtherColumns{column_of(kGradNorm), kMemory, column_of(kThroughput), column_of(kStepTime)};

constexpr std::size_t kFewestTimedSteps = 3;
// Fewer outlying steps than this may be checkpoints, evaluations or bad batches.
constexpr std::ptrdiff_t kFewestOutlyingSteps = 5;

// What the messages call a level and its unit.
struct LevelWords {
  FindingKind kind;
  const char* subject;
  const char* unit;
};

bool is_beyond(double measured, double expected, const Level& level, const Band& band) {
  const double rise = measured - expected;
  const double harm = level.worse == Worse::either ? std::abs(rise) : level.worse == Worse::higher ? rise : -rise;
  return !(harm <= band.around(std::max(std::abs(measured), std::abs(expected))));
}

std::string figure_text(double value) {
  constexpr double kWhole = 1e3;
  return std::abs(value) >= kWhole ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

class Comparison {
 public:
  Comparison(const Curve& run, const Curve& reference, const Limits& limits, std::string_view name)
      : run_(run), reference_(reference), pairs_(pair_up(run, reference)), limits_(limits), name_(name) {}

  std::vector<Finding> findings() && {
    found_ = check_finite(run_, false);
    if (found_.empty()) check_other_columns();
    check_loss();
    check_steps();
    check_memory();
    check_level(kGradNorm, limits_.grad_norm, {FindingKind::grad_norm_diverged, "the median gradient norm", ""});
    // Throughput and step time measure the same slowdown, so only one of them is reported.
    if (!check_level(kThroughput, limits_.throughput,
                     {FindingKind::throughput_dropped, "the median throughput after warm-up", kThroughputUnit})) {
      check_level(kStepTime, limits_.step_time,
                  {FindingKind::throughput_dropped, "the median step time after warm-up", "s"});
    }
    return std::move(found_);
  }

 private:
  void check_other_columns() {
    for (const Column& column : kOtherColumns) {
      // Under loss scaling some gradient norms overflow, and then the reference has such steps too.
      const auto is_finite_here = [&](const Step& step) { return is_finite(step.*column.field); };
      const auto non_finite =
          std::ranges::find_if(pairs_, [&](const auto& pair) { return column.is_non_finite_in(pair.first); });
      if (non_finite == pairs_.end() || !std::ranges::all_of(reference_, is_finite_here)) continue;
      found_.push_back({FindingKind::non_finite, Severity::error, column.name, non_finite->first.number,
                        fmt::format("{} is {} at step {}, and is always finite in {}", column.name,
                                    *(non_finite->first.*column.field), *non_finite->first.number, name_)});
    }
  }

  void check_loss() {
    const auto first_step = std::ranges::find_if(reference_, [](const Step& step) { return step.loss.has_value(); });
    const auto band_at = [&](const Step& step) {
      return step.number == first_step->number ? limits_.first_loss : limits_.loss;
    };
    const auto differs = [&](const std::pair<Step, Step>& pair) {
      const auto& [is, should] = pair;
      if (!is_finite(is.loss) || !should.loss) return false;
      const double limit = band_at(is).around(std::max(std::abs(*is.loss), std::abs(*should.loss)));
      return !(std::abs(*is.loss - *should.loss) <= limit);
    };
    const auto first = std::ranges::find_if(pairs_, differs);
    if (first == pairs_.end()) return;
    const auto& [is, should] = *first;
    const std::string numbers =
        fmt::format("{:.6g} against {:.6g} in {}, beyond {}", *is.loss, *should.loss, name_, to_text(band_at(is), ""));
    const LossGap gap = largest_loss_gap(reference_, run_).value();
    const std::string count =
        fmt::format("{} of {} steps differ, by {:.3g} at most", std::ranges::count_if(pairs_, differs), pairs_.size(),
                    std::abs(gap.after - gap.before));
    found_.push_back({FindingKind::loss_diverged, Severity::error, kLoss.name, is.number,
                      is.number == first_step->number
                          ? fmt::format("the first loss is wrong, which points to the weights, the data or the "
                                        "forward pass: {}; {}",
                                        numbers, count)
                          : fmt::format("the loss diverges at step {}: {}; {}", *is.number, numbers, count),
                      std::abs(gap.after - gap.before), gap.after, gap.before});
  }

  void check_steps() {
    std::vector<std::int64_t> missing;
    auto pair = pairs_.begin();
    for (const Step& should : reference_) {
      const bool is_there = pair != pairs_.end() && pair->second.number == should.number;
      if (!is_there || (should.loss && !pair->first.loss)) missing.push_back(*should.number);
      if (is_there) ++pair;
    }
    const auto lacking = static_cast<double>(missing.size());
    const auto wanted = static_cast<double>(reference_.size());
    if (missing.empty() || (!run_.empty() && lacking <= limits_.missing_steps * wanted)) return;
    const std::string how = run_.empty() ? "the run printed no step"
                            : missing[0] > run_.back().number
                                ? fmt::format("the run ends at step {}", *run_.back().number)
                                : fmt::format("the run has no loss for step {}", missing[0]);
    found_.push_back(
        {FindingKind::incomplete, Severity::error, kLoss.name, missing[0],
         fmt::format("{}: it lacks {} of the {} steps of {}", how, missing.size(), reference_.size(), name_), lacking,
         wanted - lacking, wanted});
  }

  // A check that cannot be made must not look like one that passed.
  void warn_if_unprinted(const Column& column, const Band& band) {
    if (pairs_.empty() || std::isinf(band.absolute) || column.is_printed_in(run_) || !column.is_printed_in(reference_))
      return;
    found_.push_back({FindingKind::incomplete, Severity::warning, column.name, std::nullopt,
                      fmt::format("the run prints no {}, so that is not compared with {}", column.name, name_)});
  }

  void check_memory() {
    warn_if_unprinted(kMemory, limits_.memory);
    const auto peaks = peaks_of(pairs_);
    if (!peaks || peaks->first - peaks->second <= limits_.memory.around(peaks->second)) return;
    const auto at = std::ranges::find(pairs_, peaks->first, [](const auto& pair) { return pair.first.mem_gib; });
    found_.push_back({FindingKind::memory_grew, Severity::error, kMemory.name, at->first.number,
                      fmt::format("peak memory grew by {:.3g} GiB: {:.4g} against {:.4g} in {}, beyond {}",
                                  peaks->first - peaks->second, peaks->first, peaks->second, name_,
                                  to_text(limits_.memory, kMemoryUnit)),
                      peaks->first - peaks->second, peaks->first, peaks->second});
  }

  // Returns whether the level has moved.
  bool check_level(const Level& level, const Band& band, const LevelWords& words) {
    warn_if_unprinted(column_of(level), band);
    const auto gap = level_gap(pairs_, level, limits_.warmup_steps);
    if (!gap) return false;
    // Runs with similar losses can have different gradient norms at each step, and then their medians differ by chance.
    constexpr double kErrors = 5;
    const double chance = level.is_timed ? 0 : kErrors * gap->error;
    const std::string unit = *words.unit == 0 ? "" : fmt::format(" {}", words.unit);
    const auto add = [&](const LevelPair& pair, const std::string& what, double ratio) {
      found_.push_back({words.kind, Severity::error, level.metric, pair.step,
                        fmt::format("{}: {}{} against {} in {}, beyond {}", what, figure_text(pair.measured), unit,
                                    figure_text(pair.expected), name_, to_text(band, words.unit)),
                        std::expm1(std::abs(ratio)), pair.measured, pair.expected});
    };
    if (is_beyond(gap->measured, gap->expected, level, band) && std::abs(gap->overall) >= chance) {
      const double percent = 100 * std::abs((gap->measured / gap->expected) - 1);
      add({gap->steps.front().step, gap->measured, gap->expected},
          fmt::format("{} {}{}", words.subject, gap->measured > gap->expected ? "rose" : "dropped",
                      std::isfinite(percent) ? fmt::format(" by {:.1f}%", percent) : ""),
          gap->overall);
      return true;
    }
    const auto is_off = [&](const LevelPair& pair) { return is_beyond(pair.measured, pair.expected, level, band); };
    const auto count = std::ranges::count_if(gap->steps, is_off);
    if (count < kFewestOutlyingSteps || std::abs(gap->stepwise) < chance ||
        !is_beyond(gap->expected * std::exp(gap->stepwise), gap->expected, level, band))
      return false;
    const LevelPair& first = *std::ranges::find_if(gap->steps, is_off);
    add(first,
        fmt::format("{} holds, but {} of {} steps are off, first step {}", words.subject, count, gap->steps.size(),
                    first.step),
        gap->stepwise);
    return true;
  }

  const Curve& run_;
  const Curve& reference_;
  Pairs pairs_;
  const Limits& limits_;
  std::string_view name_;
  std::vector<Finding> found_;
};

}  // namespace

std::optional<Finding> check_golden(const Curve& golden) {
  for (const Column& column : {kLoss, kMemory, column_of(kThroughput), column_of(kStepTime), column_of(kGradNorm)}) {
    const auto non_finite = std::ranges::find_if(golden, [&](const Step& step) {
      return column.is_non_finite_in(step) && (column.field != &Step::grad_norm || std::isnan(*step.grad_norm));
    });
    if (non_finite == golden.end()) continue;
    return Finding{FindingKind::golden_invalid, Severity::error, column.name, non_finite->number,
                   fmt::format("the golden curve's {} is {} at step {}, so it matches nothing", column.name,
                               *((*non_finite).*column.field), *non_finite->number)};
  }
  if (std::ranges::any_of(golden, [](const Step& step) { return step.loss.has_value(); })) return std::nullopt;
  return Finding{FindingKind::golden_invalid, Severity::error, kLoss.name, std::nullopt,
                 "the golden curve has no loss, so it matches nothing"};
}

std::vector<Finding> compare(const Curve& run, const Curve& reference, const Limits& limits, std::string_view name) {
  return Comparison(run, reference, limits, name).findings();
}

std::vector<Finding> compare_phases(const Curves& run, const Curves& reference, const Limits& limits,
                                    std::string_view name) {
  return in_each_phase(reference.size(), [&](std::size_t phase) {
    return compare(curve_in(run, phase), reference[phase], limits, name);
  });
}

std::vector<Finding> compare_with_golden(const Curve& run, const Curve& golden, const Limits& limits,
                                         std::optional<std::int64_t> steps) {
  if (const auto fault = check_golden(golden)) {
    std::vector<Finding> findings = check_finite(run, false);
    findings.insert(findings.begin(), *fault);
    return findings;
  }
  const Curve asked = steps ? first_steps(golden, *steps) : golden;
  if (check_golden(asked)) {
    return {
        {FindingKind::golden_invalid, Severity::error, kLoss.name, std::nullopt,
         fmt::format("the golden curve has no loss in the {} steps that the job was asked for", steps.value_or(0))}};
  }
  // A golden curve does not show the noise, and the speed of one or two steps is mostly noise.
  const Pairs pairs = pair_up(run, asked);
  Limits usable = limits;
  const char* untimed = nullptr;
  for (const auto& [level, band] : {std::pair(&kStepTime, &usable.step_time), {&kThroughput, &usable.throughput}}) {
    const auto timed = level_gap(pairs, *level, limits.warmup_steps);
    if (std::isinf(band->absolute) || !level_gap(pairs, *level, 0) ||
        (timed && timed->steps.size() >= kFewestTimedSteps))
      continue;
    band->absolute = INFINITY;
    untimed = level->metric;
  }
  std::vector<Finding> findings = compare(run, asked, usable, "the golden curve");
  if (untimed != nullptr) {
    findings.push_back({FindingKind::incomplete, Severity::warning, untimed, std::nullopt,
                        "too few steps are left after warm-up, so speed is not compared with the golden curve"});
  }
  return findings;
}

bool golden_covers(const Curve& run, const Curve& golden, std::string_view metric, std::optional<std::int64_t> warmup) {
  const Pairs pairs = pair_up(run, golden);
  for (const Level& level : {kGradNorm, kThroughput, kStepTime}) {
    if (metric != level.metric) continue;
    const auto gap = level_gap(pairs, level, warmup);
    return gap && (!level.is_timed || gap->steps.size() >= kFewestTimedSteps);
  }
  return metric != kMemory.name || peaks_of(pairs);
}

bool prints_more_than(const Curve& run, const Curve& golden) {
  if (!run.empty() && !golden.empty() && run.back().number > golden.back().number) return true;
  return std::ranges::any_of(
      kOtherColumns, [&](const Column& column) { return column.is_printed_in(run) && !column.is_printed_in(golden); });
}

std::optional<Finding> worse_than(const std::vector<Finding>& known, const std::vector<Finding>& now) {
  constexpr double kSlack = 2;  // The slack is wide, since a job whose failure is tolerated is often a noisy one.
  for (const Finding& finding : now) {
    const auto explains = [&](const Finding& old) {
      return old.kind == finding.kind && old.metric == finding.metric && !(finding.size > kSlack * old.size);
    };
    if (finding.severity == Severity::error && std::ranges::none_of(known, explains)) return finding;
  }
  return std::nullopt;
}

}  // namespace meshci::regression
