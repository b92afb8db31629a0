#pragma once
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"
#include "rowcast/row/byte_block.h"

namespace rowcast {

// JSON leaves writers two choices, and consumers compare bytes.
struct JsonEscapes {
  bool lower_case_hex = false;
  bool surrogate_pairs = false;  // Characters beyond U+FFFF are escaped, and not left raw.
};

// Hot loops keep the end of their output in a register, `at`, and tell the buffer only to get more room.
[[gnu::always_inline]] inline char* room_at(char* at, std::size_t count, Buffer& out) {
  if (count <= static_cast<std::size_t>(out.data() + out.capacity() - at)) [[likely]]
    return at;
  out.end_at(at);
  return out.room(count);
}

// The lanes that are ASCII and need no escape. Flipping one bit puts the quote next to the control
// characters.
inline ByteBlock is_plain(ByteBlock bytes) { return ((bytes ^ 2) | (bytes == '\\')) > ' '; }

// The general part of write_json_string, without the quotes.
void append_escaped(std::string_view text, JsonEscapes escapes, Buffer& out);

// Writes text in quotes at `at`, the end of `out`, and returns the new end with `room_after` bytes of room.
// The result is valid UTF-8: bytes that are not become '?'.
// `text` lies outside `out` and is followed by Buffer::kSlack readable bytes.
[[gnu::always_inline]] inline char* write_json_string(std::string_view text, JsonEscapes escapes, char* at,
                                                      std::size_t room_after, Buffer& out) {
  at = room_at(at, text.size() + 2 + room_after, out);
  *at++ = '"';
  for (std::size_t done = 0;; done += sizeof(ByteBlock)) {
    const auto bytes = load<ByteBlock>(text.data() + done);
    std::memcpy(at + done, &bytes, sizeof bytes);
    const std::size_t plain = count_leading(is_plain(bytes));
    if (done + plain >= text.size()) [[likely]] {
      at += text.size();
      break;
    }
    if (plain < sizeof bytes) {
      out.end_at(at + done + plain);
      append_escaped({text.data() + done + plain, text.size() - done - plain}, escapes, out);
      at = out.room(1 + room_after);
      break;
    }
  }
  *at = '"';
  return at + 1;
}

// Appends a JSON string, for callers to whom speed matters less.
void append_json_string(std::string_view text, JsonEscapes escapes, Buffer& out);

// Returns a JSON string. It copies the text first, so that need not lie in a Buffer.
std::string json_string(std::string_view text, JsonEscapes escapes);

}  // namespace rowcast
