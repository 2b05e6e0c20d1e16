#include "server/service/digest.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <span>
#include <vector>

#include <fmt/format.h>

#include "common/core/error.h"

namespace meshci::service {
namespace {

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string hex_of(std::span<const unsigned char> bytes, bool is_made) {
  if (!is_made) throw EnvironmentError("OpenSSL failed");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace

std::string sha256(std::string_view bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH] = {};
  return hex_of(digest, SHA256(bytes_of(bytes), bytes.size(), digest) != nullptr);
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH] = {};
  return hex_of(digest, HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(bytes), bytes.size(),
                             digest, nullptr) != nullptr);
}

std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  return hex_of(random, RAND_bytes(random.data(), static_cast<int>(bytes)) == 1);
}

std::string base64(std::string_view bytes) {
  std::vector<unsigned char> text((bytes.size() / 3 * 4) + 5);
  return {text.begin(), text.begin() + EVP_EncodeBlock(text.data(), bytes_of(bytes), static_cast<int>(bytes.size()))};
}

bool is_same_secret(std::string_view one, std::string_view other) {
  const std::string first = sha256(one);
  return CRYPTO_memcmp(first.data(), sha256(other).data(), first.size()) == 0;
}

}  // namespace meshci::service
