#include <fmt/format.h>

#include <map>

#include "rowcast/row/pattern.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

Schema column_names(Connection& session) {
  std::map<TableName, Table> tables;
  session.for_each_row(
      "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_KEY FROM information_schema.COLUMNS ORDER BY "
      "ORDINAL_POSITION",
      [&](Connection::Row& row) {
        const TableName name{row.at(0).value_or(""), row.at(1).value_or("")};
        Table& table = tables.try_emplace(name, Table{.name = name}).first->second;
        table.columns.push_back({.name = row.at(2).value_or("")});
        if (row.at(3) != "PRI") return;
        if (table.keys.empty()) table.keys.push_back({.kind = KeyKind::kPrimary});
        table.keys.front().columns.push_back(table.columns.back().name);
      });
  Schema schema;
  for (auto& entry : tables) schema.put(std::move(entry.second));
  return schema;
}

bool sounds_personal(std::string_view column) {
  static const Pattern kWords = Pattern::regex(
      "(?i)e_?mail|phone|mobile|passw|birth|passport|address|street|post_?code|postal|surname|(first|last|"
      "full)_?name|"
      "card_?(no|num)|(^|_)(ssn|dob|iban|ip|zip|tax_?id)($|_)");
  return kWords.matches(column);
}

}  // namespace

void masks(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings) {
  if (transforms.masks().empty()) return;
  const Schema schema = column_names(session);
  findings.attempt("masks", [&] { transforms.masks().require_matches(schema, filter); });
  Faults personal;
  for (auto table = schema.table_after({}); table; table = schema.table_after(table->name)) {
    if (!filter.may_copy(table->name) || is_server_database(table->name.database)) continue;
    std::vector<std::string> outcomes;
    for (const Column& column : table->columns) {
      const ColumnAction action = transforms.action_of(table->name, column.name);
      const std::string name = quote_identifier(column.name);
      outcomes.push_back(fmt::format("{} = {}", name,
                                     action.column_mask != nullptr ? action.column_mask->name()
                                     : action.is_hidden()          ? "hidden"
                                                                   : "clear"));
      if (action.is_hidden() || !sounds_personal(column.name)) continue;
      personal.emplace_back(
          fmt::format("{}.{} has no mask, and its name suggests personal data.", table->name.quoted(), name),
          fmt::format("If it is, add {}.{} = hash to mask.", table->name.quoted(), name));
    }
    findings.pass("masks", fmt::format("{}: {}.", table->name.quoted(), fmt::join(outcomes, ", ")));
  }
  list_faults(Grade::kWarning, "masks", personal, findings);
}

}  // namespace rowcast::check
