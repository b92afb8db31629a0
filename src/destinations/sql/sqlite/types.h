#pragma once
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

class SqliteTypes final : public TargetTypes {
 public:
  // The catalogue does not show a column's collation, so the name of its type does.
  static constexpr std::string_view kNocaseType = "nocase_text";

  [[nodiscard]] std::string plain_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string native_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string declaration(const std::string& type, ColumnRole role) const override;
  [[nodiscard]] Column described(std::string_view type) const override;
  [[nodiscard]] std::string named_type(std::string_view name, Dialect& connection) const override;
  [[nodiscard]] std::string join_shortfall(const Column& source, Dialect& connection) const override;
};

}  // namespace rowcast::sql
