#include "keyless_rows.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/input/mixed_hash.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {
namespace {

// A row's hash is the sum of these, so the order of columns does not count, and a NULL is as no column.
std::uint64_t hash_of_value(const Column& target, std::string_view text) {
  // A decimal of any length is given with an exponent, and read back without.
  if (target.type == ColumnType::kDecimal && !target.length) {
    std::string digits(text.substr(0, text.find_first_of("eE")));
    std::erase_if(digits, [](char c) { return c < '1' || c > '9'; });
    return mixed(mixed(mixed(0, target.name), digits), sql::canonical_text(sql::Value::Kind::kReal, text));
  }
  return mixed(mixed(0, target.name), sql::canonical_text(sql::stored_kind(target, target), text));
}

// Only a change has a version that is a multiple of the step. Those of a repair lie in between.
std::string is_before(std::uint64_t version) {
  return fmt::format("({0} < {1} OR {0} % {2} > 1)", sql::kVersionColumn, 2 * version, 2 * sql::kVersionStep);
}

}  // namespace

void KeylessRows::for_each_column(const Plan& plan,
                                  const std::function<void(std::size_t, std::size_t, const Column&)>& visit) {
  const auto target = copy_.find(plan.table->name);
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const auto [form, column] = sql::copied_column(config_, copy_.session().dialect(), plan.table->name,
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

sql::Rows KeylessRows::select(const Plan& plan, const std::string& list, const std::string& rest) {
  const std::string table = copy_.session().dialect().qualified(copy_.find(plan.table->name)->shape.name);
  copy_.send();
  return copy_.session().idle().query(
      fmt::format("SELECT {} FROM {}{} {}", list, table, is_log() ? " FINAL" : "", rest));
}

void KeylessRows::list(const Plan& plan, const Columns& columns, std::uint64_t version, const Visit& visit) {
  list_some(plan, columns,
            is_log() ? fmt::format("WHERE {} ORDER BY {}", is_before(version), sql::kDeletedColumn) : "",
            visit);
}

void KeylessRows::list_log(const Plan& plan, const Columns& columns, std::uint64_t version,
                           const Visit& visit) {
  constexpr int kPageRows = 200'000;
  for (std::optional<std::string> last = "0"; last;) {
    last = list_some(plan, columns,
                     fmt::format("WHERE {0} > {1} AND {2} ORDER BY {0} LIMIT {3}", sql::kVersionColumn, *last,
                                 is_before(version), kPageRows),
                     visit);
  }
}

std::uint64_t KeylessRows::log_size(const Plan& plan, std::uint64_t version) {
  const sql::Rows rows =
      select(plan, "count()", fmt::format("WHERE {} > 0 AND {}", sql::kVersionColumn, is_before(version)));
  return rows.empty() ? 0 : parse_integer<std::uint64_t>(rows[0][0].value_or("")).value_or(0);
}

bool KeylessRows::has_cancels(const Plan& plan) {
  return !select(plan, "1", fmt::format("WHERE {} LIMIT 1", sql::kDeletedColumn)).empty();
}

std::optional<std::string> KeylessRows::list_some(const Plan& plan, const Columns& columns,
                                                  const std::string& rest, const Visit& visit) {
  const auto target = copy_.find(plan.table->name);
  std::vector<const Column*> read;
  std::string list = is_log() ? sql::kDeletedColumn : "0";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] != '1') continue;
    read.push_back(&target->shape.columns[i]);
    list += fmt::format(", {} AS rowcast_{}", copy_.session().dialect().readable(*read.back()), i);
  }
  if (is_log()) list += fmt::format(", {}", sql::kVersionColumn);
  const sql::Rows rows = select(plan, list, rest);
  for (const auto& texts : rows) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < read.size(); ++i) {
      const std::optional<std::string>& text = texts[i + 1];
      if (text) sum += hash_of_value(*read[i], is_binary_type(read[i]->type) ? decode_hex(*text) : *text);
    }
    visit(2 * sum, texts[0] == "1");
  }
  return is_log() && !rows.empty() ? rows.back().back() : std::nullopt;
}

bool KeylessRows::has(const Plan& plan, Image image, std::uint64_t version) {
  const sql::Dialect& dialect = copy_.session().dialect();
  std::string condition = "WHERE " + (is_log() ? is_before(version) : "1 = 1");
  for_each_column(plan, [&](std::size_t index, std::size_t, const Column& target) {
    if (const Cell* const cell = cell_in(image, {}, index))
      condition +=
          " AND " +
          dialect.is_same(
              target, dialect.literal(dialect.stored(plan.columns[index], *cell, target, scratch_), target));
  });
  const sql::Rows marks =
      is_log() ? select(plan, sql::kDeletedColumn, condition) : select(plan, "0", condition + " LIMIT 1");
  return 2 * std::ranges::count_if(marks, [](const auto& row) { return row[0] == "0"; }) > std::ssize(marks);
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
