#include "block_depth.h"

#include <algorithm>
#include <initializer_list>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return (token.kind == Token::Kind::kWord || token.kind == Token::Kind::kSymbol) &&
         std::ranges::any_of(words,
                             [&](std::string_view word) { return equals_ignoring_case(token.text, word); });
}

// IF also is a function, whose parentheses hold commas, and guards DDL, where no parenthesis follows EXISTS.
bool is_if_statement(Lexer& ahead) {
  Token token = ahead.next();
  if (is_one_of(token, {"NOT"})) token = ahead.next();
  if (is_one_of(token, {"EXISTS"})) return is_one_of(ahead.next(), {"("});
  if (!is_one_of(token, {"("})) return true;
  const bool is_subquery = is_one_of(Lexer(ahead).next(), {"SELECT", "WITH"});
  for (std::size_t depth = 1; depth > 0 && !is_subquery;) {
    token = ahead.next();
    if (token.kind == Token::Kind::kEnd || (depth == 1 && is_one_of(token, {",", ";"}))) return false;
    if (is_one_of(token, {"("})) ++depth;
    if (is_one_of(token, {")"})) --depth;
  }
  return true;
}

}  // namespace

void BlockDepth::take(const Token& token, const Lexer& ahead) {
  if (object_ == Object::kNotYetNamed) take_heading(token, ahead);
  if (object_ == Object::kProgram) {
    if (is_one_of(token, {"("})) ++parentheses_;
    if (is_one_of(token, {")"}) && parentheses_ > 0) --parentheses_;
    if (parentheses_ == 0 && token.kind == Token::Kind::kWord && !is_one_of(previous_, {"@"})) {
      if (is_one_of(token, {"END"}) && closes_block(ahead)) {
        blocks_.pop_back();
      } else if (opens_block(token, ahead)) {
        blocks_.push_back(token);
      }
    }
  }
  previous_ = token;
}

void BlockDepth::take_heading(const Token& token, const Lexer& ahead) {
  if (previous_.kind == Token::Kind::kEnd) {
    // MariaDB also runs a block outside any program.
    if (is_one_of(token, {"BEGIN"}) && is_one_of(Lexer(ahead).next(), {"NOT"})) object_ = Object::kProgram;
    if (object_ != Object::kProgram && !is_one_of(token, {"CREATE", "ALTER"})) object_ = Object::kOther;
  } else if (is_one_of(token, {"PROCEDURE", "FUNCTION", "TRIGGER", "EVENT", "PACKAGE"})) {
    object_ = Object::kProgram;
  } else if (is_one_of(token, {"TABLE", "VIEW", "INDEX", "DATABASE", "SCHEMA", "SEQUENCE", "USER", "ROLE"})) {
    object_ = Object::kOther;
  }
}

bool BlockDepth::opens_block(const Token& token, Lexer ahead) const {
  if (is_one_of(previous_, {"END"}) && !is_one_of(token, {"BEGIN"})) return false;  // An example is END IF.
  if (is_one_of(token, {"CASE", "LOOP", "WHILE"})) return true;
  if (is_one_of(token, {"IF"})) return is_if_statement(ahead);
  if (is_one_of(token, {"REPEAT"})) return !is_one_of(ahead.next(), {"("});
  if (is_one_of(token, {"FOR"}))
    return ahead.next().kind != Token::Kind::kEnd && is_one_of(ahead.next(), {"IN"});
  // BEGIN is not reserved, so it may name a column.
  return is_one_of(token, {"BEGIN"}) &&
         !is_one_of(previous_,
                    {"SELECT", "SET", "WHERE", "AND", "OR", "BY", "DECLARE", ",", "=", "<", ">"}) &&
         !is_one_of(ahead.next(), {"FROM", ";", ",", "=", "<", ">"});
}

// END is not reserved, so it may name a column. As a keyword it follows a whole statement, unless it closes a
// CASE expression or a REPEAT loop.
bool BlockDepth::closes_block(Lexer ahead) const {
  return !blocks_.empty() && (is_one_of(previous_, {";", "BEGIN", "ATOMIC"}) ||
                              is_one_of(blocks_.back(), {"CASE"}) || is_one_of(ahead.next(), {"REPEAT"}));
}

}  // namespace rowcast
