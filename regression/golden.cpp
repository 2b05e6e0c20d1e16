#include "regression/golden.h"

#include <algorithm>

#include <fmt/core.h>

#include "regression/curves.h"
#include "regression/finite.h"
#include "regression/phases.h"

namespace meshci::regression {
namespace {

struct Column {
  const char* name;
  std::optional<double> Step::* field;

  bool is_wild_in(const Step& step) const { return step.*field && !std::isfinite(*(step.*field)); }
};
constexpr Column kLoss{"loss", &Step::loss};
constexpr Column kGradNorm{"grad_norm", &Step::grad_norm};
constexpr Column kMemory{"mem", &Step::mem_gib};
constexpr Column kThroughput{"tps", &Step::tps};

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
    check_throughput();
    return std::move(found_);
  }

 private:
  void check_other_columns() {
    for (const Column& column : {kGradNorm, kMemory, kThroughput}) {
      // Under loss scaling some gradient norms overflow, and then the reference has such steps too.
      const auto is_tame = [&](const Step& step) { return is_finite(step.*column.field); };
      const auto wild = std::ranges::find_if(pairs_, [&](const auto& pair) { return column.is_wild_in(pair.first); });
      if (wild == pairs_.end() || !std::ranges::all_of(reference_, is_tame)) continue;
      found_.push_back({FindingKind::non_finite, Severity::error, column.name, wild->first.number,
                        fmt::format("{} is {} at step {}, and is always finite in {}", column.name,
                                    *(wild->first.*column.field), *wild->first.number, name_)});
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
    const std::string count =
        fmt::format("{} of {} steps differ", std::ranges::count_if(pairs_, differs), pairs_.size());
    const LossGap gap = largest_loss_gap(reference_, run_).value();
    found_.push_back({FindingKind::loss_diverged, Severity::error, kLoss.name, is.number,
                      is.number == first_step->number
                          ? fmt::format("the first loss is wrong, which points to the weights, the data or the "
                                        "forward pass: {}; {}",
                                        numbers, count)
                          : fmt::format("the loss diverges at step {}: {}; {}", *is.number, numbers, count),
                      std::abs(gap.after - gap.before)});
  }

  void check_steps() {
    std::vector<std::int64_t> missing;
    auto pair = pairs_.begin();
    for (const Step& should : reference_) {
      const bool is_there = pair != pairs_.end() && pair->second.number == should.number;
      if (!is_there || (should.loss && !pair->first.loss)) missing.push_back(*should.number);
      if (is_there) ++pair;
    }
    if (missing.empty()) return;
    const std::string how = run_.empty() ? "the run printed no step"
                            : missing[0] > run_.back().number
                                ? fmt::format("the run ends at step {}", *run_.back().number)
                                : fmt::format("the run has no loss for step {}", missing[0]);
    found_.push_back(
        {FindingKind::incomplete, Severity::error, kLoss.name, missing[0],
         fmt::format("{}: it lacks {} of the {} steps of {}", how, missing.size(), reference_.size(), name_),
         static_cast<double>(missing.size())});
  }

  // A check that cannot be made must not pass for one that held.
  void warn_if_unprinted(const Column& column, const Band& band) {
    const auto prints = [&](const Step& step) { return (step.*column.field).has_value(); };
    if (pairs_.empty() || std::isinf(band.absolute) || std::ranges::any_of(run_, prints) ||
        std::ranges::none_of(reference_, prints))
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
                      peaks->first - peaks->second});
  }

  void check_throughput() {
    warn_if_unprinted(kThroughput, limits_.throughput);
    const auto ratio = speed_ratio(pairs_, limits_.warmup_steps);
    Curve shared;
    for (const auto& pair : pairs_) shared.push_back(pair.second);
    const double usual = throughput_of(shared, limits_.warmup_steps).value_or(0);
    if (!ratio || (1 - *ratio) * usual <= limits_.throughput.around(usual)) return;
    found_.push_back(
        {FindingKind::throughput_dropped, Severity::error, kThroughput.name,
         pairs_.at(warmup_of(pairs_.size(), limits_.warmup_steps)).first.number,
         fmt::format("throughput after warm-up dropped by {:.1f}%: {:.0f} tps against {:.0f} in {}, beyond {}",
                     100 * (1 - *ratio), *ratio * usual, usual, name_, to_text(limits_.throughput, kThroughputUnit)),
         1 / *ratio - 1});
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
  for (const Column& column : {kLoss, kMemory, kThroughput, kGradNorm}) {
    const auto wild = std::ranges::find_if(golden, [&](const Step& step) {
      return column.is_wild_in(step) && (column.field != &Step::grad_norm || std::isnan(*step.grad_norm));
    });
    if (wild == golden.end()) continue;
    return Finding{FindingKind::golden_invalid, Severity::error, column.name, wild->number,
                   fmt::format("the golden curve's {} is {} at step {}, so it matches nothing", column.name,
                               *((*wild).*column.field), *wild->number)};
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
  std::vector<Finding> findings = compare(run, asked, limits, "the golden curve");
  const Pairs pairs = pair_up(run, asked);
  const auto is_timed = [](const auto& pair) { return pair.first.tps && pair.second.tps; };
  if (!std::isinf(limits.throughput.absolute) && std::ranges::any_of(pairs, is_timed) &&
      !speed_ratio(pairs, limits.warmup_steps)) {
    findings.push_back({FindingKind::incomplete, Severity::warning, kThroughput.name, std::nullopt,
                        "too few steps are left after warm-up, so throughput is not compared"});
  }
  return findings;
}

std::optional<Finding> worse_than(const std::vector<Finding>& known, const std::vector<Finding>& now) {
  constexpr double kSlack = 2;  // A job that is put up with is often a noisy one.
  for (const Finding& finding : now) {
    const auto explains = [&](const Finding& old) {
      return old.kind == finding.kind && old.metric == finding.metric && !(finding.size > kSlack * old.size);
    };
    if (finding.severity == Severity::error && std::ranges::none_of(known, explains)) return finding;
  }
  return std::nullopt;
}

}  // namespace meshci::regression
