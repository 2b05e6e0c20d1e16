#pragma once

#include <memory>

#include "server/service/forge/client.h"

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

struct Comment {
  std::int64_t id = 0;
  User author;
  std::string text;
};

// What the merge gate asks of GitHub or GitLab. Every call throws if it fails.
class Forge {
 public:
  explicit Forge(const ForgeClient& client) : client_(client) {}
  virtual ~Forge() = default;

  virtual Pull pull(std::int64_t number) const = 0;
  virtual std::string ref_of(const Pull& pull) const = 0;
  bool trusts(const User& user) const;
  virtual void set_status(const std::string& name, const CommitStatus& status) const = 0;
  // Edits our one comment there, or makes it.
  void set_comment(std::int64_t number, const std::string& markdown) const;

 protected:
  const ForgeClient& client() const { return client_; }

 private:
  virtual bool may_push(const User& user) const = 0;
  // Gives `take` each comment of a pull request, until it returns false.
  virtual void list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const = 0;
  // With no id it makes a new one.
  virtual void write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const = 0;

  ForgeClient client_;
};

std::unique_ptr<Forge> make_forge(const ForgeClient& client);

bool is_full_hash(const std::string& text);

// Returns `pull`, and throws if the provider's answer lacked its commit or base.
Pull checked(Pull pull);

// A status's description, as short as the providers want it.
std::string description_of(const CommitStatus& status);

}  // namespace meshci::service
