#include "rowcast/mysql/catalogue.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include "label_recovery.h"
#include "rowcast/base/log.h"
#include "rowcast/row/key_literals.h"
#include "rowcast/schema/details.h"
#include "rowcast/schema/statement.h"

namespace rowcast {
namespace {

constexpr std::string_view kVirtualDatabases = "('information_schema', 'performance_schema')";

bool means_hidden(const QueryError& refusal) {
  const int code = refusal.code();
  return code == ER_TABLEACCESS_DENIED_ERROR || code == ER_DBACCESS_DENIED_ERROR ||
         code == ER_COLUMNACCESS_DENIED_ERROR;
}

bool means_absent(const QueryError& refusal) { return refusal.is_missing_table() || means_hidden(refusal); }

}  // namespace

Table parse_definition(const std::string& sql, const TableName& name, const ServerVersion& server) {
  const StatementContext context{
      .server = server, .database = name.database, .explicit_defaults_for_timestamp = true};
  Schema scratch;
  const DdlOutcome outcome = apply(parse_statement(sql, context), scratch);
  if (!outcome.forgotten.empty()) throw Error("{}", outcome.forgotten.front().reason);
  if (outcome.changes.empty() || !outcome.changes.front().after) throw Error("it is not a CREATE TABLE");
  return *outcome.changes.front().after;
}

Catalogue::Catalogue(Connection& connection) : connection_(connection) {
  if (connection_.version().generates_keys()) {
    connection_.query("SET SESSION show_gipk_in_create_table_and_information_schema = ON");
  }
}

std::vector<Database> Catalogue::databases() {
  std::vector<Database> databases;
  for (const Connection::Row& row : connection_.query(
           fmt::format("SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME FROM "
                       "information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN {}",
                       kVirtualDatabases))) {
    databases.push_back({row.at(0).value_or(""), Charset::named(row.at(1).value_or("")),
                         standard_collation(row.at(2).value_or(""))});
  }
  return databases;
}

std::vector<TableName> Catalogue::table_names() {
  std::vector<TableName> names;
  for (const Connection::Row& row : connection_.query(fmt::format(
           "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES"
           " WHERE TABLE_TYPE NOT IN ('VIEW', 'SYSTEM VIEW', 'TEMPORARY') AND TABLE_SCHEMA NOT IN {}",
           kVirtualDatabases))) {
    names.push_back({row.at(0).value_or(""), row.at(1).value_or("")});
  }
  return names;
}

std::optional<std::string> Catalogue::definition_text(const TableName& name) {
  try {
    // Unlike MySQL 8's information_schema, this takes the table's metadata lock.
    const std::vector<Connection::Row> rows = connection_.query("SHOW CREATE TABLE " + name.quoted());
    if (rows.size() == 1 && rows[0].size() == 2) return rows[0][1];  // A view has four columns.
  } catch (const QueryError& refusal) {
    if (!means_absent(refusal)) throw;
  }
  return std::nullopt;
}

bool Catalogue::hides(const TableName& name) {
  try {
    connection_.query("SHOW CREATE TABLE " + name.quoted());
    return false;
  } catch (const QueryError& refusal) {
    return means_hidden(refusal);
  }
}

bool Catalogue::logs_cascades() {
  return !connection_
              .query(
                  "SHOW GLOBAL VARIABLES WHERE Variable_name = 'innodb_native_foreign_keys' AND Value = "
                  "'OFF'")
              .empty();
}

std::vector<StoredCodeChange> Catalogue::stored_code(const std::string& database) {
  using enum StoredCodeChange::Kind;
  constexpr std::pair<StoredCodeChange::Kind, std::string_view> kQueries[] = {
      {kTrigger,
       "TRIGGER_NAME, ACTION_STATEMENT, SQL_MODE, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS WHERE "
       "EVENT_OBJECT_SCHEMA"},
      {kView, "TABLE_NAME, VIEW_DEFINITION, '', '' FROM information_schema.VIEWS WHERE TABLE_SCHEMA"},
      {kRoutine,
       "ROUTINE_NAME, ROUTINE_DEFINITION, SQL_MODE, '' FROM information_schema.ROUTINES WHERE "
       "ROUTINE_SCHEMA"}};
  std::vector<StoredCodeChange> found;
  for (const auto& [kind, query] : kQueries) {
    for (const Connection::Row& row :
         connection_.query(fmt::format("SELECT {} = _utf8mb4 {}", query, hex_literal(database)))) {
      const StatementContext context{.server = connection_.version(),
                                     .database = database,
                                     .sql_mode = sql_mode_named(row.at(2).value_or(""))};
      const std::string code = row.at(1).value_or("");
      found.push_back({.kind = kind,
                       .names = {{database, row.at(0).value_or("")}},
                       .table = {database, row.at(3).value_or("")},
                       .created = code.empty()    ? CodeReach{.is_unknown = true}
                                  : kind == kView ? reach_of_view(code, context)
                                                  : reach_of_program(code, context)});
    }
  }
  if (!logs_cascades()) return found;
  for (const Connection::Row& row : connection_.query(fmt::format(
           "SELECT CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME, REFERENCED_TABLE_NAME FROM "
           "information_schema.REFERENTIAL_CONSTRAINTS WHERE UNIQUE_CONSTRAINT_SCHEMA = _utf8mb4 {} AND "
           "(DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') OR UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION'))",
           hex_literal(database)))) {
    const std::string of_child = row.at(0).value_or("");
    found.push_back({.kind = kTrigger,
                     .names = {{of_child, row.at(1).value_or("")}},
                     .table = {database, row.at(3).value_or("")},
                     .created = CodeReach{.written = {{of_child, row.at(2).value_or("")}}}});
  }
  return found;
}

std::optional<Table> Catalogue::table(const TableName& name) {
  try {
    const std::optional<std::string> text = definition_text(name);
    if (!text) return std::nullopt;
    Table table = parse_definition(*text, name, connection_.version());
    recover_labels(connection_, table);
    return table;
  } catch (const ConnectionLost&) {
    throw;
  } catch (const Error& error) {
    const auto* refusal = dynamic_cast<const QueryError*>(&error);
    if (refusal == nullptr || !means_absent(*refusal)) {
      log::warn("Cannot read the definition of {}: {}", name.quoted(), error.what());
    }
    return std::nullopt;
  }
}

}  // namespace rowcast
