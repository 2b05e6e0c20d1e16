#pragma once

#include <mutex>

#include "server/service/flat_json.h"
#include "server/service/web.h"

namespace meshci::service {

struct User {
  std::string name;
  std::int64_t id = 0;
};

struct Pull {
  std::int64_t number = 0;
  bool is_open = false;
  std::string head;
  std::string branch;
  std::string base;
  User author;
};

enum class CommitState { waiting, running, passed, failed, cancelled };
constexpr auto names_of(CommitState) { return name_list("waiting", "running", "passed", "failed", "cancelled"); }

struct CommitStatus {
  std::string commit;
  std::string branch;
  std::string base;
  CommitState state = CommitState::waiting;
  std::string description;
  std::string url;
};

// One project's calls go one at a time, as GitHub asks, and all wait out a rate limit that any has met.
struct ForgeTurns {
  std::mutex mutex;
  Time quiet_until;
};

// GitHub's or GitLab's API. Every call throws if it fails.
class Forge {
 public:
  Forge(const ForgeSettings& settings, ForgeTurns& turns, const std::atomic<bool>& gives_up)
      : settings_(settings), turns_(turns), gives_up_(gives_up) {}

  Pull pull(std::int64_t number) const;
  std::string ref_of(const Pull& pull) const;
  bool trusts(const User& user) const;
  void set_status(const std::string& name, const CommitStatus& status) const;
  // Edits our one comment there, or makes it.
  void set_comment(std::int64_t number, const std::string& markdown) const;

 private:
  bool is_github() const { return settings_.provider == Provider::github; }
  std::string url_of(const std::string& path) const;
  WebReply send(const std::string& method, const std::string& url, const std::string& body = "") const;
  static FlatJson answer_in(const WebReply& reply, const std::string& what);
  std::optional<std::int64_t> own_comment(const std::string& comments) const;

  const ForgeSettings& settings_;
  ForgeTurns& turns_;
  const std::atomic<bool>& gives_up_;
};

}  // namespace meshci::service
