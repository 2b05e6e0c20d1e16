#pragma once

#include "server/service/forge/forge.h"

namespace meshci::service {

class Github final : public Forge {
 public:
  using Forge::Forge;

  std::optional<Pull> pull(std::int64_t number) const override;
  std::vector<ListedPull> open_pulls() const override;
  std::vector<QueueEntry> queue() const override;
  bool is_imitation(const QueueEntry& entry) const override;
  std::string ref_of(const Pull& pull) const override;
  User pusher_of(const Pull& pull) const override;
  std::int64_t id_of(const std::string& name) const override;
  bool may_push(const User& user) const override;
  bool shares_statuses() const override { return true; }
  void set_status(const std::string& name, const CommitStatus& status) const override;
  void list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const override;

 private:
  void set_check_run(const std::string& name, const CommitStatus& status) const;
  void write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const override;
};

// Reads the name of a merge queue's branch, such as refs/heads/gh-readonly-queue/main/pr-7-HASH.
std::optional<QueueEntry> github_queue_entry(const std::string& ref, const std::string& commit);

}  // namespace meshci::service
