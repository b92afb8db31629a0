#include "printed_default.h"
#include "rowcast/row/packed_rows.h"

namespace rowcast {

PackedValue::PackedValue(Column column, std::string_view text) {
  if (column.charset != nullptr && !column.charset->is_binary()) column.charset = &Charset::utf8mb4();
  auto table = std::make_shared<Table>();
  table->columns.push_back(std::move(column));
  plan_ = plan_for_packing(std::move(table), true);
  pack_value(plan(), text, bytes_);
}

PackedValue PackedValue::of_default(const Column& column) { return {column, printed_default(column)}; }

}  // namespace rowcast
