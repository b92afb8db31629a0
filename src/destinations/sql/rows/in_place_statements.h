#pragma once
#include "../in_place_dialect.h"
#include "row_statements.h"

namespace rowcast::sql {

class InPlaceStatements final : public RowStatements {
 public:
  explicit InPlaceStatements(const InPlaceDialect& dialect) : dialect_(dialect) {}

  [[nodiscard]] std::string delete_where(const Table& table, const std::string& condition,
                                         std::uint64_t version) const override;
  [[nodiscard]] std::vector<std::string> update_where(const Table& table,
                                                      std::span<const Assignment> assignments,
                                                      const std::string& condition,
                                                      std::uint64_t version) const override;
  [[nodiscard]] std::string copy_where(const Table& table, std::span<const Assignment> assignments,
                                       const std::string& condition, std::uint64_t version) const override;
  [[nodiscard]] std::string replacing_clause(const std::vector<std::string>& key,
                                             const std::vector<std::string>& others) const override {
    return dialect_.upsert_clause(key, others);
  }
  [[nodiscard]] std::string own_values(std::uint64_t /*version*/, RowMark /*mark*/) const override {
    return "";
  }
  [[nodiscard]] std::string version_of_row() const override { return "0"; }
  [[nodiscard]] std::string is_not_after(std::uint64_t /*version*/) const override { return "1 = 1"; }

 private:
  const InPlaceDialect& dialect_;
};

}  // namespace rowcast::sql
