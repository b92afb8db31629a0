#include "source_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rowcast/base/text.h"
#include "rowcast/mysql/account.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/key_literals.h"

namespace rowcast {
namespace {

void count_from_sequences(Connection& session, SourceTable& source) {
  for (Column& column : source.table.columns) {
    if (column.default_kind != DefaultKind::kExpression || !column.default_text.starts_with("nextval("))
      continue;
    const std::vector<std::string> names = parse_expression(column.default_text, session.version()).columns;
    const bool has_counter = std::ranges::any_of(source.table.columns, &Column::auto_increment);
    if (names.empty() || names.size() > 2 || has_counter || !is_exact_number(column.type)) continue;
    const TableName sequence{names.size() == 2 ? names[0] : source.table.name.database, names.back()};
    const auto rows = session.query("SELECT next_not_cached_value FROM " + sequence.quoted());
    source.extras.next_id = parse_integer<std::uint64_t>(rows.at(0).at(0).value_or(""));
    column.auto_increment = true;
    column.nullable = false;
    column.default_kind = DefaultKind::kNone;
  }
}

// A definition shows a '?' for a character beyond the BMP, and in 5.7 for some bytes. DEFAULT() gives the
// real value, but for a column that is NOT NULL it needs a row.
void confirm_defaults(Connection& session, Table& table, Omissions& omissions) {
  for (Column& column : table.columns) {
    const bool is_bytes = is_binary_string(column.type);
    const bool may_be_lossy =
        is_bytes || (column.charset != nullptr && column.charset->max_char_bytes() == 4);
    if (column.default_kind != DefaultKind::kLiteral || !may_be_lossy ||
        column.default_text.find('?') == std::string::npos)
      continue;
    const std::string name = quote_identifier(column.name);
    const auto rows = session.query(fmt::format(
        "SELECT HEX(CONVERT(DEFAULT(t.{}) USING {})) FROM (SELECT 1) one LEFT JOIN {} t ON TRUE LIMIT 1",
        name, is_bytes ? "binary" : "utf8mb4", table.name.quoted()));
    if (const std::optional<std::string>& value = rows.at(0).at(0)) {
      column.default_text = decode_hex(*value);
    } else {
      column.default_kind = DefaultKind::kNull;
      omissions.push_back({table.name, "the default of " + name,
                           "until the table has a row, its '?' may stand for another character"});
    }
  }
}

// Lists the stored code of one database. information_schema shows only what the account has a privilege on.
class CodeSurvey {
 public:
  CodeSurvey(Connection& session, const TableTest& is_copied, Omissions& omissions)
      : session_(session), account_(session), is_copied_(is_copied), omissions_(omissions) {}

  void add(const std::string& database) {
    database_ = database;
    list("'view', TABLE_NAME, '' FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW' AND TABLE_SCHEMA");
    list(
        "'trigger', TRIGGER_NAME, EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS WHERE "
        "EVENT_OBJECT_SCHEMA");
    if (!account_.has_on("TRIGGER", database)) note_hidden("triggers", "TRIGGER");

    // Before MySQL 8, and in MariaDB, SELECT on the server's own tables shows these.
    const ServerVersion server = session_.version();
    const bool reads_own_tables =
        (server.mariadb || server.number < 80000) && account_.has_on("SELECT", "mysql");
    list(reads_own_tables
             ? "type, name, '' FROM mysql.proc WHERE db"
             : "ROUTINE_TYPE, ROUTINE_NAME, '' FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA");
    if (!reads_own_tables && !account_.has_everywhere("SELECT") && !account_.has_on("EXECUTE", database))
      note_hidden("routines", "EXECUTE");
    list(reads_own_tables ? "'event', name, '' FROM mysql.event WHERE db"
                          : "'event', EVENT_NAME, '' FROM information_schema.EVENTS WHERE EVENT_SCHEMA");
    if (!reads_own_tables && !account_.has_on("EVENT", database)) note_hidden("events", "EVENT");
  }

 private:
  // The query's columns are a kind, a name, and the table that the object belongs to.
  void list(std::string_view query) {
    for (const Connection::Row& row :
         session_.query(fmt::format("SELECT {} = _utf8mb4 {} ORDER BY 2", query, hex_literal(database_)))) {
      const TableName place{database_, row.at(2).value_or("")};
      if (!place.table.empty() && !is_copied_(place)) continue;
      omissions_.push_back({place, fmt::format("the {} {}", to_ascii_lower(row.at(0).value_or("")),
                                               quote_identifier(row.at(1).value_or("")))});
    }
  }

  void note_hidden(std::string_view kind, std::string_view privilege) {
    omissions_.push_back({{database_, ""},
                          fmt::format("any {} that the account cannot see", kind),
                          fmt::format("to list them, GRANT {} ON {}.* TO {}", privilege,
                                      quote_identifier(database_), account_.name())});
  }

  Connection& session_;
  Account account_;
  const TableTest& is_copied_;
  Omissions& omissions_;
  std::string database_;
};

}  // namespace

SourceSurvey survey_source(Connection& session, const TableTest& is_copied, Omissions& omissions) {
  // A TIMESTAMP's default is shown in the session's zone.
  session.query("SET SESSION time_zone = '+00:00', sql_quote_show_create = ON");
  Catalogue catalogue(session);
  std::vector<TableName> names = catalogue.table_names();
  std::ranges::sort(names);
  SourceSurvey survey{session.version()};
  std::set<std::string> databases;
  for (const TableName& name : names) {
    if (!is_copied(name)) continue;
    const std::optional<std::string> definition = catalogue.definition_text(name);
    std::optional<Table> table = catalogue.table(name);
    if (!definition || !table)
      throw Error("Cannot read the definition of {}. Grant SELECT on it, or exclude it.", name.quoted());
    databases.insert(name.database);
    if (table->sequence) {
      omissions.push_back({{name.database, ""},
                           "the sequence " + quote_identifier(name.table),
                           "each column that draws from it gets a counter of its own"});
      continue;
    }
    confirm_defaults(session, *table, omissions);
    survey.tables.push_back({std::move(*table), parse_table_extras(*definition, survey.server)});
    count_from_sequences(session, survey.tables.back());
  }
  // A database may have nothing but views.
  for (const Connection::Row& row : session.query(
           "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW'")) {
    if (const TableName view{row.at(0).value_or(""), row.at(1).value_or("")}; is_copied(view))
      databases.insert(view.database);
  }
  CodeSurvey code(session, is_copied, omissions);
  for (const std::string& database : databases) code.add(database);
  return survey;
}

}  // namespace rowcast
