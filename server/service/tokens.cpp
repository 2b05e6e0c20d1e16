#include "server/service/tokens.h"

#include "server/service/digest.h"

namespace meshci::service {

// With 256 random bits there is nothing to guess, so a fast hash is enough. The prefix lets scanners know one.
std::pair<Token, std::string> create_token(const store::Store& store, const std::string& name, Role role, int days,
                                           Time now) {
  const std::string secret = "meshci_" + random_hex(32);
  Token token{.name = name.empty() ? std::string(name_of(role)) : name, .role = role, .created_at = now};
  if (days > 0) token.expires_at = now + std::chrono::days(days);
  token.id = store.tokens.add(token, sha256(secret));
  return {token, secret};
}

std::optional<Token> token_of(const store::Store& store, std::string_view secret, Time now) {
  const auto token = store.tokens.with_hash(sha256(secret));
  return token && token->holds_at(now) ? token : std::nullopt;
}

}  // namespace meshci::service
