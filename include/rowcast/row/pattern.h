#pragma once
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace rowcast {

// A test of a name or value: exact text, a regex in Java's syntax, or either. Any thread may use it.
class Pattern {
 public:
  enum class Scope { kAnywhere, kWhole };

  static Pattern anything() { return {}; }
  static Pattern exact(std::string_view text);
  // Throws Error, with the reason, for a regex that is malformed or would not mean what it means in Java.
  static Pattern regex(std::string_view source, Scope scope = Scope::kAnywhere);
  [[nodiscard]] Pattern or_exact(std::string_view text) const;

  [[nodiscard]] bool is_anything() const { return !text_ && !code_; }
  [[nodiscard]] bool is_exact() const { return text_ && !code_; }
  // The text that it spells out, if it is not only a regex.
  [[nodiscard]] const std::optional<std::string>& text() const { return text_; }
  [[nodiscard]] const std::string& regex_source() const { return source_; }
  // Throws Error if the regex needs too much work or memory for this text.
  [[nodiscard]] bool matches(std::string_view text) const;
  [[nodiscard]] std::size_t group_count() const;
  // Returns what each group has matched in the text. One that has matched nothing is empty.
  [[nodiscard]] std::vector<std::string> groups(std::string_view text) const;

 private:
  Pattern() = default;

  std::optional<std::string> text_;
  std::string source_;
  std::shared_ptr<const pcre2_real_code_8> code_;
};

}  // namespace rowcast
