#include "rowcast/schema/stored_code.h"

#include "grammar.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

std::string_view rest_of(Parser& parser) {
  return parser.sql().substr(parser.peek().text.data() - parser.sql().data());
}

// Takes a name with up to three parts, and returns the first two as a table's name.
TableName take_dotted_name(Parser& parser) {
  TableName name{parser.context().database, parser.name()};
  if (parser.at(".") && parser.at_name(1)) {
    parser.next();
    name = {std::move(name.table), parser.name()};
  }
  while (parser.at(".") && parser.at_name(1)) {
    parser.next();
    parser.next();
  }
  return name;
}

// INSERT and REPLACE are also functions, and UPDATE and DELETE also end clauses such as FOR UPDATE.
bool at_write(Parser& parser) {
  if (parser.accept_any({"FOR UPDATE", "KEY UPDATE", "ON UPDATE", "ON DELETE"})) return false;
  return parser.at_any({"UPDATE", "DELETE"}) || (parser.at_any({"INSERT", "REPLACE"}) && !parser.at("(", 1));
}

void add_written_tables(Parser& parser, CodeReach& reach) {
  Parser write(rest_of(parser), parser.context());
  Statement statement;
  parse_dml(write, statement);
  reach.is_unknown |= statement.written.empty();
  reach.written.insert(reach.written.end(), statement.written.begin(), statement.written.end());
}

// Each reads to the end, and throws Error for what it cannot read.
using ReadCode = void (*)(Parser&, CodeReach&);

void read_program(Parser& parser, CodeReach& reach) {
  while (!parser.at(Token::Kind::kEnd)) {
    if (at_write(parser)) add_written_tables(parser, reach);
    const bool is_call = parser.accept("CALL");
    if (parser.at_name()) {
      TableName name = take_dotted_name(parser);
      // In Oracle's mode, a procedure is called by its bare name.
      if (is_call || parser.at("(") || parser.has_mode(sql_mode::kOracle)) reach.called.push_back(name);
      if (!is_call) reach.named.insert(std::move(name));
    } else if (!parser.at(Token::Kind::kEnd)) {
      parser.next();
    }
  }
}

void read_view(Parser& parser, CodeReach& reach) {
  Parser query(rest_of(parser), parser.context());
  while (!query.accept("FROM")) query.skip();
  reach.written = parse_joined_tables(query);
  read_program(parser, reach);
}

CodeReach reach_of_rest(Parser& parser, ReadCode read) {
  CodeReach reach;
  try {
    read(parser, reach);
  } catch (const Error&) {
    reach.is_unknown = true;
  }
  return reach;
}

std::optional<StoredCodeChange::Kind> accept_stored_kind(Parser& parser) {
  using enum StoredCodeChange::Kind;
  // The clauses before the kind can name an account, but only in quotes once they are logged.
  const bool has_clauses = parser.at_any({"ALGORITHM", "DEFINER", "SQL SECURITY", "AGGREGATE"});
  do {
    if (parser.accept("TRIGGER")) return kTrigger;
    if (parser.accept("VIEW")) return kView;
    if (parser.accept_any({"FUNCTION", "PROCEDURE", "PACKAGE BODY"})) return kRoutine;
  } while (has_clauses && !parser.at("EVENT") && !parser.next().text.empty());
  return std::nullopt;
}

std::optional<StoredCodeChange> parse_change(Parser& parser) {
  using enum StoredCodeChange::Kind;
  const bool drops = parser.accept("DROP");
  const bool alters = parser.accept("ALTER");
  const bool replaces = parser.accept("CREATE OR REPLACE");
  if (!drops && !alters && !replaces && !parser.accept("CREATE")) return std::nullopt;
  const auto kind = accept_stored_kind(parser);
  if (!kind || (alters && kind != kView)) return std::nullopt;
  parser.accept_any({"IF EXISTS", "IF NOT EXISTS"});
  StoredCodeChange change{.kind = *kind, .removes = drops || alters || replaces};
  do {
    change.names.push_back(parser.table_name());
  } while (drops && parser.accept(","));
  if (drops) return change;
  if (kind == kTrigger) {
    while (!parser.accept("ON")) parser.next();
    change.table = take_dotted_name(parser);
    change.table.database = change.names.front().database;
  }
  // A program's bare names are in its own database, and a view's are in that of the session.
  StatementContext context = parser.context();
  if (kind != kView) context.database = change.names.front().database;
  Parser body(rest_of(parser), context);
  change.created = reach_of_rest(body, kind == kView ? read_view : read_program);
  return change;
}

}  // namespace

std::uint64_t sql_mode_named(std::string_view names) {
  constexpr std::pair<std::string_view, std::uint64_t> kModes[] = {
      {"ANSI_QUOTES", sql_mode::kAnsiQuotes},
      {"ORACLE", sql_mode::kOracle},
      {"MSSQL", sql_mode::kMssql},
      {"NO_BACKSLASH_ESCAPES", sql_mode::kNoBackslashEscapes}};
  std::uint64_t bits = 0;
  for (const auto& [name, bit] : kModes) {
    if (names.find(name) != std::string_view::npos) bits |= bit;
  }
  return bits;
}

CodeReach reach_of_program(std::string_view sql, const StatementContext& context) {
  Parser parser(sql, context);
  return reach_of_rest(parser, read_program);
}

CodeReach reach_of_view(std::string_view query, const StatementContext& context) {
  Parser parser(query, context);
  return reach_of_rest(parser, read_view);
}

std::optional<StoredCodeChange> parse_stored_code(std::string_view sql, const StatementContext& context) {
  Parser parser(sql, context);
  try {
    return parse_change(parser);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace rowcast
