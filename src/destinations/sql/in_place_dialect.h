#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A dialect whose target has UPDATE and DELETE, so that its rows need no versions.
class InPlaceDialect : public Dialect {
 public:
  using Dialect::Dialect;

  // Returns what follows an INSERT to make it an upsert. `others` are the columns outside the key. All the
  // names are in quotes.
  [[nodiscard]] virtual std::string upsert_clause(const std::vector<std::string>& key,
                                                  const std::vector<std::string>& others) const;
  // Returns a statement that deletes only one of the rows that meet the condition.
  [[nodiscard]] virtual std::string delete_one(const Table& target, const std::string& condition) const = 0;

  [[nodiscard]] std::unique_ptr<RowWriter> make_row_writer(const RowWriterSetup& setup) const override;
  [[nodiscard]] std::unique_ptr<RowVersions> make_row_versions(TargetSession& session,
                                                               MetadataTable& metadata) const override;
  [[nodiscard]] std::unique_ptr<RowStatements> make_row_statements() const override;
  [[nodiscard]] std::uint64_t highest_version(const TargetTable& /*target*/) override { return 0; }
  [[nodiscard]] std::string plain_rows(const Table& target) const override;
  [[nodiscard]] std::string was_there_before(std::uint64_t /*version*/) const override { return "1 = 1"; }
  [[nodiscard]] std::string delete_by_key(const TableName& target_name, const KeyValues& key,
                                          std::uint64_t version) const override;
  [[nodiscard]] std::string upsert_metadata(const MetadataRow& row) const override;
  [[nodiscard]] std::string compare_and_set_metadata(const MetadataRow& row) const override;
};

}  // namespace rowcast::sql
