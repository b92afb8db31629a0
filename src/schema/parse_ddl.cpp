#include "grammar.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

constexpr std::string_view kSequenceColumns =
    "(next_not_cached_value bigint(21) NOT NULL, minimum_value bigint(21) NOT NULL,"
    " maximum_value bigint(21) NOT NULL, start_value bigint(21) NOT NULL, increment bigint(21) NOT NULL,"
    " cache_size bigint(21) unsigned NOT NULL, cycle_option tinyint(1) unsigned NOT NULL,"
    " cycle_count bigint(21) NOT NULL)";

// ALTER DATABASE may leave the name out, and a database may be called as some of its options are.
bool at_database_option(Parser& parser) {
  if (parser.at_any({"DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ"})) return true;
  if (!parser.at_any({"CHARSET", "ENCRYPTION", "COMMENT"})) return false;
  if (parser.at("=", 1) || parser.at(Token::Kind::kString, 1)) return true;
  return parser.at("CHARSET") &&
         (parser.at(Token::Kind::kName, 1) || Charset::named(parser.peek(1).text) != nullptr);
}

void parse_database(Parser& parser, Verb verb, Ddl& ddl) {
  const bool unnamed = verb == Verb::kAlter && at_database_option(parser);
  const Token first = parser.peek();
  ddl.name.database = unnamed ? parser.context().database : parser.name();
  if (!unnamed) parser.note_mention(first, ddl.name);
  ddl.kind = verb == Verb::kCreate  ? Ddl::Kind::kCreateDatabase
             : verb == Verb::kAlter ? Ddl::Kind::kAlterDatabase
                                    : Ddl::Kind::kDropDatabase;
  // No other option bears on tables.
  while (!parser.at_end()) {
    if (!accept_charset_option(parser, ddl.edits.charset)) parser.skip();
  }
}

bool at_query(Parser& parser) {
  if (parser.at("VALUES")) return !parser.at_any({"LESS", "IN"}, 1);
  return parser.at_any({"SELECT", "TABLE"});
}

// After the columns and options come partitions and a query, and only the query matters.
bool finds_query(Parser& parser) {
  for (; !parser.at_end(); parser.next()) {
    if (at_query(parser)) return true;
  }
  return false;
}

void parse_table_body(Parser& parser, Ddl& ddl) {
  if (parser.accept_any({"LIKE", "( LIKE"})) {
    ddl.like = parser.table_name();
    parser.accept(")");
    return parser.expect_end();
  }
  if (parser.at("(") && !parser.at_any({"(", "SELECT", "WITH", "TABLE", "VALUES"}, 1)) {
    parse_elements(parser, ddl.edits, false);
  }
  while (accept_table_option(parser, ddl.edits)) parser.accept(",");
  if (parser.accept("PARTITION BY") && !finds_query(parser)) return;
  parser.expect_end();
}

void parse_create_table(Parser& parser, Ddl& ddl) {
  try {
    parse_table_body(parser, ddl);
  } catch (const Error&) {
    // With binlog_format=ROW the server logs the finished definition instead of a query.
    ddl.selects = finds_query(parser);
    if (!ddl.selects) throw;
    throw Error("its columns come from a query that was logged as a statement");
  }
  if (!ddl.like && ddl.edits.columns.empty()) throw Error("it has no columns");
}

void parse_sequence_options(Parser& parser, Ddl& ddl) {
  while (!parser.at_end()) {
    if (parser.at("AS")) throw Error("the sequence has a type of its own");
    if (parser.at_any({"ENGINE", "DEFAULT", "CHARACTER", "CHARSET", "COLLATE", "COMMENT"}) &&
        accept_table_option(parser, ddl.edits)) {
      continue;
    }
    parser.skip();
  }
}

void parse_sequence(Parser& parser, Verb verb, Ddl& ddl) {
  parse_sequence_options(parser, ddl);
  if (verb != Verb::kCreate) return;
  Parser columns(kSequenceColumns, parser.context());
  parse_elements(columns, ddl.edits, false);
  ddl.edits.sequence = true;
}

void parse_index(Parser& parser, Verb verb, Key key, Ddl& ddl) {
  key.name = parser.name();
  KeySpec spec{.key = std::move(key), .conditional = std::exchange(ddl.conditional, false)};
  parse_index_type(parser, spec);
  parser.expect("ON");
  ddl.name = parser.table_name();
  ddl.kind = Ddl::Kind::kQuietAlter;
  ddl.edits.rewrites_definition = !spec.conditional;
  if (verb == Verb::kDrop) {
    ddl.edits.dropped_keys.push_back(spec.key.name);
    return;
  }
  parse_key_body(parser, spec);
  // MariaDB takes more options after WAIT. None of the rest bears on the key.
  for (; !parser.at_end(); parser.skip()) {
    if (parser.at("USING HASH")) spec.key.hashed = true;
  }
  ddl.edits.keys.push_back(std::move(spec));
}

void parse_drop_tables(Parser& parser, Ddl& ddl) {
  do {
    ddl.dropped.push_back(parser.table_name());
  } while (parser.accept(","));
  skip_lock_wait(parser);
  parser.accept_any({"RESTRICT", "CASCADE"});
  parser.expect_end();
  ddl.kind = Ddl::Kind::kDropTables;
}

void parse_rename_tables(Parser& parser, Ddl& ddl) {
  do {
    TableName from = parser.table_name();
    skip_lock_wait(parser);
    parser.expect("TO");
    ddl.renames.emplace_back(std::move(from), parser.table_name());
  } while (parser.accept(","));
  parser.expect_end();
  ddl.kind = Ddl::Kind::kRenameTables;
}

}  // namespace

void parse_ddl(Parser& parser, Verb verb, Object object, Ddl& ddl) {
  ddl.conditional = parser.accept_any({"IF NOT EXISTS", "IF EXISTS"});
  if (object == Object::kDatabase) return parse_database(parser, verb, ddl);
  if (object == Object::kIndex) return parse_index(parser, verb, {}, ddl);
  if (object == Object::kUniqueIndex) return parse_index(parser, verb, {.kind = KeyKind::kUnique}, ddl);
  if (object == Object::kFullTextIndex) return parse_index(parser, verb, {.type = IndexType::kFullText}, ddl);
  if (object == Object::kSpatialIndex) return parse_index(parser, verb, {.type = IndexType::kSpatial}, ddl);
  if (object == Object::kVectorIndex) return parse_index(parser, verb, {.type = IndexType::kVector}, ddl);
  if (verb == Verb::kDrop) return parse_drop_tables(parser, ddl);
  if (verb == Verb::kRename) return parse_rename_tables(parser, ddl);

  ddl.name = parser.table_name();
  if (object == Object::kSequence) {
    ddl.kind = verb == Verb::kCreate ? Ddl::Kind::kCreateTable : Ddl::Kind::kQuietAlter;
    return parse_sequence(parser, verb, ddl);
  }
  ddl.kind = verb == Verb::kCreate ? Ddl::Kind::kCreateTable : Ddl::Kind::kAlterTable;
  if (verb == Verb::kCreate) return parse_create_table(parser, ddl);
  parse_alter_table(parser, ddl);
}

}  // namespace rowcast
