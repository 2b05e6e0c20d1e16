#pragma once

// OpenSSL, in the few forms that are needed. Digests are in lower-case hexadecimal.

#include <optional>
#include <string>
#include <string_view>

namespace meshci::service {

std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string random_hex(std::size_t bytes);
std::string base64(std::string_view bytes);

// The time that it takes shows neither where the two differ nor how long the second is.
bool is_same_secret(std::string_view one, std::string_view other);

// RS256's signature, in bytes. Nothing unless `key` is an RSA private key in PEM, with no passphrase.
std::optional<std::string> rsa_signature(const std::string& key, std::string_view bytes);

bool holds_a_certificate(const std::string& pem);

}  // namespace meshci::service
