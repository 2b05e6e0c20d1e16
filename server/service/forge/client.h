#pragma once

#include <functional>
#include <mutex>

#include "server/service/flat_json.h"
#include "server/service/forge/settings.h"
#include "server/service/web.h"

namespace meshci::service {

// One project's calls go one at a time, as GitHub asks, and all wait out a rate limit that any has met.
struct ForgeTurns {
  std::mutex mutex;
  Time quiet_until;
};

// Sends authorised requests to a project's GitHub or GitLab. `what` says in an error what a request was for.
class ForgeClient {
 public:
  ForgeClient(const ForgeSettings& settings, ForgeTurns& turns, const std::atomic<bool>& gives_up)
      : settings_(settings), turns_(turns), gives_up_(gives_up) {}

  const ForgeSettings& settings() const { return settings_; }

  // The address of a path of the API, such as "/user", and of one below the project's repository.
  std::string api_url(const std::string& path) const { return settings_.api + path; }
  std::string repository_url(const std::string& path) const;

  // Returns the reply, whatever its status. `body` is JSON.
  WebReply send(const std::string& method, const std::string& url, const std::string& body = "") const;

  // Throws unless the reply is a success.
  FlatJson ask(const std::string& what, const std::string& method, const std::string& url,
               const std::string& body = "") const;

  // Gives `take` each item of a list, page by page, until it returns false.
  void list(const std::string& what, const std::string& url, const std::function<bool(const FlatJson&)>& take) const;

  // The name under which our comments appear.
  std::string account() const;

 private:
  WebReply send_with_token(const std::string& method, const std::string& url, const std::string& body) const;
  void notice_rename(const std::string& url, const WebReply& reply) const;

  const ForgeSettings& settings_;
  ForgeTurns& turns_;
  const std::atomic<bool>& gives_up_;
};

// The token to use now. For an App, this may ask GitHub for a new one.
std::string token_of(const ForgeSettings& settings);

// A request to the provider's API, which follows a renamed repository.
WebRequest request_to(const ForgeSettings& settings, const std::string& token, const std::string& method,
                      const std::string& url, const std::string& body = "");

// The document in a reply. It throws unless the reply is a success.
FlatJson answer_in(const WebReply& reply, const std::string& what);

// Both providers ignore case in the names of users and repositories.
bool is_same_name(const std::string& one, const std::string& other);

}  // namespace meshci::service
