#include "server/report/matrix.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/core/text.h"

namespace meshci::report {
namespace {

using Values = std::set<std::string>;
// The cells that have one of these values on each axis.
using Box = std::vector<Values>;

constexpr std::size_t kMostAlternatives = 3;

bool holds(const Box& box, const CellOutcome& outcome) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (!box[axis].contains(outcome.cell[axis].value)) return false;
  }
  return true;
}

std::optional<double> number_of(const std::string& text) { return parse_number<double>(text); }

// "=a", ">1", "!=b" or "=a|b"
std::string condition_text(const Values& chosen, const Values& all) {
  std::vector<std::string> others;
  std::ranges::set_difference(all, chosen, std::back_inserter(others));
  if (chosen.size() > 1 &&
      std::ranges::all_of(all, [](const std::string& value) { return number_of(value).has_value(); })) {
    const auto [least, most] = std::ranges::minmax(chosen, {}, number_of);
    const auto [least_other, most_other] = std::ranges::minmax(others, {}, number_of);
    if (number_of(least) > number_of(most_other)) return ">" + most_other;
    if (number_of(most) < number_of(least_other)) return "<" + least_other;
  }
  return chosen.size() > 2 && others.size() == 1 ? "!=" + others[0] : fmt::format("={}", fmt::join(chosen, "|"));
}

class Analysis {
 public:
  explicit Analysis(const std::vector<CellOutcome>& outcomes)
      : outcomes_(outcomes), all_(outcomes.front().cell.size()), failing_(all_.size()) {
    for (const CellOutcome& outcome : outcomes) {
      add(outcome, all_);
      if (outcome.failed) add(outcome, failing_);
    }
  }

  std::string sentence() const {
    if (passes_in(all_) == 0) return "in every cell";
    if (passes_in(failing_) == 0) return "only with " + text_of(without_idle_axes(failing_));
    if (const auto boxes = alternatives(); boxes.size() <= kMostAlternatives)
      return fmt::format("only with {}", fmt::join(boxes, ", or with "));
    if (failing_ == all_) return "in cells that share no value";
    return fmt::format("only with {}, though {} of those cells passed", text_of(without_idle_axes(failing_)),
                       passes_in(failing_));
  }

 private:
  static void add(const CellOutcome& outcome, Box& box) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) box[axis].insert(outcome.cell[axis].value);
  }

  std::ptrdiff_t passes_in(const Box& box) const {
    return std::ranges::count_if(outcomes_, [&](const CellOutcome& one) { return !one.failed && holds(box, one); });
  }

  // With exclusions, failures can share a value that does nothing to tell them from the passes.
  Box without_idle_axes(Box box) const {
    for (std::size_t axis = box.size(); axis-- > 0;) {
      Box wider = box;
      wider[axis] = all_[axis];
      if (passes_in(wider) == passes_in(box)) box = std::move(wider);
    }
    return box;
  }

  // Boxes with no pass in them, which between them hold every failure. It stops at one too many.
  std::vector<std::string> alternatives() const {
    std::vector<CellOutcome> left;
    std::ranges::copy_if(outcomes_, std::back_inserter(left), &CellOutcome::failed);
    std::vector<std::string> texts;
    while (!left.empty() && texts.size() <= kMostAlternatives) {
      Box box(all_.size());
      for (const CellOutcome& failure : left) {
        Box wider = box;
        add(failure, wider);
        if (passes_in(wider) == 0) box = std::move(wider);
      }
      box = without_idle_axes(box);
      std::erase_if(left, [&](const CellOutcome& failure) { return holds(box, failure); });
      texts.push_back(text_of(box));
    }
    return texts;
  }

  std::string text_of(const Box& box) const {
    std::vector<std::string> conditions;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (box[axis] != all_[axis])
        conditions.push_back(outcomes_.front().cell[axis].axis + condition_text(box[axis], all_[axis]));
    }
    return fmt::format("{}", fmt::join(conditions, " and "));
  }

  const std::vector<CellOutcome>& outcomes_;
  Box all_;
  Box failing_;
};

}  // namespace

std::string what_failures_share(const std::vector<CellOutcome>& outcomes) { return Analysis(outcomes).sentence(); }

std::vector<MatrixSummary> matrix_summaries(const Pipeline& pipeline) {
  std::map<std::pair<std::string, std::string>, std::vector<CellOutcome>> matrices;
  for (const Job& job : pipeline.jobs) {
    const JobPlan& plan = job.plan;
    if (plan.matrix.empty() || (job.status != JobStatus::passed && job.status != JobStatus::failed)) continue;
    std::string variant = plan.variant->substr(0, plan.variant->size() - to_text(plan.matrix).size());
    if (variant.ends_with(',')) variant.pop_back();
    matrices[{plan.recipe, variant}].push_back({plan.matrix, job.status == JobStatus::failed});
  }
  std::vector<MatrixSummary> summaries;
  for (const auto& [key, outcomes] : matrices) {
    const auto failed = static_cast<int>(std::ranges::count(outcomes, true, &CellOutcome::failed));
    if (failed == 0) continue;
    summaries.push_back({key.first, key.second.empty() ? std::nullopt : std::optional(key.second), failed,
                         static_cast<int>(outcomes.size()) - failed, "fails " + what_failures_share(outcomes)});
  }
  return summaries;
}

}  // namespace meshci::report
