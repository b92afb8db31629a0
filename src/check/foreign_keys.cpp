#include <fmt/format.h>

#include <set>

#include "rowcast/chunk/cascade_graph.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/details.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

constexpr const char* kSubject = "foreign keys";

void cascades_without_messages(Connection& session, const Filter& filter, Findings& findings) {
  Faults found;
  for (const auto& row : session.query(
           "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE FROM "
           "information_schema.REFERENTIAL_CONSTRAINTS WHERE DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') OR "
           "UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION') ORDER BY 1, 2, 3")) {
    const TableName name{row.at(0).value_or(""), row.at(1).value_or("")};
    if (!filter.may_copy(name)) continue;
    const std::string key = quote_identifier(row.at(2).value_or(""));
    found.emplace_back(
        fmt::format("{} of {} is ON DELETE {} ON UPDATE {}, and the rows that a cascade changes are not in "
                    "the binlog.",
                    key, name.quoted(), row.at(3).value_or(""), row.at(4).value_or("")),
        fmt::format(
            "Change those rows by statements of their own, or ALTER TABLE {} DROP FOREIGN KEY {}; and add it "
            "again without the cascade.",
            name.quoted(), key));
  }
  if (found.empty()) {
    findings.pass(kSubject,
                  "None that the account can see cascades into a captured table. This server would not log "
                  "what a cascade changes.");
  }
  list_faults(Grade::kWarning, kSubject, found, findings);
}

// Reads the copied tables that have cascades, and all that cascade into them. MariaDB's information_schema
// would hide their foreign keys from an account that only reads.
Schema read_cascading_tables(Connection& session, const SourceNeeds& needs, Faults& hidden) {
  Catalogue catalogue(session);
  std::vector<TableName> due = catalogue.table_names();
  std::erase_if(due, [&](const TableName& name) { return !needs.filter.may_copy(name); });
  std::set<TableName> seen(due.begin(), due.end());
  Schema schema;
  while (!due.empty()) {
    const TableName name = std::move(due.back());
    due.pop_back();
    std::optional<Table> table = catalogue.table(name);
    if (!table && catalogue.hides(name)) {
      if (const auto given =
              needs.given_schema ? needs.given_schema->find(name, session.version()) : nullptr) {
        table = *given;
      } else {
        hidden.emplace_back(
            fmt::format("The account cannot see the foreign keys of {}, so the copy could miss a cascade.",
                        name.quoted()),
            fmt::format("GRANT SELECT ON {} to it, for the whole table, or give that table's CREATE TABLE in "
                        "--schema_file.",
                        name.quoted()));
      }
    }
    if (!table || !has_cascades(*table)) continue;
    for (const ForeignKey& key : table->foreign_keys) {
      if (key.cascades() && seen.insert(key.parent).second) due.push_back(key.parent);
    }
    schema.put(std::move(*table));
  }
  return schema;
}

// A copy keeps a hash of a hidden column of the row's key, and can match by that.
bool lacks_one_of(const std::vector<std::string>& columns, const Table& table, const Transforms& transforms) {
  return std::ranges::any_of(columns, [&](const std::string& column) {
    return transforms.action_of(table.name, column).in_row == ColumnAction::InRow::kDrop &&
           std::ranges::count(table.row_key(), table.find_column_in_any_case(column)) == 0;
  });
}

void add_costly_cascades(const Table& table, const Schema& schema, const SourceNeeds& needs, Faults& faults) {
  const bool is_copied = needs.filter.may_copy(table.name);
  const bool is_middle = cascades_into_copy(table.name, schema, needs.filter);
  if (is_middle && (!is_copied || needs.filter.hides_rows_of(table.name, &table))) {
    faults.emplace_back(
        fmt::format("Cascades pass through {}, whose rows the filter keeps out of the copy. After such a "
                    "cascade, a snapshot reads the copied tables below it again.",
                    table.name.quoted()),
        "Let the filter include all of that table. exclude_columns can hide its columns but for the keys.");
  }
  if (!is_copied) return;
  for (const ForeignKey& key : table.foreign_keys) {
    const auto parent = key.cascades() ? schema.find(key.parent) : nullptr;
    if ((key.on_delete == ReferentialAction::kCascade &&
         lacks_one_of(key.columns, table, needs.transforms)) ||
        (parent && lacks_one_of(key.parent_columns, *parent, needs.transforms))) {
      faults.emplace_back(fmt::format("The copy lacks a column that the foreign key {} of {} joins. After a "
                                      "cascade through it, a snapshot reads that table again.",
                                      quote_identifier(key.name), table.name.quoted()),
                          "Take that key's columns, and those it refers to, out of exclude_columns.");
    }
  }
}

void cascades_in_copy(Connection& session, const SourceNeeds& needs, Findings& findings) {
  Faults hidden;
  Faults costly;
  const Schema schema = read_cascading_tables(session, needs, hidden);
  for (auto table = schema.table_after({}); table; table = schema.table_after(table->name))
    add_costly_cascades(*table, schema, needs, costly);
  if (hidden.empty()) {
    findings.pass(kSubject, fmt::format("Tables with foreign keys that cascade: {}. The copy follows them.",
                                        schema.table_count()));
  }
  list_faults(Grade::kError, kSubject, hidden, findings);
  list_faults(Grade::kWarning, kSubject, costly, findings);
}

}  // namespace

void foreign_keys(Connection& session, const SourceNeeds& needs, Findings& findings) {
  if (Catalogue(session).logs_cascades())
    return findings.pass(kSubject, "This server logs the rows that a cascade changes.");
  needs.is_for_copy ? cascades_in_copy(session, needs, findings)
                    : cascades_without_messages(session, needs.filter, findings);
}

}  // namespace rowcast::check
