#pragma once
#include "../in_place_dialect.h"
#include "table_editor.h"

namespace rowcast::sql {

// The editor of a target that has transactions, UPDATE and DELETE. A merge writes only the rows that differ.
class InPlaceEditor : public TableEditor {
 public:
  [[nodiscard]] DdlSteps alter_and_merge(const TableEdit& edit, const Merge& merge) override;

 protected:
  // `null_safe_equals` is the operator that also takes two NULLs for equal.
  InPlaceEditor(InPlaceDialect& dialect, std::string_view null_safe_equals)
      : dialect_(dialect), null_safe_equals_(null_safe_equals) {}

  // Returns an expression that is the same only for the very same value, whatever the column's collation.
  [[nodiscard]] virtual std::string exact_form(const Column& column, const std::string& value) const = 0;
  // Returns an expression that is never NULL, and tells one list of exact forms from all others.
  [[nodiscard]] virtual std::string digest_of(std::span<const std::string> forms) const = 0;

  [[nodiscard]] DdlSteps merge_into(const TableName& table, const std::vector<std::string>& key,
                                    const Merge& merge) const;
  // Returns the statement that removes the rows which have NULL or a duplicate in those columns.
  [[nodiscard]] std::string purge(const TableName& table, const std::vector<std::string>& key) const;
  [[nodiscard]] std::string text(std::string_view value) const {
    return dialect_.literal({Value::Kind::kText, value});
  }
  [[nodiscard]] DdlStep alter_step(const TableName& table, const std::string& clauses) const;
  [[nodiscard]] DdlStep update_step(const TableName& table, const std::string& column,
                                    const std::string& value) const;

  // These serve a target that renames one column at a time. Until finish_names(), the columns that are there
  // keep their names, and a new one has an interim name.
  [[nodiscard]] static std::string interim_name(const TableEdit& edit, const ColumnEdit& column);
  [[nodiscard]] static Table interim_key(const TableEdit& edit);
  [[nodiscard]] DdlSteps finish_names(const TableEdit& edit) const;

  InPlaceDialect& dialect_;

 private:
  [[nodiscard]] std::vector<std::string> forms_of(const Merge& merge, const std::string& table) const;
  [[nodiscard]] std::string same_key(const std::vector<std::string>& key, const Merge& merge,
                                     const std::string& table) const;
  [[nodiscard]] std::string insert_from_staging(const TableName& table, const Merge& merge) const;
  [[nodiscard]] std::vector<std::string> merge_by_key(const TableName& table,
                                                      const std::vector<std::string>& key,
                                                      const Merge& merge) const;
  [[nodiscard]] std::vector<std::string> merge_by_count(const TableName& table, const TableName& digests,
                                                        const Merge& merge) const;

  std::string_view null_safe_equals_;
};

}  // namespace rowcast::sql
