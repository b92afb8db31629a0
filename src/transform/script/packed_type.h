#pragma once
#include "rowcast/transform/script.h"

namespace rowcast {

// A column's type, into whose cells a script's values are packed.
class PackedType {
 public:
  explicit PackedType(Column column);

  // Returns the type that suits the value. It is text for a null.
  [[nodiscard]] static const PackedType& of(const ScriptValue& value);

  [[nodiscard]] const Column& column() const { return plan_->table->columns[0]; }
  [[nodiscard]] const ColumnPlan& plan() const { return plan_->columns[0]; }
  // Appends the cell's bytes, of which a null has none. Returns false if the type cannot hold the value.
  [[nodiscard]] bool pack(const ScriptValue& value, Buffer& out) const;

 private:
  void pack_or_throw(const ScriptValue& value, Buffer& out) const;

  std::shared_ptr<const Plan> plan_;
};

// Returns a value that the column's PackedType packs without a change.
ScriptValue script_value_of(const ColumnPlan& column, const Cell& cell);

}  // namespace rowcast
