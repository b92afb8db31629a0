#pragma once
#include <cstddef>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"

namespace rowcast {

// Replaces a value's text, as Debezium's column.mask.* and column.truncate.* properties do.
struct Mask {
  // Where several masks match a column, the kind that stands first here holds.
  enum class Kind { kAsterisks, kSaltedHash, kTruncate };
  enum class HashInput { kUtf8, kJavaSerialization };

  Kind kind = Kind::kAsterisks;
  std::size_t characters = 0;  // How many asterisks it writes, or how many UTF-16 units it keeps.
  std::string algorithm;       // The name of a salted hash's digest in OpenSSL.
  std::string salt;
  HashInput hash_input = HashInput::kUtf8;

  // Appends what stands for the UTF-8 `text`. A hash is in hex. Throws Undeliverable if OpenSSL refuses it.
  void append(std::string_view text, Buffer& out) const;
};

struct ColumnMask;

// What becomes of one column.
struct ColumnAction {
  // kMask is for Debezium's masks, and kReplace for the option `mask`.
  enum class InRow { kKeep, kDrop, kMask, kReplace };
  // A key cannot tell rows apart without all of its columns, so it holds a hash of one that is hidden.
  enum class InKey { kKeep, kHash, kHashUnlessEncrypted };

  InRow in_row = InRow::kKeep;
  InKey in_key = InKey::kKeep;
  const Mask* mask = nullptr;  // It is set for kMask, and lives as long as any copy of its Transforms.
  const ColumnMask* column_mask =
      nullptr;  // It lives as long, and is set for kReplace and by `mask` for kDrop.

  [[nodiscard]] bool is_hidden() const { return in_row != InRow::kKeep; }
};

}  // namespace rowcast
