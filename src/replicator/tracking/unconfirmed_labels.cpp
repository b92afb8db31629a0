#include <algorithm>
#include <set>

#include "rowcast/mysql/labels.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/row_cursor.h"
#include "schema_tracker.h"

// The server shows '?' for the characters of a label that lie beyond the BMP, so such a label is known only
// once a row has held it.
namespace rowcast {
namespace {

struct LabelPlace {
  std::size_t column;
  std::size_t label;

  auto operator<=>(const LabelPlace&) const = default;
};

void add_unconfirmed(const Table& table, std::span<const Cell> image, std::set<LabelPlace>& found) {
  for (std::size_t i = 0; i < image.size(); ++i) {
    const Column& column = table.columns[i];
    if (column.unconfirmed_labels.empty() || image[i].state != Cell::State::kValue) continue;
    const std::uint64_t value = read_unsigned(image[i].data, image[i].size);
    for (const std::size_t label : column.unconfirmed_labels) {
      if (column.type == ColumnType::kEnum ? value == label + 1 : (value >> label & 1U) != 0)
        found.insert({i, label});
    }
  }
}

std::set<LabelPlace> unconfirmed_in(const Plan& plan, const Event& event) {
  Buffer inflated;
  RowCursor cursor(plan, read_rows_event(event.header.type, event.body, inflated));
  std::set<LabelPlace> found;
  try {
    for (RowSlot slot; cursor.next(slot);) {
      add_unconfirmed(*plan.table, slot.row.before, found);
      add_unconfirmed(*plan.table, slot.row.after, found);
    }
  } catch (const Error&) {
    // Whoever delivers these rows meets the same failure, and says where.
  }
  return found;
}

}  // namespace

std::shared_ptr<const Table> SchemaTracker::with_logged_labels(Table table) {
  for (Column& column : table.columns) column.unconfirmed_labels.clear();
  return remember(std::move(table));
}

void SchemaTracker::confirm_labels(const Plan& plan, const Event& rows, const Place& place) {
  const std::set<LabelPlace> wanted = unconfirmed_in(plan, rows);
  if (wanted.empty()) return;
  Table table = *plan.table;
  const auto given = given_table(table.name, place);
  // After later DDL, the same number may mean another label.
  const auto live = live_ ? live_->find_table(place, table.name) : LiveSchema::Lookup{};
  const bool may_ask = live.table && live.obstacle.empty();
  for (const auto& [index, label] : wanted) {
    Column& column = table.columns[index];
    const auto take_from = [&, label = label](const Table& other) {
      const auto found = other.find_column(column.name);
      return found && confirm_label(column, label, other.columns[*found]);
    };
    if (may_ask &&
        (take_from(*live.table) || find_label(healing_.source->schema_sql(), table.name, column, label)))
      continue;
    if (given && take_from(*given)) continue;
    throw Undeliverable(
        "A row of {} at {} has label {} of column {}, which the server shows with a '?' that may stand for a "
        "character such as an emoji, and no row on the server tells. Give the table's CREATE TABLE with the "
        "true labels in --schema_file. With binlog_row_metadata=FULL the server logs them.",
        table.name.quoted(), place.coordinates().text(), label + 1, quote_identifier(column.name));
  }
  remember(std::move(table));
}

}  // namespace rowcast
