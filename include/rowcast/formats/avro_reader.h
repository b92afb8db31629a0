#pragma once
#include <string_view>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"

namespace rowcast {

// Reads Avro's binary encoding. Every call throws DecodeError past the end.
class AvroReader {
 public:
  explicit AvroReader(std::string_view bytes) : reader_(as_bytes(bytes)) {}

  std::int64_t number() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint8_t byte = reader_.u8("an Avro number");
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>(bits >> 1 ^ (0 - (bits & 1)));
    }
    throw DecodeError("an Avro number has more than 64 bits");
  }
  std::string_view fixed(std::uint64_t size) { return as_text(reader_.take(size, "an Avro value")); }
  std::string_view counted() { return fixed(static_cast<std::uint64_t>(number())); }
  bool flag() { return fixed(1)[0] != 0; }

  // Reads the items of an array or a map. `read_item` takes at least one byte.
  template <typename ReadItem>
  void items(ReadItem read_item) {
    for (std::int64_t count = number(); count != 0; count = number()) {
      if (count < 0) number();  // The block's size.
      for (; count != 0; count += count < 0 ? 1 : -1) read_item();
    }
  }

  [[nodiscard]] std::string_view rest() const { return as_text(reader_.rest()); }

 private:
  ByteReader reader_;
};

}  // namespace rowcast
