#pragma once

#include <vector>

#include "common/core/token.h"
#include "store/sql/tables.h"

namespace meshci::store {

// Who may call the service, and what they have changed.
class Tokens : public Tables {
 public:
  std::int64_t add(const Token& token, const std::string& hash) const;
  std::optional<Token> with_hash(const std::string& hash) const;
  std::vector<Token> all() const;  // Oldest first.
  std::optional<Token> revoke(std::int64_t id, Time now) const;

  void record(const AuditEntry& entry) const;
  std::vector<AuditEntry> audit(std::int64_t before, int limit) const;  // Newest first.
};

}  // namespace meshci::store
