#pragma once
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"
#include "rowcast/row/digits.h"
#include "rowcast/row/json_string.h"
#include "rowcast/transform/script.h"

// Small pieces that the JSON formats are written with.
namespace rowcast {

constexpr JsonEscapes kRowEscapes{.surrogate_pairs = true};

inline std::string in_quotes(std::string_view text) { return json_string(text, kRowEscapes); }

inline void append_script_value(const ScriptValue& value, Buffer& out) {
  value.kind == ScriptValue::Kind::kText ? append_json_string(value.text, kRowEscapes, out)
                                         : out.append(value.text);
}

template <typename Number>
std::string number_or_null(const std::optional<Number>& number) {
  return number ? std::to_string(*number) : "null";
}

inline Buffer buffer_of(std::string_view text) {
  Buffer buffer;
  buffer.append(text);
  return buffer;
}

// Copies short text in whole blocks, with no call. Both places lie in Buffers.
[[gnu::always_inline]] inline char* write_blocks(std::string_view text, char* out) {
  constexpr std::size_t kBlockBytes = 32;
  std::memcpy(out, text.data(), kBlockBytes);
  if (text.size() > kBlockBytes) [[unlikely]] {
    for (std::size_t done = kBlockBytes; done < text.size(); done += kBlockBytes)
      std::memcpy(out + done, text.data() + done, kBlockBytes);
  }
  return out + text.size();
}

inline void append_number(std::uint64_t number, Buffer& out) {
  out.end_at(write_unsigned(number, out.room(20)));
}

// Ends an object or array whose members were each followed by a comma.
inline char* write_closer(char closer, char* out) {
  if (out[-1] == ',') --out;
  *out = closer;
  return out + 1;
}

inline void append_closer(char closer, Buffer& out) { out.end_at(write_closer(closer, out.room(1))); }

}  // namespace rowcast
