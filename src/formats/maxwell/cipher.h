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

  // Each replaces all of `out` from `start` on: with the member that holds it, or an object of that member.
  void encrypt_member(std::size_t start, Buffer& out) { encrypt(start, "", out); }
  void encrypt_message(std::size_t start, Buffer& out) {
    encrypt(start, "{", out);
    out.append('}');
  }

  // The plaintext of such a member's value, which may be any bytes at all.
  [[nodiscard]] std::optional<std::string> decrypt(std::string_view value) const;

 private:
  using Context = std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)>;

  static Context make_context(std::string_view key, bool encrypts);
  void encrypt(std::size_t start, std::string_view opener, Buffer& out);

  Context encryptor_;
  Context decryptor_;
  Buffer ciphertext_;
};

}  // namespace rowcast
