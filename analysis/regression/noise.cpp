#include <algorithm>
#include <array>
#include <numeric>

#include "analysis/regression/levels.h"
#include "analysis/regression/tolerance.h"

namespace meshci::regression {
namespace {

constexpr std::size_t kEnoughGaps = 3;
constexpr double kLikelyMargin = 5;

// Returns the margin for a new gap, as a multiple of the root mean square of `gaps` earlier ones. The values follow
// Student's t, at a chance of about one in a few thousand.
double margin_for(std::size_t gaps, Certainty certainty) {
  constexpr std::array kSureMargins{300.0, 40.0, 15.0, 10.0, 8.0, 7.0, 6.0, 5.5};
  return certainty == Certainty::sure && gaps <= kSureMargins.size() ? kSureMargins.at(gaps - 1) : kLikelyMargin;
}

double root_mean_square(std::span<const double> gaps) {
  return std::sqrt(std::inner_product(gaps.begin(), gaps.end(), gaps.begin(), 0.0) / static_cast<double>(gaps.size()));
}

// Drops the gaps that are far larger than the smaller half, since those were real changes. Several large gaps in both
// directions are kept as noise, as when a job runs on two kinds of node.
std::vector<double> without_real_changes(std::vector<double> gaps, Certainty certainty) {
  constexpr double kLeastJump = 10;
  constexpr std::ptrdiff_t kFewestRecurring = 3;
  std::ranges::sort(gaps, {}, [](double gap) { return std::abs(gap); });
  for (std::size_t kept = (gaps.size() + 1) / 2; kept < gaps.size(); ++kept) {
    const double jump = std::max(kLeastJump, margin_for(kept, certainty));
    if (std::abs(gaps[kept]) <= jump * root_mean_square(std::span(gaps).first(kept))) continue;
    const auto large = std::span(gaps).subspan(kept);
    const auto rises = std::ranges::count_if(large, [](double gap) { return gap > 0; });
    if (std::ssize(large) < kFewestRecurring || rises == 0 || rises == std::ssize(large)) gaps.resize(kept);
  }
  return gaps;
}

// Returns the largest gap that chance explains. It is capped at `cap`, unless the runs have shown larger noise.
double noise_bound(const std::vector<double>& all, double cap, Certainty certainty) {
  constexpr double kLeastMargin = 4;
  if (all.empty()) return certainty == Certainty::sure ? cap : 0;
  const std::vector<double> gaps = without_real_changes(all, certainty);
  const double usual = root_mean_square(gaps);
  return std::min(margin_for(gaps.size(), certainty) * usual, std::max(cap, kLeastMargin * usual));
}

// The gaps between runs' losses, in units of a band: each run's mean gap, and how far its worst step is from that.
struct LossGaps {
  Band unit;
  std::vector<double> offsets;
  std::vector<double> scatters;

  void add(const Pairs& pairs) {
    std::vector<double> gaps;
    for (const auto& [one, other] : pairs) {
      if (is_finite(one.loss) && is_finite(other.loss))
        gaps.push_back((*one.loss - *other.loss) / unit.around(std::max(std::abs(*one.loss), std::abs(*other.loss))));
    }
    if (gaps.empty()) return;
    const double mean = std::reduce(gaps.begin(), gaps.end()) / static_cast<double>(gaps.size());
    const auto [lowest, highest] = std::ranges::minmax(gaps);
    offsets.push_back(mean);
    scatters.push_back(std::max(highest - mean, mean - lowest));
  }

  Band band(double cap, Certainty certainty) const {
    // Each figure is already the worst of many steps, so it varies less than a mean does.
    constexpr double kScatterShare = 0.6;
    const std::vector<double> worst = without_real_changes(scatters, certainty);
    const double usual = root_mean_square(worst);
    const double scatter = std::min(kScatterShare * margin_for(worst.size(), certainty) * usual,
                                    std::max(cap, kScatterShare * kLikelyMargin * usual));
    const double units = noise_bound(offsets, cap, certainty) + scatter;
    return {units * unit.absolute, units * unit.relative};
  }
};

class RunGaps {
 public:
  RunGaps(std::span<const Curve> runs, std::optional<std::int64_t> warmup) : warmup_(warmup) {
    for (std::size_t index = 1; index < runs.size(); ++index) {
      if (!runs[index].empty() && !runs[index - 1].empty()) add(runs[index], runs[index - 1]);
    }
  }

  // Some jobs' noise grows with their loss and some jobs' does not, so the narrower of the two bands is used.
  Band loss(const Pairs& judged, Certainty certainty) const {
    constexpr double kCap = 0.5;
    std::vector<double> losses;
    double jump = 0;
    for (const auto& [is, should] : judged) {
      if (!is_finite(should.loss)) continue;
      if (!losses.empty()) jump = std::max(jump, std::abs(*should.loss - losses.back()));
      losses.push_back(*should.loss);
    }
    // Two runs whose data are shuffled differ at a step by about what one differs from step to step.
    if (fixed_.offsets.empty()) return certainty == Certainty::sure ? Band{kCap + (2 * jump), kCap} : Band{};
    const double usual = losses.empty() ? 1 : std::abs(median(std::move(losses)));
    const Band fixed = fixed_.band(kCap * (1 + usual), certainty);
    const Band growing = growing_.band(kCap, certainty);
    return growing.relative < kCap && growing.around(usual) < fixed.around(usual) ? growing : fixed;
  }

  Band level(std::size_t index, const Pairs& judged, Certainty certainty) const {
    constexpr double kErrors = 4;
    const double cap = std::log(3);
    double reach = noise_bound(levels_.at(index), cap, certainty);
    if (levels_.at(index).size() < kEnoughGaps) {
      const auto own = level_gap(judged, kLevels.at(index), warmup_);
      if (own) reach = std::max(reach, std::min(cap, kErrors * own->error));
    }
    return {0, -std::expm1(-reach)};
  }

  Band memory(Certainty certainty) const { return {0, std::expm1(noise_bound(memory_, std::log(2), certainty))}; }

  // A job that stops or prints by the clock has different steps in each run.
  double missing_steps(Certainty certainty) const {
    constexpr double kCap = 0.5;
    constexpr double kFew = 0.1;
    const bool is_exact = std::ranges::all_of(missing_, [](double share) { return share == 0; });
    if (is_exact && (missing_.size() >= kEnoughGaps || certainty == Certainty::likely)) return 0;
    return std::max(kFew, noise_bound(missing_, kCap, certainty));
  }

  static constexpr std::array kLevels{kGradNorm, kThroughput, kStepTime};

 private:
  void add(const Curve& run, const Curve& before) {
    const Pairs pairs = pair_up(run, before);
    fixed_.add(pairs);
    growing_.add(pairs);
    const double unshared =
        1 - (static_cast<double>(pairs.size()) / static_cast<double>(std::max(run.size(), before.size())));
    missing_.push_back(run.size() < before.size() ? -unshared : unshared);
    if (const auto peaks = peaks_of(pairs); peaks && peaks->first > 0 && peaks->second > 0)
      memory_.push_back(std::log(peaks->first / peaks->second));
    for (std::size_t index = 0; index < kLevels.size(); ++index) {
      const auto gap = level_gap(pairs, kLevels.at(index), warmup_);
      if (!gap) continue;
      // Two runs whose steps scatter widely are close only by luck.
      const double size = std::max({std::abs(gap->overall), std::abs(gap->stepwise), gap->error});
      levels_.at(index).push_back(std::copysign(size, gap->overall + gap->stepwise));
    }
  }

  std::optional<std::int64_t> warmup_;
  LossGaps fixed_{{1, 0}};
  LossGaps growing_{{1, 1}};
  std::vector<double> missing_;
  std::vector<double> memory_;
  std::array<std::vector<double>, kLevels.size()> levels_;
};

}  // namespace

Limits noise_limits(std::span<const Curve> runs, const Pairs& judged, std::optional<std::int64_t> warmup,
                    Certainty certainty) {
  const RunGaps gaps(runs, warmup);
  const Band loss = gaps.loss(judged, certainty);
  return {.first_loss = loss,
          .loss = loss,
          .grad_norm = gaps.level(0, judged, certainty),
          .memory = gaps.memory(certainty),
          .throughput = gaps.level(1, judged, certainty),
          .step_time = gaps.level(2, judged, certainty),
          .missing_steps = gaps.missing_steps(certainty),
          .warmup_steps = warmup};
}

}  // namespace meshci::regression
