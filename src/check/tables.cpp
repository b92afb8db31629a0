#include <fmt/format.h>

#include <set>

#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/table.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

TableName name_in(const Connection::Row& row) { return {row.at(0).value_or(""), row.at(1).value_or("")}; }

void keys(Connection& session, const Filter& filter, Findings& findings) {
  std::set<TableName> keyed;
  for (const auto& row : session.query("SELECT MIN(TABLE_SCHEMA), MIN(TABLE_NAME) FROM "
                                       "information_schema.STATISTICS WHERE NON_UNIQUE = 0 GROUP BY "
                                       "HEX(TABLE_SCHEMA), HEX(TABLE_NAME), INDEX_NAME HAVING SUM(NULLABLE = "
                                       "'YES' OR COLUMN_NAME IS NULL) = 0")) {
    keyed.insert(name_in(row));
  }
  std::size_t captured = 0;
  Faults keyless;
  for (const auto& row : session.query("SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE "
                                       "TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 1, 2")) {
    const TableName name = name_in(row);
    if (!filter.may_copy(name)) continue;
    ++captured;
    if (keyed.contains(name)) continue;
    keyless.emplace_back(
        name.quoted() + " has no key, so its rows cannot be told apart and its snapshot cannot resume.",
        fmt::format("ALTER TABLE {} ADD COLUMN row_id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY;",
                    name.quoted()));
  }
  if (captured == 0) {
    findings.add(Grade::kWarning, "tables", "No table that the account can see passes the filter.",
                 "Check --filter, and the account's SELECT grant.");
  } else {
    findings.pass("tables", fmt::format("Captured tables: {}, of which {} have a key.", captured,
                                        captured - keyless.size()));
  }
  list_faults(Grade::kWarning, "tables", keyless, findings);
}

void generated_columns(Connection& session, const Filter& filter, const Transforms& transforms,
                       Findings& findings) {
  if (!may_omit_generated_columns(session.version())) return;
  Faults found;
  for (const auto& row :
       session.query("SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS "
                     "WHERE EXTRA LIKE '%GENERATED%' ORDER BY 1, 2, ORDINAL_POSITION")) {
    const TableName name = name_in(row);
    const std::string column = row.at(2).value_or("");
    if (!filter.may_copy(name) || transforms.action_of(name, column).is_hidden()) continue;
    found.emplace_back(
        fmt::format(
            "{} has the generated column {}. This release of MariaDB may leave it out of the binlog, and "
            "the first such UPDATE stops rowcast.",
            name.quoted(), quote_identifier(column)),
        fmt::format("Upgrade the server (11.8.10 logs it), or add {}.{}.{} to exclude_columns.",
                    name.database, name.table, column));
  }
  list_faults(Grade::kWarning, "tables", found, findings);
}

}  // namespace

void list_faults(Grade grade, const std::string& subject, const Faults& faults, Findings& findings) {
  constexpr std::size_t kMostListed = 20;
  for (std::size_t i = 0; i < std::min(faults.size(), kMostListed); ++i)
    findings.add(grade, subject, faults[i].first, faults[i].second);
  if (faults.size() > kMostListed)
    findings.add(grade, subject, fmt::format("The same holds for {} more.", faults.size() - kMostListed));
}

void tables(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings) {
  keys(session, filter, findings);
  table_rules(session, filter, transforms, findings);
  generated_columns(session, filter, transforms, findings);
}

}  // namespace rowcast::check
