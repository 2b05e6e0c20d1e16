#pragma once

#include "common/core/token.h"
#include "store/sql/store.h"

namespace meshci::service {

constexpr int kTokenDays = 365;

// Returns the new token with its secret. With 0 days it never expires.
std::pair<Token, std::string> create_token(const store::Store& store, const std::string& name, Role role, int days,
                                           Time now);

// Returns nothing if the token is unknown, expired or revoked.
std::optional<Token> token_of(const store::Store& store, std::string_view secret, Time now);

}  // namespace meshci::service
