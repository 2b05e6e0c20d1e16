#include "analysis/triage/scan/progress.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "analysis/triage/rules/pattern.h"
#include "common/logs/text.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostRanksFollowed = 1 << 17;
constexpr int kLinesOfOtherLoss = 3;

}  // namespace

bool Progress::add(const Mark& mark, const Origin& origin, std::string_view body) {
  auto step = reader_.parse(body);
  if (!step) {
    if (nan_may_recover_ && steps_ == 0 && (other_loss_ || has(body, "nan"))) add_other_loss(mark, body);
    return false;
  }
  if (!step->number) step->number = step->batch;
  // Ranks print the same step in turn, and one may lag by a step.
  if (!step->number || (step->number != last_number_ && step->number != number_before_)) {
    ++steps_;
    number_before_ = std::exchange(last_number_, step->number);
    last_step_ = {mark.line, logs::shortened(body, 500)};
    last_step_at_ = mark.time;
  }
  if (!step->loss || (step->is_prose && !nan_may_recover_)) return true;

  // Hugging Face's Trainer prints a loss of NaN as 0.
  if (nan_may_recover_ && step->loss == 0 && std::isnan(step->grad_norm.value_or(0))) step->loss = step->grad_norm;
  const bool is_finite = !step->has_non_finite_loss();
  finite_since_ = is_finite ? finite_since_ + 1 : 0;
  if (nan_may_recover_ && finite_since_ >= 3 && first_non_finite_ && steps_ > first_non_finite_->first.steps + 1) {
    first_non_finite_.reset();
    ranks_.clear();
  }
  if (origin.rank && ranks_.size() < kMostRanksFollowed) {
    RankLoss& own = ranks_[*origin.rank];
    own.last_step = step->number.value_or(own.last_step + 1);
    if (!is_finite && !own.first_non_finite) own.first_non_finite = own.last_step;
  }
  if (is_finite || first_non_finite_) return true;
  const std::string when = step->number ? fmt::format(" at step {}", *step->number) : "";
  first_non_finite_ = {.category = Category::numerics,
                       .first = {mark.line, mark.time, steps_, mark.ordinary_lines},
                       .message = fmt::format("the loss is {}{}", *step->loss, when),
                       .gist = "the loss is not finite",
                       .evidence = {{mark.line, logs::shortened(body, 500)}}};
  return true;
}

void Progress::add_other_loss(const Mark& mark, std::string_view body) {
  static const Pattern loss(R"((?i)([\w/.]*loss[\w/]*)['"]? ?[:=] ?['"]?(nan\b|-?\d))");
  static const Pattern not_of_training("(?i)(?:^|[_/.])(?:e?val|test|best)");
  re2::StringPiece rest(body.data(), body.size());
  for (std::string name, value; RE2::FindAndConsume(&rest, loss, &name, &value);) {
    const bool is_nan = value.size() == 3;
    if (!other_loss_ && is_nan && !not_of_training.is_in(name)) {
      other_loss_ = {.name = name,
                     .first = {.category = Category::numerics,
                               .first = mark,
                               .message = logs::shortened(name, 100) + " is nan",
                               .gist = "the loss is not finite",
                               .evidence = {{mark.line, logs::shortened(body, 500)}}}};
    }
    if (!other_loss_ || other_loss_->name != name) continue;
    ++other_loss_->count;
    if (!is_nan) other_loss_.reset();
  }
}

std::optional<NonFiniteLoss> Progress::non_finite_loss() const {
  // A loss of no known form counts only if the job prints no other, and it has stayed NaN.
  if (steps_ == 0 && other_loss_ && other_loss_->count >= kLinesOfOtherLoss) return NonFiniteLoss{other_loss_->first};
  if (!first_non_finite_ || (nan_may_recover_ && finite_since_ > 0 && steps_ > first_non_finite_->first.steps))
    return std::nullopt;
  std::int64_t first = INT64_MAX;
  for (const auto& [rank, loss] : ranks_) first = std::min(first, loss.first_non_finite.value_or(INT64_MAX));
  // A printed loss is usually reduced over all ranks. It points at a rank only if another's was still finite.
  NonFiniteLoss found{*first_non_finite_, {}};
  bool another_was_finite = false;
  for (const auto& [rank, loss] : ranks_) {
    if (loss.first_non_finite == first) found.ranks.push_back(rank);
    if (loss.first_non_finite != first && loss.last_step >= first) another_was_finite = true;
  }
  if (!another_was_finite) found.ranks.clear();
  return found;
}

std::vector<std::string> Progress::non_finite_words(const logs::StepReader& reader) {
  std::vector<std::string> words;
  for (const char* joint : {" ", "=", ":", ": ", ":  ", ":     ", " = ", "': ", "': '", "\": ", "\":", " is ",
                            " train: ", "=tensor(", ": tensor("}) {
    for (const char* value : {"nan", "inf"}) words.push_back(fmt::format("loss{}{}", joint, value));
  }
  words.insert(words.end(), {"loss_step=nan", "0.0, 'grad_norm': nan", "loss\": null", "loss\":null"});
  if (reader.has_patterns()) words.emplace_back("nan");
  return words;
}

}  // namespace meshci::triage
