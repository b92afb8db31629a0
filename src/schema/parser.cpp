#include "parser.h"

#include <algorithm>
#include <charconv>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {

Token Parser::peek(std::size_t ahead) {
  while (ahead_.size() <= ahead) ahead_.push_back(lexer_.next());
  return ahead_[ahead];
}

// How many tokens the phrase takes, or 0 if it is not there.
std::size_t Parser::match(std::string_view phrase, std::size_t ahead) {
  for (std::size_t count = 1;; ++count) {
    const Token token = peek(ahead + count - 1);
    const std::size_t size = token.text.size();
    if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kSymbol) return 0;
    if (size > phrase.size() || (size < phrase.size() && phrase[size] != ' ')) return 0;
    if (!equals_ignoring_case(token.text, phrase.substr(0, size))) return 0;
    if (size == phrase.size()) return count;
    phrase.remove_prefix(size + 1);
  }
}

bool Parser::at_any(std::initializer_list<std::string_view> phrases, std::size_t ahead) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return at(phrase, ahead); });
}

Token Parser::next() {
  const Token token = peek();
  if (token.kind == Token::Kind::kEnd || token.kind == Token::Kind::kUnclosed) fail();
  ahead_.pop_front();
  taken_end_ = token.text.data() + token.text.size();
  return token;
}

bool Parser::accept(std::string_view phrase) {
  const std::size_t count = match(phrase, 0);
  for (std::size_t i = 0; i < count; ++i) next();
  return count != 0;
}

bool Parser::accept_any(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return accept(phrase); });
}

void Parser::expect(std::string_view phrase) {
  if (!accept(phrase)) fail();
}

void Parser::expect_end() {
  if (!at_end()) fail();
}

void Parser::fail() {
  constexpr std::size_t kLongestQuote = 64;
  const Token token = peek();
  if (token.kind == Token::Kind::kEnd) throw Error("the statement ends too soon");
  if (token.kind == Token::Kind::kUnclosed) throw Error("a quote or comment is never closed");
  if (token.kind == Token::Kind::kName) throw Error("unexpected name");
  if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kSymbol)
    throw Error("unexpected literal");
  throw Error("unexpected '{}'", to_utf8(token.text.substr(0, kLongestQuote)));
}

void Parser::skip() {
  std::size_t depth = 0;
  do {
    if (at("(")) ++depth;
    if (at(")") && depth-- == 0) fail();
    next();
  } while (depth != 0);
}

void Parser::skip_group() {
  if (!at("(")) fail();
  skip();
}

std::string Parser::text_since(const Token& first) const { return to_utf8({first.text.data(), taken_end_}); }

// The servers take a fraction here, and drop it.
std::uint32_t Parser::number() {
  const std::string_view text = peek().text;
  std::uint32_t value = 0;
  if (!at(Token::Kind::kNumber) || std::from_chars(text.begin(), text.end(), value).ec != std::errc()) fail();
  next();
  return value;
}

std::string Parser::name() {
  if (!at_name()) fail();
  return to_utf8(bytes());
}

std::string Parser::name_or_string() { return at(Token::Kind::kString) ? to_utf8(bytes()) : name(); }

std::string Parser::column_name() {
  accept(".");
  std::string last = name();
  while (accept(".")) last = name();
  return last;
}

TableName Parser::table_name() {
  const Token first = peek();
  accept(".");
  TableName table{context_.database, name()};
  if (accept(".")) table = {std::move(table.table), name()};
  if (table.table.empty()) throw Error("a table's name is empty");
  if (table.database.empty())
    throw Error("no database is named for the table {}", quote_identifier(table.table));
  note_mention(first, table);
  return table;
}

std::string Parser::to_utf8(std::string_view text) const { return context_.client_charset->to_utf8(text); }

}  // namespace rowcast
