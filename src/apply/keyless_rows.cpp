#include "keyless_rows.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/destinations/sql/target_types.h"
#include "rowcast/input/mixed_hash.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {
namespace {

// A row's hash is the sum of these, so the order of columns does not count, and a NULL is as no column.
std::uint64_t hash_of_value(const Column& target, std::string_view text) {
  return mixed(mixed(0, target.name), sql::comparable_text(target, text));
}

}  // namespace

void KeylessRows::for_each_column(const Plan& plan,
                                  const std::function<void(std::size_t, std::size_t, const Column&)>& visit) {
  const auto target = copy_.find(plan.table->name);
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const auto [form, column, mask] = sql::copied_column(config_, copy_.session().dialect(), plan.table->name,
                                                         plan.table->columns[i], target->shape);
    if (form == sql::CopiedColumn::Form::kAsItIs && !column->generated)
      visit(i, column - target->shape.columns.data(), *column);
  }
}

KeylessRows::Columns KeylessRows::sent_columns(const Plan& plan) {
  Columns columns(width(plan), '0');
  for_each_column(plan, [&](std::size_t, std::size_t place, const Column&) { columns[place] = '1'; });
  return columns;
}

std::uint64_t KeylessRows::hash_of(const Plan& plan, Image image, Image fallback, const Columns& columns) {
  std::uint64_t sum = 0;
  for_each_column(plan, [&](std::size_t index, std::size_t place, const Column& target) {
    const Cell* const cell = cell_in(image, fallback, index);
    if (cell == nullptr || place >= columns.size() || columns[place] != '1') return;
    const sql::Value value = copy_.session().dialect().stored(plan.columns[index], *cell, target, scratch_);
    if (value.kind != sql::Value::Kind::kNull) sum += hash_of_value(target, value.text);
  });
  return 2 * sum;
}

sql::Rows KeylessRows::select(const Plan& plan, std::string_view list, const std::string& rest) {
  const std::string rows = dialect().current_rows(*target_of(plan));
  copy_.send();
  return copy_.session().idle().query(fmt::format("SELECT {} FROM {} AND {}", list, rows, rest));
}

KeylessRows::Hashes KeylessRows::read_hashes(const Plan& plan, const Columns& columns,
                                             std::string_view order_column, const std::string& rest) {
  const auto target = target_of(plan);
  std::vector<const Column*> read;
  std::string list(dialect().kind().cancel_mark);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] != '1') continue;
    read.push_back(&target->shape.columns[i]);
    list += fmt::format(", {} AS rowcast_{}", dialect().readable(*read.back()), i);
  }
  if (!order_column.empty()) list += fmt::format(", {}", order_column);
  const sql::Rows rows = select(plan, list, rest);
  Hashes hashes;
  for (const auto& texts : rows) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < read.size(); ++i) {
      const std::optional<std::string>& text = texts[i + 1];
      if (text) sum += hash_of_value(*read[i], is_binary_type(read[i]->type) ? decode_hex(*text) : *text);
    }
    (texts[0] == "1" ? hashes.cancels : hashes.rows).push_back(2 * sum);
  }
  if (!order_column.empty() && !rows.empty()) hashes.last_in_order = rows.back().back();
  return hashes;
}

KeylessRows::Hashes KeylessRows::list(const Plan& plan, const Columns& columns, std::uint64_t version) {
  return read_hashes(plan, columns, "", dialect().was_there_before(version));
}

std::string KeylessRows::is_equal_to(const Plan& plan, Image image) {
  std::vector<std::string> tests;
  for_each_column(plan, [&](std::size_t index, std::size_t, const Column& target) {
    const Cell* const cell = cell_in(image, {}, index);
    if (cell == nullptr) return;
    const sql::Value value = dialect().stored(plan.columns[index], *cell, target, scratch_);
    const bool may_be_there = value.kind == sql::Value::Kind::kNull || dialect().types().holds(value, target);
    tests.push_back(may_be_there ? dialect().is_same(target, dialect().literal(value, target)) : "1 = 0");
  });
  return sql::all_of(tests);
}

bool KeylessRows::has(const Plan& plan, Image image) {
  return !select(plan, "1", is_equal_to(plan, image) + " LIMIT 1").empty();
}

KeylessRows::Image KeylessRows::narrowed(const Plan& plan, Image image, std::size_t width) {
  cells_.assign(image.begin(), image.end());
  bool has_changed = false;
  for_each_column(plan, [&](std::size_t index, std::size_t place, const Column&) {
    if (place < width || cells_[index].state != Cell::State::kValue) return;
    cells_[index].state = Cell::State::kNull;
    has_changed = true;
  });
  return has_changed ? Image(cells_) : Image();
}

}  // namespace rowcast
