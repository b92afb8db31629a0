#pragma once
#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"

namespace rowcast {

// Maxwell's encryption: AES-CBC with PKCS#7 padding, in the member "encrypted":{"iv":"...","bytes":"..."}.
class Cipher {
 public:
  static constexpr std::string_view kMemberName = "\"encrypted\"";

  // Throws Error unless the key has 16, 24 or 32 bytes.
  explicit Cipher(std::string_view key);

  // These replace all of `out` from `start` on with its ciphertext: as a member, or as an object of that
  // member.
  void encrypt_member(std::size_t start, Buffer& out) { encrypt(start, "", out); }
  void encrypt_message(std::size_t start, Buffer& out) {
    encrypt(start, "{", out);
    out.append('}');
  }

  // Returns the plaintext of such a member's value, or nothing for any other bytes.
  [[nodiscard]] std::optional<std::string> decrypt(std::string_view value) const;

 private:
  using EvpContext = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

  enum class Direction { kEncrypt, kDecrypt };

  static EvpContext make_context(std::string_view key, Direction direction);
  void encrypt(std::size_t start, std::string_view opener, Buffer& out);

  EvpContext encryptor_;
  EvpContext decryptor_;
  Buffer ciphertext_;
};

}  // namespace rowcast
