#pragma once
#include <string>

#include "rowcast/base/buffer.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

// What one rule of the option `mask` makes of a column.
struct ColumnMask {
  // Where several rules match a column, the kind that stands first here holds.
  enum class Kind { kDrop, kNull, kRedact, kHash, kTruncate };

  Kind kind = Kind::kDrop;
  std::uint32_t characters = 0;  // A truncation keeps this many.
  std::string secret;            // A hash needs it.

  [[nodiscard]] bool gives_text() const { return kind > Kind::kNull; }
  // Returns the action as a rule writes it.
  [[nodiscard]] std::string name() const;
  // Returns a definition that fits what the column becomes, and shows nothing of its values.
  [[nodiscard]] Column applied_to(const Column& column) const;
  // Appends the UTF-8 text that stands for a value. It is only for a mask that gives text.
  void append(const ColumnPlan& column, const Cell& cell, Buffer& out) const;
  // How to read that text as a cell of the column that applied_to() has given.
  [[nodiscard]] static ColumnPlan text_plan(const Column& masked);

  auto operator<=>(const ColumnMask&) const = default;
};

}  // namespace rowcast
