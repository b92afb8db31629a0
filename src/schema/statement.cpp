#include "rowcast/schema/statement.h"

#include "grammar.h"
#include "rowcast/base/error.h"
#include "server_text.h"

namespace rowcast {
namespace {

// The words between a verb and the name.
struct Heading {
  Verb verb;
  std::optional<Object> object;
  bool temporary = false;
  bool replaces = false;
  bool ignores = false;
};

// MariaDB's prefixes, after which the statement runs as usual.
void skip_prefixes(Parser& parser) {
  while (parser.accept("SET STATEMENT")) {
    while (!parser.accept("FOR")) parser.skip();
  }
  if (parser.at("ANALYZE") && parser.at_any({"FORMAT", "INSERT", "REPLACE", "UPDATE", "DELETE"}, 1)) {
    parser.next();
    if (parser.accept("FORMAT =")) parser.next();
  }
}

bool at_inert_verb(Parser& parser) {
  // clang-format off
  return parser.at_end() || parser.at_any({
      "GRANT", "REVOKE", "SET", "FLUSH", "ANALYZE", "OPTIMIZE", "REPAIR", "CHECK", "CHECKSUM", "INSTALL",
      "UNINSTALL", "CACHE", "LOAD INDEX", "LOCK", "UNLOCK", "USE", "RESET", "PURGE", "CHANGE", "START", "STOP",
      "SHOW", "KILL", "BACKUP"});
  // clang-format on
}

// Only views and stored programs take ALGORITHM, DEFINER or SQL SECURITY.
bool at_inert_object(Parser& parser) {
  // clang-format off
  return parser.at_any({
      "USER", "ROLE", "VIEW", "ALGORITHM", "DEFINER", "SQL SECURITY", "PROCEDURE", "FUNCTION", "AGGREGATE",
      "TRIGGER", "EVENT", "PACKAGE", "LIBRARY", "TABLESPACE", "UNDO", "LOGFILE", "SERVER", "INSTANCE", "RESOURCE",
      "SPATIAL REFERENCE", "JSON", "MATERIALIZED", "MASKING", "COMPRESSION_DICTIONARY", "PREPARE", "SYNONYM",
      "PUBLIC"});
  // clang-format on
}

std::optional<Verb> accept_verb(Parser& parser) {
  if (parser.accept_any({"CREATE OR REPLACE", "CREATE"})) return Verb::kCreate;
  if (parser.accept("ALTER")) return Verb::kAlter;
  if (parser.accept("DROP")) return Verb::kDrop;
  if (parser.accept("RENAME")) return Verb::kRename;
  return std::nullopt;
}

Heading parse_heading(Parser& parser, Verb verb) {
  Heading heading{verb};
  for (;;) {
    heading.ignores |= parser.accept("IGNORE");
    if (!parser.accept_any({"ONLINE", "OFFLINE", "EXTERNAL"})) break;
  }
  heading.temporary = parser.accept("TEMPORARY");
  if (parser.accept_any({"TABLE", "TABLES"})) {
    heading.object = Object::kTable;
  } else if (parser.accept("SEQUENCE")) {
    heading.object = Object::kSequence;
  } else if (parser.accept_any({"DATABASE", "SCHEMA"})) {
    heading.object = Object::kDatabase;
  } else if (parser.accept("UNIQUE INDEX")) {
    heading.object = Object::kUniqueIndex;
  } else if (parser.accept("FULLTEXT INDEX")) {
    heading.object = Object::kFullTextIndex;
  } else if (parser.accept("SPATIAL INDEX")) {
    heading.object = Object::kSpatialIndex;
  } else if (parser.accept("VECTOR INDEX")) {
    heading.object = Object::kVectorIndex;
  } else if (parser.accept("INDEX")) {
    heading.object = Object::kIndex;
  }
  return heading;
}

// The servers log a failed statement only if it did part of its work.
void settle_failed(const Heading& heading, Ddl& ddl) {
  if (heading.replaces && ddl.kind == Ddl::Kind::kCreateTable) {
    ddl.kind = Ddl::Kind::kDropTables;
    ddl.dropped = {ddl.name};
  }
  if (ddl.kind == Ddl::Kind::kDropTables) {
    ddl.conditional = true;
  } else {
    ddl.failure = "the statement failed part way on the server";
  }
}

// Earlier MySQL logs a CREATE ... SELECT as a statement that nothing tells from a client's.
void doubt_labels(std::string_view sql, Ddl& ddl) {
  constexpr std::uint32_t kFirstInTransaction = 80021;
  const ServerVersion& server = ddl.context.server;
  if (server.mariadb || server.number >= kFirstInTransaction || !is_server_formatted(sql)) return;
  for (ColumnSpec& spec : ddl.edits.columns) {
    for (std::size_t i = 0; i < spec.labels.size(); ++i) {
      if (spec.labels[i].bytes.find('?') != std::string::npos) spec.column.unconfirmed_labels.push_back(i);
    }
  }
}

void parse_definition(Parser& parser, const Heading& heading, Object object, Statement& statement) {
  auto ddl = std::make_shared<Ddl>();
  ddl->context = parser.context();
  try {
    parse_ddl(parser, heading.verb, object, *ddl);
    ddl->server_written = is_server_written(parser.sql());
    doubt_labels(parser.sql(), *ddl);
  } catch (const Error& error) {
    ddl->failure = error.what();
  }
  ddl->ignores = heading.ignores;
  if (const std::uint16_t code = ddl->context.error_code; code != 0) {
    constexpr std::uint16_t kUnknownTable = 1051;
    statement.may_keep_tables = ddl->kind == Ddl::Kind::kDropTables && code != kUnknownTable;
    settle_failed(heading, *ddl);
  }
  if (!heading.temporary) {
    statement.kind = Statement::Kind::kDdl;
    describe_effects(*ddl, statement);
    statement.ddl = std::move(ddl);
  } else if (heading.verb == Verb::kDrop || ddl->kind == Ddl::Kind::kDropTables) {
    statement.kind = Statement::Kind::kDropTemporary;
    statement.written = ddl->dropped;
  } else {
    statement.kind = Statement::Kind::kCreateTemporary;
    if (!ddl->name.table.empty()) statement.written = {ddl->name};
  }
}

// Leaves a statement that it does not know as kDml, since that might change any row.
void classify(Parser& parser, Statement& statement) {
  skip_prefixes(parser);
  const bool replaces = parser.at("CREATE OR REPLACE");
  if (const std::optional<Verb> verb = accept_verb(parser)) {
    Heading heading = parse_heading(parser, *verb);
    heading.replaces = replaces;
    if (heading.object) return parse_definition(parser, heading, *heading.object, statement);
    if (at_inert_object(parser)) statement.kind = Statement::Kind::kInert;
  } else if (parser.accept("TRUNCATE")) {
    parser.accept("TABLE");
    statement.written = {parser.table_name()};
    statement.kind = Statement::Kind::kTruncate;
  } else if (at_inert_verb(parser)) {
    statement.kind = Statement::Kind::kInert;
  } else {
    parse_dml(parser, statement);
  }
}

}  // namespace

Statement parse_statement(std::string_view sql, const StatementContext& context) {
  Statement statement{.kind = Statement::Kind::kDml};
  const StatementContext reading = reading_context(sql, context);
  Parser parser(sql, reading);
  try {
    classify(parser, statement);
  } catch (const Error&) {
    return {.kind = Statement::Kind::kDml};
  }
  return statement;
}

std::string with_new_names(std::string_view published, const StatementContext& context,
                           const std::function<TableName(const TableName&)>& new_name_of) {
  StatementContext reading = reading_context(published, context);
  reading.client_charset = &Charset::utf8mb4();
  Parser parser(published, reading);
  try {
    Statement unused;
    classify(parser, unused);
  } catch (const Error&) {
    return std::string(published);
  }
  std::string text;
  const char* copied = published.data();
  bool has_new_name = false;
  for (auto [name, spelling] : parser.mentions()) {
    if (name.database.empty()) name.database = parser.mentions().front().name.database;
    const TableName new_name = new_name_of(name);
    has_new_name |= new_name != name;
    text.append(copied, spelling.data());
    text += name.table.empty() ? quote_identifier(new_name.database) : new_name.quoted();
    copied = spelling.data() + spelling.size();
  }
  return has_new_name ? text.append(copied, published.data() + published.size()) : std::string(published);
}

}  // namespace rowcast
