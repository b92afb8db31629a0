#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// Writes the values of one column in ClickHouse's format RowBinary.
class RowBinaryColumn {
 public:
  // It is empty for a type that has no writer here.
  static std::optional<RowBinaryColumn> of(const Column& target);

  // Returns false for a value that only the server can convert, or refuse.
  [[nodiscard]] bool append(const Value& value, Buffer& out) const;

 private:
  enum class Form { kInteger, kFloat32, kFloat64, kString, kDate, kDateTime };

  RowBinaryColumn(const Column& target, Form form, std::size_t bytes)
      : form_(form), bytes_(bytes), scale_(target.scale.value_or(0)), is_nullable_(target.nullable) {}

  [[nodiscard]] bool append_integer(std::string_view text, Buffer& out) const;
  [[nodiscard]] bool append_time(std::string_view text, Buffer& out) const;

  Form form_;
  std::size_t bytes_;
  std::size_t scale_;  // A decimal is an integer with so many of its digits after the point.
  bool is_nullable_;
};

}  // namespace rowcast::sql
