#pragma once
#include "../rows/row_statements.h"

namespace rowcast::sql {

// Changes a set of rows by inserting changed copies of them, which replace the rows of the same sorting key.
class ClickhouseStatements final : public RowStatements {
 public:
  explicit ClickhouseStatements(const Dialect& dialect) : dialect_(dialect) {}

  [[nodiscard]] std::string delete_where(const Table& table, const std::string& condition,
                                         std::uint64_t version) const override;
  [[nodiscard]] std::vector<std::string> update_where(const Table& table,
                                                      std::span<const Assignment> assignments,
                                                      const std::string& condition,
                                                      std::uint64_t version) const override;
  [[nodiscard]] std::string copy_where(const Table& table, std::span<const Assignment> assignments,
                                       const std::string& condition, std::uint64_t version) const override;
  [[nodiscard]] std::string replacing_clause(const std::vector<std::string>& /*key*/,
                                             const std::vector<std::string>& /*others*/) const override {
    return "";
  }
  [[nodiscard]] std::string own_values(std::uint64_t version, RowMark mark) const override;
  [[nodiscard]] std::string version_of_row() const override;
  [[nodiscard]] std::string is_not_after(std::uint64_t version) const override;

 private:
  [[nodiscard]] Assignment version_for(const Table& table, std::uint64_t version) const;
  [[nodiscard]] std::string insert_copies(const Table& table, std::vector<Assignment> assignments,
                                          const std::string& condition) const;

  const Dialect& dialect_;
};

}  // namespace rowcast::sql
