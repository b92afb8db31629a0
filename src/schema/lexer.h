#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "rowcast/schema/statement.h"

namespace rowcast {

// The bits of sql_mode that change how DDL reads.
namespace sql_mode {
constexpr std::uint64_t kRealAsFloat = 1ULL << 0;
constexpr std::uint64_t kAnsiQuotes = 1ULL << 2;
constexpr std::uint64_t kOracle = 1ULL << 9;
constexpr std::uint64_t kMssql = 1ULL << 10;
constexpr std::uint64_t kMaxdb = 1ULL << 12;
constexpr std::uint64_t kNoBackslashEscapes = 1ULL << 20;
constexpr std::uint64_t kEmptyStringIsNull = 1ULL << 32;  // On MariaDB.
}  // namespace sql_mode

struct Token {
  enum class Kind : std::uint8_t {
    kWord,  // A keyword or a bare name.
    kName,  // Quoted, or part of a dotted name: never a keyword.
    kString,
    kNumber,
    kHex,
    kBits,
    kSymbol,    // One character.
    kUnclosed,  // A quote or comment that runs to the end.
    kEnd,
  };
  Kind kind;
  std::string_view text;  // It is as written, with any quotes.
};

// Splits SQL as the server did in that session, one token at a time. It borrows both arguments.
class Lexer {
 public:
  Lexer(std::string_view sql, const StatementContext& context);

  Token next();
  // Whether the last token lies in a versioned comment.
  [[nodiscard]] bool in_versioned_comment() const { return in_versioned_comment_; }
  // The bytes that a token stands for. Those of names and strings are in the client's charset.
  [[nodiscard]] std::string value_of(const Token& token) const;

 private:
  // Charsets in which the second byte of a character can look like punctuation.
  enum class Pairs : std::uint8_t { kNone, kShiftJis, kGbk, kBig5 };

  [[nodiscard]] char char_at(std::size_t offset) const { return offset < sql_.size() ? sql_[offset] : '\0'; }
  [[nodiscard]] std::size_t char_width(std::string_view text, std::size_t offset) const;
  [[nodiscard]] bool is_blank(char c) const;
  [[nodiscard]] bool is_name_char(char c) const;
  [[nodiscard]] bool has_mode(std::uint64_t bit) const { return (context_.sql_mode & bit) != 0; }
  [[nodiscard]] std::size_t end_of_digits(std::size_t from) const;
  [[nodiscard]] std::size_t end_of_exponent(std::size_t from) const;
  [[nodiscard]] std::string unquote(const Token& token) const;

  bool skip_blanks_and_comments();
  bool enter_comment();
  bool skip_comment_body(bool may_nest);
  Token take(Token::Kind kind, std::size_t end);
  Token quoted(Token::Kind kind, std::size_t opening);
  Token number_or_word();
  Token word();

  std::string_view sql_;
  const StatementContext& context_;
  Pairs pairs_ = Pairs::kNone;
  bool no_break_space_is_blank_ = false;
  std::size_t at_ = 0;
  std::size_t name_end_ = std::string_view::npos;  // Where the last name ended.
  bool after_dot_ = false;
  bool in_versioned_comment_ = false;
};

}  // namespace rowcast
