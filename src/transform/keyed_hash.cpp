#include "rowcast/transform/keyed_hash.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <memory>
#include <optional>

#include "rowcast/base/bytes.h"
#include "rowcast/base/error.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {
namespace {

// Looking the algorithm up and taking the key cost several times as much as hashing a short value.
class Hmac {
 public:
  void replace(std::string_view secret, std::size_t start, Buffer& text) {
    const Bytes input = text.bytes().subspan(start);
    std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
    std::size_t size = 0;
    if (!context_ || begin(secret) != 1 || EVP_MAC_update(context_.get(), input.data(), input.size()) != 1 ||
        EVP_MAC_final(context_.get(), digest.data(), &size, digest.size()) != 1)
      throw Error("OpenSSL does not offer HMAC-SHA-256; check its configuration");
    text.truncate(start);
    append_hex(digest, text);
  }

 private:
  int begin(std::string_view secret) {
    if (secret_ == secret) return EVP_MAC_init(context_.get(), nullptr, 0, nullptr);
    const std::string& kept = secret_.emplace(secret);
    std::string digest = "SHA256";
    const std::array settings{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
    return EVP_MAC_init(context_.get(), as_bytes(kept).data(), kept.size(), settings.data());
  }

  std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> algorithm_{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                          EVP_MAC_free};
  std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> context_{
      algorithm_ ? EVP_MAC_CTX_new(algorithm_.get()) : nullptr, EVP_MAC_CTX_free};
  std::optional<std::string> secret_;
};

}  // namespace

void replace_with_keyed_hash(std::string_view secret, std::size_t start, Buffer& text) {
  thread_local Hmac hmac;
  hmac.replace(secret, start, text);
}

std::string keyed_hash(std::string_view secret, std::string_view text) {
  Buffer buffer;
  buffer.append(text);
  replace_with_keyed_hash(secret, 0, buffer);
  return std::string(buffer.text());
}

}  // namespace rowcast
