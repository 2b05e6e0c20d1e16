#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/triage/scan/clue.h"
#include "common/logs/steps.h"

namespace meshci::triage {

// The first of a series of losses that were not finite, if that series lasted to the end of the log.
struct NonFiniteLoss {
  Clue clue;
  std::vector<int> ranks;  // It is empty unless another rank's loss was still finite.
};

// Follows a job's training steps.
class Progress {
 public:
  // In a pipeline one NaN fails the job. In an outside log, a loss that recovers is taken for loss scaling.
  Progress(logs::StepReader reader, bool nan_may_recover)
      : reader_(std::move(reader)), nan_may_recover_(nan_may_recover) {}

  // Returns whether the line is a step.
  bool add(const Mark& mark, const Origin& origin, std::string_view body);
  // Notes that lines were skipped, so that the last step seen may not be the latest.
  void lose_track() { last_number_.reset(); }

  std::int64_t steps() const { return steps_; }
  std::optional<std::int64_t> last_number() const { return last_number_; }
  const std::optional<Evidence>& last_step() const { return last_step_; }
  Time last_step_at() const { return last_step_at_; }
  bool is_non_finite() const { return first_non_finite_.has_value(); }
  std::optional<NonFiniteLoss> non_finite_loss() const;

  // Returns words of which every step line with a loss that is not finite contains one.
  static std::vector<std::string> non_finite_words(const logs::StepReader& reader);

 private:
  struct RankLoss {
    std::int64_t last_step = 0;
    std::optional<std::int64_t> first_non_finite;
  };

  // A loss under a name of the job's own, such as policy_loss, and how often in a row it has been NaN.
  struct OtherLoss {
    std::string name;
    int count = 0;
    Clue first;
  };

  void add_other_loss(const Mark& mark, std::string_view body);

  logs::StepReader reader_;
  bool nan_may_recover_;
  std::int64_t steps_ = 0;  // How often the step number has changed.
  std::optional<std::int64_t> last_number_;
  std::optional<std::int64_t> number_before_;
  std::optional<Evidence> last_step_;
  Time last_step_at_;
  std::optional<Clue> first_non_finite_;
  int finite_since_ = 0;
  std::optional<OtherLoss> other_loss_;
  std::map<int, RankLoss> ranks_;
};

}  // namespace meshci::triage
