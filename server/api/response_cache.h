#pragma once

#include <list>
#include <mutex>

#include "server/api/http.h"

namespace meshci::api {

// Keeps the most recently used responses, and drops them all when the store's edition changes.
class ResponseCache {
 public:
  std::optional<Response> find(const std::string& key, std::int64_t edition);
  void keep(const std::string& key, std::int64_t edition, const Response& response);

 private:
  std::mutex mutex_;
  std::int64_t edition_ = 0;
  std::size_t bytes_ = 0;
  std::list<std::pair<std::string, Response>> responses_;  // The most recently used is first.
};

}  // namespace meshci::api
