#include "server/service/digest.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <memory>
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

// Reads one thing from PEM. It is null if there is none.
template <class Thing>
auto read_pem(const std::string& pem, Thing* (*read)(BIO*, Thing**, pem_password_cb*, void*), void (*release)(Thing*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                        BIO_free);
  std::string passphrase;  // Given none, OpenSSL would ask at the terminal.
  std::unique_ptr<Thing, void (*)(Thing*)> thing(read(input.get(), nullptr, nullptr, passphrase.data()), release);
  ERR_clear_error();
  return thing;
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

std::optional<std::string> rsa_signature(const std::string& key, std::string_view bytes) {
  const auto rsa = read_pem(key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!rsa || EVP_PKEY_base_id(rsa.get()) != EVP_PKEY_RSA) return std::nullopt;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::vector<unsigned char> signature(EVP_PKEY_size(rsa.get()));
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, rsa.get()) != 1 ||
      EVP_DigestSign(signer.get(), signature.data(), &size, bytes_of(bytes), bytes.size()) != 1)
    return std::nullopt;
  return std::string(signature.begin(), signature.end());
}

bool holds_a_certificate(const std::string& pem) { return read_pem(pem, PEM_read_bio_X509, X509_free) != nullptr; }

}  // namespace meshci::service
