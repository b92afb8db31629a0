#pragma once
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>

#include "lexer.h"

namespace rowcast {

// A cursor over a statement's tokens, which are read only as far as they are asked for. A `phrase` is
// keywords and symbols with one blank between them, such as "IF NOT EXISTS". What does not fit throws Error,
// whose message never holds a literal.
class Parser {
 public:
  Parser(std::string_view sql, const StatementContext& context)
      : lexer_(sql, context), sql_(sql), context_(context) {}

  [[nodiscard]] std::string_view sql() const { return sql_; }
  [[nodiscard]] const StatementContext& context() const { return context_; }
  [[nodiscard]] bool mariadb() const { return context_.server.mariadb; }
  [[nodiscard]] bool has_mode(std::uint64_t bit) const { return (context_.sql_mode & bit) != 0; }

  Token peek(std::size_t ahead = 0);
  bool at(Token::Kind kind, std::size_t ahead = 0) { return peek(ahead).kind == kind; }
  bool at(std::string_view phrase, std::size_t ahead = 0) { return match(phrase, ahead) != 0; }
  bool at_any(std::initializer_list<std::string_view> phrases, std::size_t ahead = 0);
  bool at_name(std::size_t ahead = 0) {
    return at(Token::Kind::kWord, ahead) || at(Token::Kind::kName, ahead);
  }
  bool at_end() { return at(Token::Kind::kEnd) || at(";"); }

  Token next();
  bool accept(std::string_view phrase);
  bool accept_any(std::initializer_list<std::string_view> phrases);
  void expect(std::string_view phrase);
  void expect_end();
  [[noreturn]] void fail();

  // One token, or all of a group in parentheses.
  void skip();
  void skip_group();
  // The statement from that token to the last one taken, in UTF-8.
  [[nodiscard]] std::string text_since(const Token& first) const;

  std::string bytes() { return lexer_.value_of(next()); }
  std::uint32_t number();
  // These give UTF-8.
  std::string name();
  std::string name_or_string();
  std::string column_name();  // It skips the table and database that 5.7 and MariaDB allow before the name.
  TableName table_name();

  // A place where the statement names a table or a database. A foreign key's parent may lack its database.
  struct Mention {
    TableName name;
    std::string_view text;
  };
  // Says that the tokens from that one to the last one taken spell this name.
  void note_mention(const Token& first, const TableName& name) {
    mentions_.push_back({name, {first.text.data(), taken_end_}});
  }
  [[nodiscard]] const std::vector<Mention>& mentions() const { return mentions_; }

 private:
  std::size_t match(std::string_view phrase, std::size_t ahead);
  [[nodiscard]] std::string to_utf8(std::string_view text) const;

  Lexer lexer_;
  std::string_view sql_;
  const StatementContext& context_;
  std::deque<Token> ahead_;
  const char* taken_end_ = nullptr;
  std::vector<Mention> mentions_;
};

}  // namespace rowcast
