#include <fmt/format.h>

#include <map>

#include "rowcast/mysql/catalogue.h"
#include "rowcast/row/pattern.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

// A table that no mask covers needs only the names of its columns, which one query gives for all.
Schema definitions(Connection& session, const MaskRules& masks) {
  std::map<TableName, Table> tables;
  session.for_each_row(
      "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS ORDER BY "
      "ORDINAL_POSITION",
      [&](Connection::Row& row) {
        const TableName name{row.at(0).value_or(""), row.at(1).value_or("")};
        tables.try_emplace(name, Table{.name = name})
            .first->second.columns.push_back({.name = row.at(2).value_or("")});
      });
  Catalogue catalogue(session);
  Schema schema;
  for (const TableName& name : catalogue.table_names()) {
    Table& table = tables.try_emplace(name, Table{.name = name}).first->second;
    schema.put(masks.masks_column_of(table) ? catalogue.table(name).value_or(table) : table);
  }
  return schema;
}

void new_names(const Schema& schema, const Filter& filter, const TableNames& names, Findings& findings) {
  for (const TableName& table : schema.table_names()) {
    if (!filter.may_copy(table) || !names.covers(table)) continue;
    findings.pass("names", fmt::format("{} is {} {}.", table.quoted(),
                                       names.is_shard(table) ? "merged into" : "published as",
                                       names.of(table).quoted()));
  }
}

bool sounds_personal(std::string_view column) {
  static const Pattern kWords = Pattern::regex(
      "(?i)e_?mail|phone|mobile|passw|birth|passport|address|street|post_?code|postal|surname|(first|last|"
      "full)_?name|"
      "card_?(no|num)|(^|_)(ssn|dob|iban|ip|zip|tax_?id)($|_)");
  return kWords.matches(column);
}

}  // namespace

void table_rules(Connection& session, const Filter& filter, const Transforms& transforms,
                 Findings& findings) {
  if (!transforms.has_table_rules()) return;
  const Schema schema = definitions(session, transforms.masks());
  findings.attempt(transforms.masks().empty() ? "names" : "masks",
                   [&] { transforms.require_fit(schema, filter); });
  new_names(schema, filter, transforms.names(), findings);
  if (transforms.masks().empty()) return;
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
