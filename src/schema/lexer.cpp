#include "lexer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using Kind = Token::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool in_range(char c, int low, int high) {
  return static_cast<std::uint8_t>(c) >= low && static_cast<std::uint8_t>(c) <= high;
}
char closing_quote(char opening) { return opening == '[' ? ']' : opening; }

void append_escape(char escaped, std::string& out) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings{"\0\b\n\r\t\x1a", 6};
  const std::size_t found = kLetters.find(escaped);
  if (escaped == '%' || escaped == '_') out += '\\';
  out += found == std::string_view::npos ? escaped : kMeanings[found];
}

// Decodes x'41', 0x41, b'01' or 0b01. The digits are aligned to the right.
std::string bytes_of_digits(std::string_view literal, int bits_per_digit) {
  const std::string_view digits = literal.substr(2, literal.size() - (literal[1] == '\'' ? 3 : 2));
  const std::size_t per_byte = 8 / bits_per_digit;
  std::string bytes;
  for (std::size_t start = 0, end = (digits.size() + per_byte - 1) % per_byte + 1; start < digits.size();
       start = end, end += per_byte) {
    std::uint8_t byte = 0;
    std::from_chars(digits.data() + start, digits.data() + end, byte, 1 << bits_per_digit);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

bool is_prefixed_number(std::string_view word, std::string_view prefix, std::string_view digits) {
  return word.size() > 2 && word.starts_with(prefix) &&
         word.find_first_not_of(digits, 2) == std::string_view::npos;
}

}  // namespace

Lexer::Lexer(std::string_view sql, const StatementContext& context) : sql_(sql), context_(context) {
  const Charset& client = *context.client_charset;
  const std::string_view name = client.name();
  if (name == "sjis" || name == "cp932") pairs_ = Pairs::kShiftJis;
  if (name == "gbk" || name == "gb18030") pairs_ = Pairs::kGbk;
  if (name == "big5") pairs_ = Pairs::kBig5;
  no_break_space_is_blank_ = client.max_char_bytes() == 1 && client.to_utf8("\xA0") == "\xC2\xA0";
}

std::size_t Lexer::char_width(std::string_view text, std::size_t offset) const {
  if (pairs_ == Pairs::kNone || offset + 1 >= text.size()) return 1;
  const char lead = text[offset];
  const bool leads = pairs_ == Pairs::kShiftJis ? in_range(lead, 0x81, 0x9F) || in_range(lead, 0xE0, 0xFC)
                     : pairs_ == Pairs::kGbk    ? in_range(lead, 0x81, 0xFE)
                                                : in_range(lead, 0xA1, 0xF9);
  return leads && in_range(text[offset + 1], 0x40, 0xFE) ? 2 : 1;
}

bool Lexer::is_blank(char c) const {
  return c == ' ' || in_range(c, '\t', '\r') || (c == '\xA0' && no_break_space_is_blank_);
}

bool Lexer::is_name_char(char c) const {
  return in_range(ascii_lower(c), 'a', 'z') || is_digit(c) || c == '_' || c == '$' ||
         (in_range(c, 0x80, 0xFF) && !is_blank(c));
}

std::size_t Lexer::end_of_digits(std::size_t from) const {
  while (is_digit(char_at(from))) ++from;
  return from;
}

std::size_t Lexer::end_of_exponent(std::size_t from) const {
  if (ascii_lower(char_at(from)) != 'e') return from;
  const std::size_t digits = from + (char_at(from + 1) == '+' || char_at(from + 1) == '-' ? 2 : 1);
  return is_digit(char_at(digits)) ? end_of_digits(digits) : from;
}

Token Lexer::next() {
  if (after_dot_) return word();
  if (!skip_blanks_and_comments()) return take(Kind::kUnclosed, sql_.size());
  if (at_ == sql_.size()) return take(Kind::kEnd, at_);

  const char first = sql_[at_];
  const char second = char_at(at_ + 1);
  if (first == '\'') return quoted(Kind::kString, at_);
  if (first == '"') return quoted(has_mode(sql_mode::kAnsiQuotes) ? Kind::kName : Kind::kString, at_);
  if (first == '`' || (first == '[' && context_.server.mariadb && has_mode(sql_mode::kMssql))) {
    return quoted(Kind::kName, at_);
  }
  if (second == '\'') {
    if (ascii_lower(first) == 'x') return quoted(Kind::kHex, at_ + 1);
    if (ascii_lower(first) == 'b') return quoted(Kind::kBits, at_ + 1);
  }
  if (is_digit(first) || (first == '.' && is_digit(second) && at_ != name_end_)) return number_or_word();
  if (is_name_char(first)) return word();
  after_dot_ = first == '.' && is_name_char(second);
  return take(Kind::kSymbol, at_ + 1);
}

// False if a comment is never closed.
bool Lexer::skip_blanks_and_comments() {
  while (at_ < sql_.size()) {
    const std::string_view rest = sql_.substr(at_);
    if (is_blank(rest[0])) {
      ++at_;
    } else if (rest[0] == '#' || (rest.starts_with("--") && in_range(char_at(at_ + 2), 0, ' '))) {
      at_ = std::min(sql_.find('\n', at_), sql_.size());
    } else if (rest.starts_with("/*")) {
      if (!enter_comment()) return false;
    } else if (in_versioned_comment_ && rest.starts_with("*/")) {
      in_versioned_comment_ = false;
      at_ += 2;
    } else {
      break;
    }
  }
  return true;
}

// Steps into a versioned comment that this server runs, and over any other.
bool Lexer::enter_comment() {
  const ServerVersion& server = context_.server;
  at_ += 2;
  const bool for_mariadb = server.mariadb && sql_.substr(at_).starts_with("M!");
  if (!for_mariadb && char_at(at_) != '!') return skip_comment_body(false);
  at_ += for_mariadb ? 2 : 1;

  const std::size_t digits = end_of_digits(at_) - at_;
  if (digits >= 5) {
    const bool six =
        digits >= 6 && (server.mariadb || (server.number >= 80034 && is_blank(char_at(at_ + 6))));
    const std::size_t end = at_ + (six ? 6 : 5);
    std::uint32_t version = 0;
    std::from_chars(sql_.data() + at_, sql_.data() + end, version);
    at_ = end;
    // MariaDB passes over what is meant for MySQL 5.7 and later.
    const bool foreign = server.mariadb && !for_mariadb && version >= 50700 && version <= 99999;
    if (version > server.number || foreign) return skip_comment_body(true);
  }
  in_versioned_comment_ = true;
  return true;
}

bool Lexer::skip_comment_body(bool may_nest) {
  for (bool nested = false; at_ < sql_.size();) {
    const std::string_view pair = sql_.substr(at_, 2);
    if (pair == "*/") {
      at_ += 2;
      if (!std::exchange(nested, false)) return true;
    } else if (pair == "/*" && may_nest && !nested) {
      at_ += 2;
      nested = true;
    } else {
      ++at_;
    }
  }
  return false;
}

Token Lexer::take(Kind kind, std::size_t end) {
  const Token token{kind, sql_.substr(at_, end - at_)};
  at_ = end;
  if (kind == Kind::kWord || kind == Kind::kName) name_end_ = end;
  return token;
}

Token Lexer::quoted(Kind kind, std::size_t opening) {
  const char quote = closing_quote(sql_[opening]);
  const bool escapes = kind == Kind::kString && !has_mode(sql_mode::kNoBackslashEscapes);
  const bool doubles = kind == Kind::kString || kind == Kind::kName;
  for (std::size_t i = opening + 1; i < sql_.size();) {
    if ((escapes && sql_[i] == '\\') || (doubles && sql_[i] == quote && char_at(i + 1) == quote)) {
      i += 2;
    } else if (sql_[i] == quote) {
      return take(kind, i + 1);
    } else {
      i += char_width(sql_, i);
    }
  }
  return take(Kind::kUnclosed, sql_.size());
}

Token Lexer::number_or_word() {
  const std::size_t whole = end_of_digits(at_);
  if (char_at(whole) == '.') return take(Kind::kNumber, end_of_exponent(end_of_digits(whole + 1)));
  const std::size_t end = end_of_exponent(whole);
  if (end != whole || !is_name_char(char_at(end))) return take(Kind::kNumber, end);

  Token token = word();
  if (is_prefixed_number(token.text, "0x", "0123456789abcdefABCDEF")) token.kind = Kind::kHex;
  if (is_prefixed_number(token.text, "0b", "01")) token.kind = Kind::kBits;
  return token;
}

Token Lexer::word() {
  std::size_t end = at_;
  while (is_name_char(char_at(end))) end += char_width(sql_, end);
  const bool dotted =
      std::exchange(after_dot_, false) || (char_at(end) == '.' && is_name_char(char_at(end + 1)));
  return take(dotted ? Kind::kName : Kind::kWord, end);
}

std::string Lexer::value_of(const Token& token) const {
  if (token.kind == Kind::kHex) return bytes_of_digits(token.text, 4);
  if (token.kind == Kind::kBits) return bytes_of_digits(token.text, 1);
  if (token.kind == Kind::kString || (token.kind == Kind::kName && !is_name_char(token.text[0]))) {
    return unquote(token);
  }
  return std::string(token.text);
}

std::string Lexer::unquote(const Token& token) const {
  const char quote = token.text.back();
  const std::string_view body = token.text.substr(1, token.text.size() - 2);
  const bool escapes = token.kind == Kind::kString && !has_mode(sql_mode::kNoBackslashEscapes);
  std::string value;
  for (std::size_t i = 0; i < body.size();) {
    if (escapes && body[i] == '\\') {
      append_escape(body[i + 1], value);
      i += 2;
    } else {
      const std::size_t width = char_width(body, i);
      value += body.substr(i, width);
      i += body[i] == quote ? 2 : width;
    }
  }
  return value;
}

}  // namespace rowcast
