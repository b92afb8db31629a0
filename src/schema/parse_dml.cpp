#include <algorithm>
#include <set>

#include "grammar.h"

namespace rowcast {
namespace {

struct TableReference {
  TableName name;
  std::string alias;  // Its own name if it has no other, in lower case.
};

// Names in lower case: too many tables may match, never too few.
using Names = std::set<std::string>;

void skip_modifiers(Parser& parser) {
  while (parser.accept_any({"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE"})) {
  }
}

// Returns the names of the common table expressions, which cannot be written.
Names skip_with_clause(Parser& parser) {
  Names names;
  parser.accept("RECURSIVE");
  do {
    names.insert(parser.name());
    if (parser.at("(")) parser.skip();
    parser.expect("AS");
    parser.skip_group();
  } while (parser.accept(","));
  return names;
}

bool at_end_of_references(Parser& parser) {
  if (parser.at("USING")) return !parser.at("(", 1);
  return parser.at_end() || parser.at_any({"SET", "WHERE", "ORDER", "LIMIT", "RETURNING"});
}

TableReference parse_reference(Parser& parser) {
  TableReference reference{.name = parser.table_name()};
  if (parser.accept("PARTITION")) parser.skip_group();
  const bool aliased = parser.accept("AS") ||
                       (parser.at_name() && !at_end_of_references(parser) &&
                        !parser.at_any({"JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN",
                                        "ON", "USING", "USE", "FORCE", "IGNORE", "FOR"}));
  reference.alias = fold_case(aliased ? parser.name() : reference.name.table);
  return reference;
}

// The base tables of a join, at any depth of parentheses.
std::vector<TableReference> parse_references(Parser& parser, const Names& expressions) {
  std::vector<TableReference> references;
  for (bool expects_table = true; !at_end_of_references(parser);) {
    if (!expects_table) {
      if (parser.accept_any({")", "FOR JOIN", "FOR ORDER BY"})) continue;
      expects_table = parser.at_any({",", "JOIN", "STRAIGHT_JOIN"});
      parser.skip();
    } else if (parser.at_any({"( SELECT", "( WITH", "( VALUES", "( TABLE", "LATERAL (", "JSON_TABLE ("})) {
      expects_table = false;
    } else if (!parser.accept_any({"(", "{ OJ"})) {
      const bool qualified = parser.at(".", 1);
      TableReference reference = parse_reference(parser);
      if (qualified || !expressions.contains(reference.name.table))
        references.push_back(std::move(reference));
      expects_table = false;
    }
  }
  return references;
}

// Every table if `targets` is empty or names one that is not there.
std::vector<TableName> tables_named(const std::vector<TableReference>& references, const Names& targets) {
  Names aliases;
  for (const TableReference& reference : references) aliases.insert(reference.alias);
  const bool sure = !targets.empty() && std::ranges::includes(aliases, targets);
  std::set<TableName> tables;
  for (const TableReference& reference : references) {
    if (!sure || targets.contains(reference.alias)) tables.insert(reference.name);
  }
  return {tables.begin(), tables.end()};
}

// The tables that qualify the assigned columns. Empty if a column has none.
Names parse_assigned_tables(Parser& parser) {
  Names tables;
  do {
    std::string table;
    for (std::string part = parser.name(); parser.accept("."); part = parser.name()) table = part;
    if (table.empty()) return {};
    tables.insert(fold_case(table));
    while (!parser.at_end() && !parser.at_any({",", "WHERE", "ORDER"})) parser.skip();
  } while (parser.accept(","));
  return tables;
}

std::vector<TableName> parse_update(Parser& parser, const Names& expressions) {
  const std::vector<TableReference> references = parse_references(parser, expressions);
  parser.expect("SET");
  return tables_named(references, references.size() > 1 ? parse_assigned_tables(parser) : Names());
}

// Reads a name such as `t`, `db.t` or `t.*`, and returns the table's part.
std::string parse_delete_target(Parser& parser) {
  std::string table = parser.name();
  while (parser.accept(".") && !parser.accept("*")) table = parser.name();
  return fold_case(table);
}

bool at_delete_targets(Parser& parser) {
  std::size_t ahead = 1;
  while (parser.at(".", ahead)) ahead += 2;
  return parser.at_any({",", "USING"}, ahead);
}

void parse_delete(Parser& parser, const Names& expressions, Statement& statement) {
  const bool history = parser.accept("HISTORY FROM");
  Names targets;
  if (!history && (!parser.accept("FROM") || at_delete_targets(parser))) {
    do {
      targets.insert(parse_delete_target(parser));
    } while (parser.accept(","));
    if (!parser.accept("USING")) parser.expect("FROM");
    statement.written = tables_named(parse_references(parser, expressions), targets);
    return;
  }
  statement.written = {parser.table_name()};
  statement.deletes_all_rows = !history && parser.at_end();
}

TableName parse_load_target(Parser& parser) {
  while (!parser.accept("INTO")) parser.next();
  parser.accept("TABLE");
  return parser.table_name();
}

}  // namespace

std::vector<TableName> parse_joined_tables(Parser& parser) {
  return tables_named(parse_references(parser, {}), {});
}

void parse_dml(Parser& parser, Statement& statement) {
  const Names expressions = parser.accept("WITH") ? skip_with_clause(parser) : Names();
  if (parser.accept_any({"INSERT", "REPLACE"})) {
    skip_modifiers(parser);
    parser.accept("INTO");
    statement.written = {parser.table_name()};
  } else if (parser.accept("UPDATE")) {
    skip_modifiers(parser);
    statement.written = parse_update(parser, expressions);
  } else if (parser.accept("DELETE")) {
    skip_modifiers(parser);
    parse_delete(parser, expressions, statement);
  } else if (parser.accept_any({"LOAD DATA", "LOAD XML"})) {
    statement.written = {parse_load_target(parser)};
  }
}

}  // namespace rowcast
