#include "announcement.h"

#include <fmt/format.h>

#include "rowcast/mysql/catalogue.h"

namespace rowcast {

std::vector<AnnouncedDdl> announce_schema(Source& source, const Schema& schema, const Filter& filter,
                                          const TableNames& names) {
  using enum DdlChange::Kind;
  Connection& sql = source.schema_sql();
  Catalogue catalogue(sql);
  std::vector<AnnouncedDdl> statements;
  const auto add = [&](DdlChange::Kind kind, const TableName& name, std::string text,
                       std::shared_ptr<const Table> table = nullptr) {
    statements.push_back(
        {{.kind = kind, .name = name, .new_name = name, .after = std::move(table)},
         names.statement(std::move(text), {.server = sql.version(), .database = name.database})});
  };
  const auto field = [](const Connection::Row& row, std::size_t index) { return row.at(index).value_or(""); };

  const Connection::Row server =
      sql.query("SELECT @@GLOBAL.character_set_server, @@GLOBAL.collation_server").at(0);
  add(kOther, {},
      fmt::format("SET character_set_server={}, collation_server={}", field(server, 0), field(server, 1)));
  std::map<std::string, std::vector<std::shared_ptr<const Table>>> databases;
  for (auto table = schema.table_after({}); table; table = schema.table_after(table->name)) {
    if (!filter.may_copy(table->name)) continue;
    add(kTableDrop, table->name, "DROP TABLE IF EXISTS " + table->name.quoted());
    databases[table->name.database].push_back(table);
  }
  std::map<std::string, std::string> options;
  for (const auto& row : sql.query("SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME, DEFAULT_COLLATION_NAME "
                                   "FROM information_schema.SCHEMATA")) {
    options[field(row, 0)] = fmt::format(" CHARSET {} COLLATE {}", field(row, 1), field(row, 2));
  }
  for (const auto& [database, tables] : databases) {
    const std::string quoted = quote_identifier(database);
    add(kDatabaseDrop, {database, ""}, "DROP DATABASE IF EXISTS " + quoted);
    add(kDatabaseCreate, {database, ""}, "CREATE DATABASE " + quoted + options[database]);
    add(kOther, {database, ""}, "USE " + quote_identifier(names.of({database, ""}).database));
    for (const auto& table : tables) {
      // For one that is gone by now, the stream has the DROP.
      if (const auto text = catalogue.definition_text(table->name))
        add(kTableCreate, table->name, publishable_sql(*text, {.server = sql.version()}), table);
    }
  }
  return statements;
}

}  // namespace rowcast
