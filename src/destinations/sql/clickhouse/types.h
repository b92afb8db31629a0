#pragma once
#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

class ClickhouseTypes final : public TargetTypes {
 public:
  static constexpr std::string_view kVectorType = "Array(Float32)";

  // Asks the server which types it has.
  void learn(Dialect& connection);
  // From version 23, it has wide dates and decimals, LowCardinality, Bool, comments and skipping indexes.
  [[nodiscard]] bool is_current() const { return is_current_; }

  [[nodiscard]] std::string plain_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string native_type(const Column& source, ColumnRole role) const override;
  [[nodiscard]] std::string declaration(const std::string& type, ColumnRole role) const override;
  [[nodiscard]] Column described(std::string_view type) const override;
  [[nodiscard]] std::string named_type(std::string_view name, Dialect& connection) const override;
  [[nodiscard]] bool is_narrow(const Column& target) const override;
  [[nodiscard]] bool holds(const Value& value, const Column& target) const override;
  [[nodiscard]] IntegerRange range_of(const Column& target) const override;
  [[nodiscard]] std::string join_shortfall(const Column& source, Dialect& connection) const override;

 private:
  bool is_current_ = false;
  bool has_time_ = false;
};

}  // namespace rowcast::sql
