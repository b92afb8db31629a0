#include "rowcast/schema/schema_file.h"

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/schema/statement.h"

namespace rowcast {
namespace {

// Its labels are the user's word. Its details may have been left out, as they have no bearing on rows.
Table named_as(const TableName& name, Table table) {
  for (Column& column : table.columns) column.unconfirmed_labels.clear();
  table.name = name;
  table.details = Details::kUnknown;
  return table;
}

}  // namespace

// A mistake is better told now than when a table needs the script, though the server is not known yet.
SchemaFile::SchemaFile(std::string path, std::string script, std::string database)
    : path_(std::move(path)), script_(std::move(script)), database_(std::move(database)) {
  if (script_.find('\n') == std::string::npos) std::ranges::replace(script_, '\r', '\n');
  try {
    (void)read_as({.mariadb = false});
  } catch (const Error& as_mysql) {
    try {
      (void)read_as({.mariadb = true});
    } catch (const Error&) {
      throw Error("{}", as_mysql.what());
    }
  }
}

SchemaFile::Reading SchemaFile::read_as(ServerVersion server) const {
  constexpr int kFoldsNames = 2;  // This is a value of lower_case_table_names.
  Reading reading{server, Schema(), Schema(kFoldsNames)};
  try {
    apply_script(script_,
                 {.server = server, .database = database_.empty() ? std::string(kAnyDatabase) : database_},
                 reading.exact);
  } catch (const Error& failure) {
    throw Error("Cannot use the schema_file {}: {}", path_, failure.what());
  }
  for (const SchemaEdit& edit : reading.exact.commit()) {
    if (edit.table) reading.in_any_case.put(*edit.table);
  }
  reading.in_any_case.commit();
  if (reading.exact.table_count() == 0)
    log::warn_once(fmt::format("The schema_file {} defines no table. Check that its export worked.", path_));
  return reading;
}

std::shared_ptr<const SchemaFile::Reading> SchemaFile::reading_of(ServerVersion server) const {
  const auto found = std::ranges::find(readings_, server, &Reading::server);
  return found != readings_.end() ? *found
                                  : readings_.emplace_back(std::make_shared<Reading>(read_as(server)));
}

std::shared_ptr<const Table> SchemaFile::find(const TableName& name, ServerVersion server) const {
  const auto reading = reading_of(server);
  for (const Schema* const schema : {&reading->exact, &reading->in_any_case}) {
    auto table = schema->find(name);
    if (!table) table = schema->find({std::string(kAnyDatabase), name.table});
    if (table) return std::make_shared<const Table>(named_as(name, *table));
  }
  return nullptr;
}

void SchemaFile::copy_database(const std::string& name, ServerVersion server, Schema& schema) const {
  const auto reading = reading_of(server);
  for (const std::string_view given : {kAnyDatabase, std::string_view(name)}) {
    if (const auto database = reading->exact.find_database(given))
      schema.put(Database{name, database->charset, database->collation});
    for (const auto& table : reading->exact.tables_in(given))
      schema.put(named_as({name, table->name.table}, *table));
  }
}

}  // namespace rowcast
