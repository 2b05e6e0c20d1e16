#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "server/service/flat_json.h"
#include "server/service/forge/settings.h"

namespace meshci::service {

// An App as it is installed on a repository.
struct Installation {
  std::int64_t app_id = 0;
  std::string account;  // The name under which its comments appear.
  std::string token;
  Time expires_at;
  std::map<std::string, std::string> permissions;  // "read" or "write", by GitHub's names.
};

// Trades an App's private key for tokens, which last an hour. Any thread may call it.
class GithubApp {
 public:
  GithubApp(std::string id, std::string key) : id_(std::move(id)), key_(std::move(key)) {}

  // It asks GitHub only if the last token is near its end. It throws if GitHub refuses.
  Installation installation(const ForgeSettings& settings);

  // For a token that GitHub has refused.
  void forget(const std::string& token);

 private:
  std::string signed_jwt(Time now) const;
  Installation ask_github(const ForgeSettings& settings) const;

  std::string id_;
  std::string key_;
  std::mutex mutex_;  // This guards the member below.
  std::optional<Installation> last_;
};

}  // namespace meshci::service
