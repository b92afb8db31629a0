#include "rowcast/transform/keyed_hash.h"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "rowcast/base/bytes.h"
#include "rowcast/base/error.h"

namespace rowcast {

std::string keyed_hash(std::string_view secret, std::string_view text) {
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), as_bytes(text).data(), text.size(),
           digest.data(), nullptr) == nullptr)
    throw Error("OpenSSL does not offer HMAC-SHA-256; check its configuration");
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace rowcast
