#include "server/api/commits.h"

#include <nlohmann/json.hpp>

#include "common/platform/git_history.h"
#include "server/report/documents.h"

namespace meshci::api {

std::string commits_json(const std::string& tree, const std::string& older, const std::string& newer) {
  constexpr int kMostCommits = 100;
  const auto log = platform::git_log(tree, older, newer, kMostCommits);
  Json list = Json::array();
  for (const auto& [hash, title] : log.value_or(platform::GitLog()).newest)
    list.push_back({{"commit", hash}, {"subject", title.subject}, {"author", title.author}});
  return report::document({{"total", log ? Json(log->total) : Json()}, {"commits", list}});
}

}  // namespace meshci::api
