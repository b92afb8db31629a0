#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "rowcast/base/utf16.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/transform/column_action.h"

namespace rowcast {
namespace {

// The bytes that Java's ObjectOutputStream makes of a string.
std::string java_serialization(std::string_view text) {
  std::string body;
  for (const char16_t unit : to_utf16(text)) {
    const unsigned more = unit > 0x7FF ? 2 : unit > 0x7F || unit == 0 ? 1 : 0;
    body += static_cast<char>((more == 0 ? 0 : more == 1 ? 0xC0 : 0xE0) | unit >> 6 * more);
    for (unsigned left = more; left-- > 0;) body += static_cast<char>(0x80 | (unit >> 6 * left & 0x3F));
  }
  const bool is_long = body.size() > 0xFFFF;
  std::string head(is_long ? "\xAC\xED\0\5|" : "\xAC\xED\0\5t", 5);
  for (int byte = is_long ? 8 : 2; byte-- > 0;) head += static_cast<char>(body.size() >> 8 * byte);
  return head + body;
}

void append_salted_hash(const Mask& mask, std::string_view text, Buffer& out) {
  const std::string salted =
      mask.salt +
      (mask.hash_input == Mask::HashInput::kJavaSerialization ? java_serialization(text) : std::string(text));
  std::array<std::uint8_t, EVP_MAX_MD_SIZE> digest{};
  std::size_t size = 0;
  if (EVP_Q_digest(nullptr, mask.algorithm.c_str(), nullptr, salted.data(), salted.size(), digest.data(),
                   &size) != 1) {
    throw Undeliverable("A masked column cannot be hashed: OpenSSL refuses the algorithm {}. Choose another.",
                        mask.algorithm);
  }
  append_hex(Bytes(digest).first(size), out);
}

}  // namespace

void Mask::append(std::string_view text, Buffer& out) const {
  switch (kind) {
    case Kind::kAsterisks:
      return out.end_at(std::fill_n(out.room(characters), characters, '*'));
    case Kind::kSaltedHash:
      return append_salted_hash(*this, text, out);
    case Kind::kTruncate:
      return out.append(first_utf16_units(text, characters));
  }
}

}  // namespace rowcast
