#pragma once
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

class PostgresTypes final : public TargetTypes {
 public:
  [[nodiscard]] std::string plain_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string native_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] Column described(std::string_view type) const override;
  [[nodiscard]] std::string named_type(std::string_view name, Dialect& connection) const override;
  [[nodiscard]] bool is_narrow(const Column& target) const override;
  [[nodiscard]] bool holds(const Value& value, const Column& target) const override;
  [[nodiscard]] IntegerRange range_of(const Column& target) const override;
  [[nodiscard]] std::string referring_type(const Column& source, TargetSession& session) const override;
  [[nodiscard]] std::string join_shortfall(const Column& source, Dialect& connection) const override;
};

}  // namespace rowcast::sql
