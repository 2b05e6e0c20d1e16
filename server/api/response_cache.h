#pragma once

#include <list>
#include <mutex>

#include "server/api/http.h"

namespace meshci::api {

// The answers that were used last, for as long as the store's edition stays the same.
class ResponseCache {
 public:
  std::optional<Response> find(const std::string& key, std::int64_t edition);
  void keep(const std::string& key, std::int64_t edition, const Response& response);

 private:
  std::mutex mutex_;
  std::int64_t edition_ = 0;
  std::size_t bytes_ = 0;
  std::list<std::pair<std::string, Response>> answers_;  // The latest first.
};

}  // namespace meshci::api
