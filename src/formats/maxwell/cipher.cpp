#include "cipher.h"

#include <openssl/evp.h>

#include <algorithm>
#include <climits>

#include "../json_output.h"
#include "../random_bytes.h"
#include "rowcast/base/error.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {
namespace {

constexpr std::size_t kBlockBytes = 16;
constexpr std::string_view kBeforeIv = R"({"iv":")";
constexpr std::string_view kBeforeBytes = R"(","bytes":")";
constexpr std::string_view kAfterBytes = R"("})";
constexpr std::size_t kIvTextBytes = 24;

std::uint8_t* writable(char* at) { return reinterpret_cast<std::uint8_t*>(at); }

// Appends `input`, encrypted or decrypted as `context` was set up to do.
bool run(EVP_CIPHER_CTX* context, const std::uint8_t* iv, Bytes input, Buffer& out) {
  constexpr std::size_t kPieceBytes = 1 << 30;  // OpenSSL counts in int.
  if (EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, iv, -1) != 1) return false;
  char* at = out.room(input.size() + kBlockBytes);
  int written = 0;
  for (std::size_t done = 0; done < input.size(); done += kPieceBytes, at += written) {
    const auto size = static_cast<int>(std::min(kPieceBytes, input.size() - done));
    if (EVP_CipherUpdate(context, writable(at), &written, &input[done], size) != 1) return false;
  }
  if (EVP_CipherFinal_ex(context, writable(at), &written) != 1) return false;
  out.end_at(at + written);
  return true;
}

// Returns the whole blocks in base64 text, without what its padding decodes to, or nothing if it is not
// base64.
Buffer decode_blocks(std::string_view text) {
  Buffer bytes;
  if (text.size() > INT_MAX) return bytes;
  char* const start = bytes.room(text.size());
  const int size = EVP_DecodeBlock(writable(start), as_bytes(text).data(), static_cast<int>(text.size()));
  if (size > 0) bytes.end_at(start + size / kBlockBytes * kBlockBytes);
  return bytes;
}

}  // namespace

Cipher::Cipher(std::string_view key)
    : encryptor_(make_context(key, Direction::kEncrypt)),
      decryptor_(make_context(key, Direction::kDecrypt)) {}

Cipher::EvpContext Cipher::make_context(std::string_view key, Direction direction) {
  if (key.size() != 16 && key.size() != 24 && key.size() != 32) {
    throw Error("secret_key has {} bytes, which AES cannot use. Give one of 16, 24 or 32 bytes", key.size());
  }
  const EVP_CIPHER* const aes = EVP_get_cipherbyname(fmt::format("aes-{}-cbc", 8 * key.size()).c_str());
  EvpContext context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  if (!context || EVP_CipherInit_ex(context.get(), aes, nullptr, as_bytes(key).data(), nullptr,
                                    direction == Direction::kEncrypt ? 1 : 0) != 1) {
    throw Error("OpenSSL does not offer AES-CBC; check its configuration");
  }
  return context;
}

void Cipher::encrypt(std::size_t start, std::string_view opener, Buffer& out) {
  const auto iv = random_block();
  if (!run(encryptor_.get(), iv.data(), out.bytes().subspan(start), ciphertext_))
    throw Error("OpenSSL failed to encrypt a message");
  out.truncate(start);
  out.append(opener);
  out.append(kMemberName);
  out.append(':');
  out.append(kBeforeIv);
  append_base64(iv, out);
  out.append(kBeforeBytes);
  append_base64(ciphertext_.bytes(), out);
  out.append(kAfterBytes);
  ciphertext_.reset(kKeptScratchBytes);
}

std::optional<std::string> Cipher::decrypt(std::string_view value) const {
  constexpr std::size_t kIvEnd = kBeforeIv.size() + kIvTextBytes;
  constexpr std::size_t kBytesAt = kIvEnd + kBeforeBytes.size();
  if (value.size() < kBytesAt + kAfterBytes.size() || !value.starts_with(kBeforeIv) ||
      !value.substr(kIvEnd).starts_with(kBeforeBytes) || !value.ends_with(kAfterBytes)) {
    return std::nullopt;
  }
  value.remove_suffix(kAfterBytes.size());
  const Buffer iv = decode_blocks(value.substr(kBeforeIv.size(), kIvTextBytes));
  const Buffer ciphertext = decode_blocks(value.substr(kBytesAt));
  Buffer plain;
  if (iv.size() != kBlockBytes || !run(decryptor_.get(), iv.bytes().data(), ciphertext.bytes(), plain))
    return std::nullopt;
  return std::string(plain.text());
}

}  // namespace rowcast
