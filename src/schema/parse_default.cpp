#include "grammar.h"

namespace rowcast {
namespace {

bool at_literal(Parser& parser, std::size_t ahead) {
  return parser.at(Token::Kind::kString, ahead) || parser.at(Token::Kind::kHex, ahead) ||
         parser.at(Token::Kind::kBits, ahead);
}

// The charset that a word such as _latin1 or N gives to the literal after it.
const Charset* introducer(Parser& parser, std::size_t ahead) {
  if (!parser.at(Token::Kind::kWord, ahead) || !at_literal(parser, ahead + 1)) return nullptr;
  if (parser.at("N", ahead)) return Charset::named("utf8");
  const std::string_view word = parser.peek(ahead).text;
  return word.starts_with('_') ? Charset::named(word.substr(1)) : nullptr;
}

// How many tokens make up the constant that starts there; 0 if none does.
std::size_t constant_size(Parser& parser, std::size_t start) {
  if (parser.at_any({"NULL", "TRUE", "FALSE", "\\ N"}, start)) return parser.at("\\", start) ? 2 : 1;
  const std::size_t sign = parser.at_any({"-", "+"}, start) ? 1 : 0;
  if (parser.at(Token::Kind::kNumber, start + sign)) return sign + 1;
  const bool prefixed =
      introducer(parser, start) != nullptr || parser.at_any({"DATE", "TIME", "TIMESTAMP"}, start);
  std::size_t end = start + (prefixed ? 1 : 0);
  if (!at_literal(parser, end)) return 0;
  for (++end; parser.at(Token::Kind::kString, end);) ++end;
  return end - start;
}

void parse_string_constant(Parser& parser, ColumnSpec& spec) {
  const Charset* introduced = introducer(parser, 0);
  if (parser.at(Token::Kind::kWord)) parser.next();
  // To MariaDB x'30' is a string even for a column of numbers, unlike 0x30.
  const bool is_quoted_hex = parser.at(Token::Kind::kHex) && parser.peek().text.ends_with('\'');
  Literal literal = parse_literal(parser);
  if (is_quoted_hex && parser.mariadb()) literal.charset = &Charset::binary();
  while (parser.at(Token::Kind::kString)) literal.bytes += parser.bytes();
  if (introduced != nullptr) literal.charset = introduced;
  if (literal.bytes.empty() && parser.mariadb() && parser.has_mode(sql_mode::kEmptyStringIsNull)) {
    spec.column.default_kind = DefaultKind::kNull;
  } else {
    spec.default_literal = std::move(literal);
  }
}

void parse_constant(Parser& parser, ColumnSpec& spec) {
  Column& column = spec.column;
  column.default_kind = DefaultKind::kLiteral;
  if (parser.accept_any({"NULL", "\\ N"})) {
    column.default_kind = DefaultKind::kNull;
  } else if (parser.accept("TRUE")) {
    column.default_text = '1';
  } else if (parser.accept("FALSE")) {
    column.default_text = '0';
  } else if (parser.accept("-")) {
    column.default_text = '-' + parser.bytes();
  } else if (parser.accept("+") || parser.at(Token::Kind::kNumber)) {
    column.default_text = parser.bytes();
  } else {
    parse_string_constant(parser, spec);
  }
}

void skip_between(Parser& parser, std::string_view opening, std::string_view closing) {
  std::size_t depth = 0;
  do {
    if (parser.at(opening)) ++depth;
    if (parser.at(closing)) --depth;
    parser.skip();
  } while (depth != 0);
}

// MySQL wants parentheses. MariaDB also takes a column, a variable, a call, a CASE or a sequence's value.
void skip_operand(Parser& parser) {
  while (parser.accept_any({"-", "+", "~", "!", "@", "NEXT VALUE FOR", "PREVIOUS VALUE FOR"})) {
  }
  if (parser.at("CASE")) return skip_between(parser, "CASE", "END");
  if (parser.at("{")) return skip_between(parser, "{", "}");
  if (!parser.at_name()) return parser.skip();
  parser.column_name();
  if (parser.at("(")) parser.skip();
}

// To later MariaDB these are no other names for CURRENT_TIMESTAMP, but functions of their own.
bool at_local_clock(Parser& parser) {
  const std::uint32_t version = parser.mariadb() ? parser.context().server.number : 0;
  return (version >= 110602 && parser.at("LOCALTIME")) || (version >= 110700 && parser.at("LOCALTIMESTAMP"));
}

}  // namespace

Literal parse_literal(Parser& parser) {
  if (!at_literal(parser, 0)) parser.fail();
  const Charset* charset = parser.at(Token::Kind::kString) ? parser.context().client_charset : nullptr;
  return {parser.bytes(), charset};
}

bool accept_current_timestamp(Parser& parser) {
  if (!parser.at("NOW (") && !parser.at_any({"CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP"}))
    return false;
  parser.next();
  if (parser.at("(")) parser.skip();
  return true;
}

void parse_default(Parser& parser, ColumnSpec& spec) {
  spec.default_literal.reset();
  spec.column.default_text.clear();
  if (constant_size(parser, 0) != 0) return parse_constant(parser, spec);
  // To MariaDB a constant in parentheses is still a constant.
  if (parser.mariadb() && parser.at("(")) {
    const std::size_t size = constant_size(parser, 1);
    if (size != 0 && parser.at(")", size + 1)) {
      parser.next();
      parse_constant(parser, spec);
      return parser.expect(")");
    }
  }
  if (!at_local_clock(parser) && accept_current_timestamp(parser)) {
    spec.column.default_kind = DefaultKind::kCurrentTimestamp;
    return;
  }
  if (parser.mariadb() &&
      parser.at_any({"( NOW ( ) )", "( CURRENT_TIMESTAMP )", "( CURRENT_TIMESTAMP ( ) )"})) {
    spec.column.default_kind = DefaultKind::kCurrentTimestamp;
    return parser.skip();
  }
  const Token first = parser.peek();
  skip_operand(parser);
  spec.column.default_kind = DefaultKind::kExpression;
  spec.column.default_text = parser.text_since(first);
}

}  // namespace rowcast
