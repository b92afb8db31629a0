#include "in_place_dialect.h"

#include <fmt/format.h>

#include "rows/in_place_row_writer.h"
#include "rows/in_place_statements.h"
#include "rows/row_versions.h"

namespace rowcast::sql {
namespace {

std::string insert_of_metadata(const MetadataRow& row) {
  return fmt::format("INSERT INTO {} (name, value, turn) VALUES ({}, {}, {})", row.table, row.name, row.value,
                     row.revision);
}

}  // namespace

std::string InPlaceDialect::upsert_clause(const std::vector<std::string>& key,
                                          const std::vector<std::string>& others) const {
  std::string clause =
      fmt::format(" ON CONFLICT ({}) DO {}", fmt::join(key, ","), others.empty() ? "NOTHING" : "UPDATE SET ");
  for (const std::string& name : others)
    clause += fmt::format("{1}{0}=excluded.{0}", name, &name == others.data() ? "" : ",");
  return clause;
}

std::unique_ptr<RowWriter> InPlaceDialect::make_row_writer(const RowWriterSetup& setup) const {
  return std::make_unique<InPlaceRowWriter>(*this, setup);
}

std::unique_ptr<RowVersions> InPlaceDialect::make_row_versions(TargetSession& /*session*/,
                                                               MetadataTable& /*metadata*/) const {
  return std::make_unique<RowVersions>();
}

std::unique_ptr<RowStatements> InPlaceDialect::make_row_statements() const {
  return std::make_unique<InPlaceStatements>(*this);
}

std::string InPlaceDialect::plain_rows(const Table& target) const {
  return qualified(target.name) + " WHERE 1 = 1";
}

std::string InPlaceDialect::delete_by_key(const TableName& target_name, const KeyValues& key,
                                          std::uint64_t /*version*/) const {
  return fmt::format("DELETE FROM {} WHERE {}", qualified(target_name), key.condition());
}

std::string InPlaceDialect::upsert_metadata(const MetadataRow& row) const {
  return insert_of_metadata(row) + upsert_clause({"name"}, {"value", "turn"});
}

std::string InPlaceDialect::compare_and_set_metadata(const MetadataRow& row) const {
  if (row.revision == 1) return insert_of_metadata(row);
  return fmt::format("UPDATE {} SET value = {}, turn = {} WHERE name = {} AND turn = {}", row.table,
                     row.value, row.revision, row.name, row.revision - 1);
}

}  // namespace rowcast::sql
