#include <fmt/format.h>

#include <set>

#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/table.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

constexpr std::size_t kMostListed = 20;

TableName name_in(const Connection::Row& row) { return {row.at(0).value_or(""), row.at(1).value_or("")}; }

void warn_of_each(const std::string& subject, const std::vector<std::pair<std::string, std::string>>& faults,
                  Findings& findings) {
  for (std::size_t i = 0; i < std::min(faults.size(), kMostListed); ++i)
    findings.add(Grade::kWarning, subject, faults[i].first, faults[i].second);
  if (faults.size() > kMostListed)
    findings.add(Grade::kWarning, subject,
                 fmt::format("The same holds for {} more.", faults.size() - kMostListed));
}

void keys(Connection& session, const Filter& filter, Findings& findings) {
  std::set<TableName> keyed;
  for (const auto& row : session.query("SELECT MIN(TABLE_SCHEMA), MIN(TABLE_NAME) FROM "
                                       "information_schema.STATISTICS WHERE NON_UNIQUE = 0 GROUP BY "
                                       "HEX(TABLE_SCHEMA), HEX(TABLE_NAME), INDEX_NAME HAVING SUM(NULLABLE = "
                                       "'YES' OR COLUMN_NAME IS NULL) = 0")) {
    keyed.insert(name_in(row));
  }
  std::size_t captured = 0;
  std::vector<std::pair<std::string, std::string>> keyless;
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
  warn_of_each("tables", keyless, findings);
}

void cascades(Connection& session, const Filter& filter, Findings& findings) {
  if (Catalogue(session).logs_cascades())
    return findings.pass("foreign keys", "This server logs the rows that a cascade changes.");
  std::vector<std::pair<std::string, std::string>> found;
  for (const auto& row : session.query(
           "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE FROM "
           "information_schema.REFERENTIAL_CONSTRAINTS WHERE DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') OR "
           "UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION') ORDER BY 1, 2, 3")) {
    const TableName name = name_in(row);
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
    findings.pass("foreign keys",
                  "None that the account can see cascades into a captured table. This server would not log "
                  "what a cascade changes.");
  }
  warn_of_each("foreign keys", found, findings);
}

void generated_columns(Connection& session, const Filter& filter, const Transforms& transforms,
                       Findings& findings) {
  if (!may_omit_generated_columns(session.version())) return;
  std::vector<std::pair<std::string, std::string>> found;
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
  warn_of_each("tables", found, findings);
}

}  // namespace

void tables(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings) {
  keys(session, filter, findings);
  generated_columns(session, filter, transforms, findings);
  cascades(session, filter, findings);
}

}  // namespace rowcast::check
