#include "parser.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/expression.h"

namespace rowcast {
namespace {

Expression take_expression_group(Parser& parser) {
  const Token first = parser.peek();
  parser.skip_group();
  return parse_expression(parser.text_since(first), parser.context().server);
}

void take_key_expressions(Parser& parser, TableExtras& extras) {
  const std::string key = parser.name();
  parser.expect("(");
  do {
    if (parser.at("(")) extras.key_parts[key].push_back(take_expression_group(parser));
    while (!parser.at_any({",", ")"})) parser.skip();
  } while (parser.accept(","));
  parser.expect(")");
}

// MariaDB names a column's own check after the column.
void take_extras_of_element(Parser& parser, TableExtras& extras) {
  if (parser.accept("UNIQUE KEY")) take_key_expressions(parser, extras);
  parser.accept("CONSTRAINT");
  const std::string name = parser.at(Token::Kind::kName) ? parser.name() : "";
  while (!parser.at_any({",", ")"})) {
    if (parser.at("AS (")) {
      parser.next();
      extras.generations[name] = take_expression_group(parser);
    } else if (parser.accept("CHECK")) {
      Expression condition = take_expression_group(parser);
      if (!parser.accept("NOT ENFORCED")) extras.checks.push_back({name, std::move(condition)});
    } else {
      parser.skip();
    }
  }
}

}  // namespace

TableExtras parse_table_extras(std::string_view definition, const ServerVersion& server) {
  const StatementContext context{.server = server};
  Parser parser(definition, context);
  TableExtras extras;
  while (!parser.accept("(")) parser.next();
  do {
    take_extras_of_element(parser, extras);
  } while (parser.accept(","));
  parser.expect(")");
  while (!parser.at_end() && !extras.is_partitioned) {
    if (parser.accept("AUTO_INCREMENT =")) extras.next_id = parse_integer<std::uint64_t>(parser.peek().text);
    extras.is_partitioned = parser.at("PARTITION BY");
    parser.skip();
  }
  return extras;
}

}  // namespace rowcast
