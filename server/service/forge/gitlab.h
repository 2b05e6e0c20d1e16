#pragma once

#include "server/service/forge/forge.h"

namespace meshci::service {

class Gitlab final : public Forge {
 public:
  using Forge::Forge;

  Pull pull(std::int64_t number) const override;
  std::string ref_of(const Pull& pull) const override;
  void set_status(const std::string& name, const CommitStatus& status) const override;

 private:
  bool may_push(const User& user) const override;
  void list_comments(std::int64_t number, const std::function<bool(const Comment&)>& take) const override;
  void write_comment(std::int64_t number, std::optional<std::int64_t> id, const std::string& text) const override;
};

}  // namespace meshci::service
