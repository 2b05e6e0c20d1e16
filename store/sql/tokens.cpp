#include "store/sql/tokens.h"

namespace meshci::store {
namespace {

const std::string kSelectTokens = "SELECT id, name, role, created_at, expires_at, revoked_at FROM tokens ";

std::optional<Token> next_token(Statement& row) {
  if (!row.step()) return std::nullopt;
  Token token;
  row.read(token.id, token.name, token.role, token.created_at, token.expires_at, token.revoked_at);
  return token;
}

}  // namespace

std::int64_t Tokens::add(const Token& token, const std::string& hash) const {
  return database_.insert("INSERT INTO tokens (name, role, hash, created_at, expires_at) VALUES (?, ?, ?, ?, ?)",
                          token.name, token.role, hash, token.created_at, token.expires_at);
}

std::optional<Token> Tokens::with_hash(const std::string& hash) const {
  Statement row = database_.query(kSelectTokens + "WHERE hash = ?", hash);
  return next_token(row);
}

std::vector<Token> Tokens::all() const {
  std::vector<Token> tokens;
  for (Statement row = database_.query(kSelectTokens + "ORDER BY id"); auto token = next_token(row);)
    tokens.push_back(*token);
  return tokens;
}

std::optional<Token> Tokens::revoke(std::int64_t id, Time now) const {
  database_.run("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", now, id);
  Statement row = database_.query(kSelectTokens + "WHERE id = ?", id);
  return next_token(row);
}

void Tokens::record(const AuditEntry& entry) const {
  database_.run("INSERT INTO audit (time, actor, address, action, detail) VALUES (?, ?, ?, ?, ?)", entry.time,
                entry.actor, entry.address, entry.action, entry.detail);
}

std::vector<AuditEntry> Tokens::audit(std::int64_t before, int limit) const {
  Statement row = database_.query(
      "SELECT id, time, actor, address, action, detail FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?", before,
      limit);
  std::vector<AuditEntry> entries;
  while (row.step()) {
    AuditEntry& one = entries.emplace_back();
    row.read(one.id, one.time, one.actor, one.address, one.action, one.detail);
  }
  return entries;
}

}  // namespace meshci::store
