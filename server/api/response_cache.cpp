#include <algorithm>

#include "server/api/router.h"

namespace meshci::api {
namespace {

constexpr std::size_t kMostBytes = 24 << 20;
constexpr std::size_t kMostResponses = 256;

}  // namespace

std::optional<Response> ResponseCache::find(const std::string& key, std::int64_t edition) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(responses_, [&](const auto& one) { return one.first == key; });
  if (edition != edition_ || found == responses_.end()) return std::nullopt;
  responses_.splice(responses_.begin(), responses_, found);
  return found->second;
}

void ResponseCache::keep(const std::string& key, std::int64_t edition, const Response& response) {
  const std::scoped_lock lock(mutex_);
  if (edition < edition_ || response.body->size() > kMostBytes) return;
  if (std::exchange(edition_, edition) != edition) {
    responses_.clear();
    bytes_ = 0;
  }
  responses_.emplace_front(key, response);
  for (bytes_ += response.body->size(); bytes_ > kMostBytes || responses_.size() > kMostResponses;
       responses_.pop_back())
    bytes_ -= responses_.back().second.body->size();
}

}  // namespace meshci::api
