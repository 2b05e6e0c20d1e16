#include "triage/progress.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "logs/steps.h"
#include "logs/text.h"
#include "triage/pattern.h"

namespace meshci::triage {
namespace {

constexpr std::size_t kMostRanksFollowed = 1 << 17;

// Any line with "loss" and a number after it, such as "Epoch 3 [120/500] train_loss=0.41".
std::optional<Step> loose_step(std::string_view body) {
  static const Pattern loss(
      R"((?:^|[^\w/]|train(?:ing)?[_/]|total_|avg_|step_)[Ll]oss(?:_step| \(\w+\))?['"]?(?: ?[:=]| is)?\s*(?:tensor\(|['"])?(-?\d+\.\d+|-?(?i:nan|inf)\b))");
  static const Pattern number(R"((?i)\b(?:global_)?(?:step|iter(?:ation)?|batch)s?['"]?[ :=\[]*(\d{1,12}))");
  static const Pattern fraction(R"([ \[](\d{1,12})/ *\d+)");
  static const Pattern of_others(R"((?i)\b(?:val(?:id(?:ation)?)?|eval(?:uation)?|test|best|min|lowest)\W{1,3}loss)");
  if (!has(body, "oss") || body.starts_with("wandb:")) return std::nullopt;  // Its summary follows a crash too.
  std::string own(body);
  RE2::GlobalReplace(&own, of_others, "");
  std::string value;
  if (!loss.is_in(own, &value)) return std::nullopt;
  Step step{.loss = std::strtod(value.c_str(), nullptr)};
  if (std::int64_t found = 0; number.is_in(body, &found) || fraction.is_in(body, &found)) step.number = found;
  return step;
}

}  // namespace

bool Progress::add(const Mark& mark, const Origin& origin, std::string_view body) {
  const auto printed = logs::parse_step(body);
  const bool is_exact = printed.has_value();
  std::optional<Step> step = is_exact ? *printed : loose_step(body);
  if (is_exact && printed->bar) step->number = printed->bar->batch;
  if (!step) return false;
  // Ranks print the same step in turn, and one may lag by a step.
  if (!step->number || (step->number != last_number_ && step->number != number_before_)) {
    ++steps_;
    number_before_ = std::exchange(last_number_, step->number);
    last_step_ = {mark.line, logs::shortened(body, 500)};
    last_step_at_ = mark.time;
  }
  if (!step->loss || (!is_exact && !forgives_nan_)) return true;

  // Hugging Face's Trainer prints a loss of NaN as 0.
  if (forgives_nan_ && step->loss == 0 && std::isnan(step->grad_norm.value_or(0))) step->loss = step->grad_norm;
  const bool is_finite = !step->has_non_finite_loss();
  finite_since_ = is_finite ? finite_since_ + 1 : 0;
  if (forgives_nan_ && finite_since_ >= 3 && first_non_finite_ && steps_ > first_non_finite_->first.steps + 1) {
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

std::optional<NonFiniteLoss> Progress::non_finite_loss() const {
  if (!first_non_finite_ || (forgives_nan_ && finite_since_ > 0 && steps_ > first_non_finite_->first.steps))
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

std::vector<std::string> Progress::non_finite_words() {
  std::vector<std::string> words;
  for (const char* joint : {" ", "=", ":", ": ", ":  ", ":     ", " = ", "': ", "': '", "\": "}) {
    for (const char* value : {"nan", "inf"}) words.push_back(fmt::format("loss{}{}", joint, value));
  }
  words.insert(words.end(), {"loss_step=nan", "0.0, 'grad_norm': nan"});
  return words;
}

}  // namespace meshci::triage
