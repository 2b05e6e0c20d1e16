#pragma once

#include <memory>

#include "common/core/problem.h"
#include "server/service/forge/client.h"

namespace meshci::service {

struct User {
  std::string name;
  std::int64_t id = 0;  // 0 for nobody.
};

struct Pull {
  std::int64_t number = 0;
  bool is_open = false;
  bool is_draft = false;
  std::string head;
  std::string branch;
  std::string base;
  User author;
  std::string source;  // The repository that has `branch`, as the API's paths name it. Empty if it has been deleted.
  std::int64_t provider_pipeline = 0;  // GitLab's own pipeline that decides whether it can be merged.
};

struct ListedPull {
  std::int64_t number = 0;
  Time updated_at;
  std::string version;  // It changes with what `updated_at` may not show.
};

// A commit that a merge queue or train has made of a pull request, its base and the entries ahead of it.
struct QueueEntry {
  std::int64_t number = 0;
  std::string commit;
  std::string ref;
  std::string base;
};

struct Comment {
  std::int64_t id = 0;
  User author;
  std::string text;
  Time created_at;
  Time updated_at;
};

enum class CommitState { waiting, running, passed, failed, cancelled };
constexpr auto names_of(CommitState) { return name_list("waiting", "running", "passed", "failed", "cancelled"); }

// A plan's problem, on its line.
struct Annotation {
  Severity severity = Severity::error;
  std::string path;
  int line = 1;
  ProblemCode code = ProblemCode::invalid_recipe;
  std::string message;

  auto operator<=>(const Annotation&) const = default;
};

struct CommitStatus {
  std::string commit;
  std::string branch;
  std::string base;
  std::int64_t number = 0;  // The pull request's.
  std::string queue_ref;    // Set if the commit is a merge queue's.
  CommitState state = CommitState::waiting;
  std::string description;
  std::string url;
  std::string details;                  // The text of the comment that goes with it.
  std::int64_t pipeline = 0;            // The one that it speaks of, if any.
  std::vector<Annotation> annotations;  // They are read from that pipeline as it is posted.

  CommitStatus saying(CommitState new_state, std::string words) const {
    return {commit, branch, base, number, queue_ref, new_state, std::move(words), url};
  }
};

// The status belongs in a fork, to which the token may not write.
class ForkRefusal : public EnvironmentError {
 public:
  ForkRefusal() : EnvironmentError("the token may not write statuses to the fork") {}
};

// What the merge gate asks of GitHub or GitLab. Every call throws if it fails.
class Forge {
 public:
  explicit Forge(const ForgeClient& client) : client_(client) {}
  virtual ~Forge() = default;

  // Returns nothing if it has been deleted.
  virtual std::optional<Pull> pull(std::int64_t number) const = 0;
  virtual std::vector<ListedPull> open_pulls() const = 0;
  virtual std::vector<QueueEntry> queue() const = 0;
  // Whether it may be a branch that only looks like an entry.
  virtual bool is_imitation(const QueueEntry& /*entry*/) const { return false; }
  virtual std::string ref_of(const Pull& pull) const = 0;

  // Who pushed the head. It is nobody if the provider does not say.
  virtual User pusher_of(const Pull& pull) const = 0;
  // Returns 0 if nobody has that name.
  virtual std::int64_t id_of(const std::string& name) const = 0;
  virtual bool may_push(const User& user) const = 0;

  // Whether all pull requests with one head show the same status.
  virtual bool shares_statuses() const = 0;
  virtual void set_status(const std::string& name, const CommitStatus& status) const = 0;

  // Gives `take` each comment of a pull request, oldest first, until it returns false.
  virtual void list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const = 0;
  // Edits our one comment on that topic, or makes it. The main comment's topic is empty.
  void set_comment(std::int64_t number, const std::string& topic, const std::string& markdown) const;

 protected:
  const ForgeClient& client() const { return client_; }

  // Reads one of the pull requests at `path`. It returns nothing if that one is missing and the others can be read.
  std::optional<FlatJson> read_pull(const std::string& path, std::int64_t number) const;
  // Returns the first page of a list, which is empty if the token may not see it.
  std::vector<FlatJson> items_if_allowed(const std::string& what, const std::string& url) const;

 private:
  // With no id it makes a new one.
  virtual void write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const = 0;

  ForgeClient client_;
};

std::unique_ptr<Forge> make_forge(const ForgeClient& client);

bool is_full_hash(const std::string& text);

// Whether a reply says that the token may not do that. Both providers hide what is private behind a 404.
bool is_denied(const WebReply& reply);

// It throws if the document has no time there.
Time time_in(const FlatJson& document, const std::string& path);

// Returns `pull`, and throws if the provider's answer lacked its commit or base.
Pull checked(Pull pull);

// A status's description, as short as the providers want it.
std::string description_of(const CommitStatus& status);

}  // namespace meshci::service
