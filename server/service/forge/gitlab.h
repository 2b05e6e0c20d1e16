#pragma once

#include "server/service/forge/forge.h"

namespace meshci::service {

class Gitlab final : public Forge {
 public:
  using Forge::Forge;

  std::optional<Pull> pull(std::int64_t number) const override;
  std::vector<ListedPull> open_pulls() const override;
  std::vector<QueueEntry> queue() const override;
  std::string ref_of(const Pull& pull) const override;
  User pusher_of(const Pull& pull) const override;
  std::int64_t id_of(const std::string& name) const override;
  bool may_push(const User& user) const override;
  bool shares_statuses() const override { return false; }
  void set_status(const std::string& name, const CommitStatus& status) const override;
  void list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const override;

 private:
  void write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const override;
};

}  // namespace meshci::service
