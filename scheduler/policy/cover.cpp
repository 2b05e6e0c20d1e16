#include "scheduler/policy/cover.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <numeric>

namespace meshci::policy {
namespace {

using Indices = std::vector<std::size_t>;

class CoverSearch {
 public:
  explicit CoverSearch(const std::vector<CoverCandidate>& candidates)
      : candidates_(candidates), is_chosen_(candidates.size()) {
    Indices by_cost(candidates.size());
    std::iota(by_cost.begin(), by_cost.end(), 0);
    std::ranges::stable_sort(by_cost, {}, [&](std::size_t index) { return candidates[index].cost; });
    std::map<std::size_t, Indices> by_part;
    for (const std::size_t index : by_cost) {
      for (const std::size_t part : candidates[index].parts) by_part[part].push_back(index);
    }
    std::set<Indices> distinct;
    for (auto& entry : by_part) distinct.insert(std::move(entry.second));
    needs_.assign(distinct.begin(), distinct.end());
    std::ranges::stable_sort(needs_, {}, &Indices::size);
  }

  std::set<std::size_t> cheapest() && {
    choose_greedily();
    is_chosen_.assign(is_chosen_.size(), false);
    search(0, 0);
    return std::move(best_);
  }

 private:
  bool is_met(const Indices& need) {
    steps_left_ -= std::ssize(need);
    return std::ranges::any_of(need, [&](std::size_t index) { return is_chosen_[index]; });
  }

  void keep_as_best(double cost) {
    best_cost_ = cost;
    best_.clear();
    for (std::size_t index = 0; index < is_chosen_.size(); ++index) {
      if (is_chosen_[index]) best_.insert(index);
    }
  }

  // Each round takes the candidate that costs the least for each need that it meets.
  void choose_greedily() {
    double cost = 0;
    for (std::vector<Indices> open = needs_; !open.empty();) {
      std::map<std::size_t, int> gains;
      for (const Indices& need : open) {
        for (const std::size_t index : need) ++gains[index];
      }
      const auto price = [&](const auto& gain) { return candidates_[gain.first].cost / gain.second; };
      const std::size_t next = std::ranges::min_element(gains, {}, price)->first;
      is_chosen_[next] = true;
      cost += candidates_[next].cost;
      std::erase_if(open, [&](const Indices& need) { return std::ranges::count(need, next) > 0; });
    }
    keep_as_best(cost);
  }

  void search(std::size_t first_open, double cost) {
    while (first_open < needs_.size() && is_met(needs_[first_open])) ++first_open;
    if (first_open == needs_.size()) return keep_as_best(cost);
    for (const std::size_t index : needs_[first_open]) {
      if (steps_left_ <= 0 || cost + candidates_[index].cost >= best_cost_) return;
      is_chosen_[index] = true;
      search(first_open + 1, cost + candidates_[index].cost);
      is_chosen_[index] = false;
    }
  }

  const std::vector<CoverCandidate>& candidates_;
  std::vector<Indices> needs_;  // For each part, the candidates that have it, cheapest first. The rarest parts lead.
  std::vector<bool> is_chosen_;
  std::set<std::size_t> best_;
  double best_cost_ = std::numeric_limits<double>::infinity();
  std::int64_t steps_left_ = 5'000'000;
};

}  // namespace

std::set<std::size_t> cheapest_cover(const std::vector<CoverCandidate>& candidates) {
  return CoverSearch(candidates).cheapest();
}

}  // namespace meshci::policy
