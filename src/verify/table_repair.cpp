#include "table_repair.h"

#include <fmt/format.h>

#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {

// A repair's versions lie above those of the copy's rows, and below that of the stream's next change.
TableRepair::TableRepair(TableCheck& check)
    : check_(check),
      copy_(check.copy_),
      dialect_(check.dialect_),
      target_(*check.target_),
      writer_(copy_.open(check.table_.plan)),
      moment_{copy_.session().idle().highest_version(target_) + 1, sql::clock_microseconds()} {
  if (check.key_.empty()) count_rows();
}

void TableRepair::count_rows() {
  // Each row that is looked for by its values costs a scan of the table.
  constexpr std::size_t kMostSearches = 500;
  check_.for_all_rows(
      [&](const RowMap& row) { ++missing_[TableCheck::hash_of(check_.source_row(row).texts)]; });
  const std::unordered_map<std::uint64_t, std::int64_t> in_source = missing_;
  std::unordered_set<std::uint64_t> stale;
  std::size_t searches = 0;
  for (TableCheck::Row& row : check_.select("", TableCheck::Selected::kWithConditions)) {
    const std::uint64_t hash = TableCheck::hash_of(row.texts);
    if (const auto found = missing_.find(hash); found != missing_.end()) {
      found->second += row.cancels ? 1 : -1;
      searches += found->second < 0 ? 1 : 0;
    } else if (stale.insert(hash).second) {
      stale_conditions_.push_back(std::move(row.condition));
      ++searches;
    }
  }
  // Where a transaction hides it from readers, it is quicker to replace all rows. A table that keeps old rows
  // would gain a version of each.
  if (searches > kMostSearches && !dialect_.kind().transactions.begin.empty() &&
      target_.keep == sql::Keep::kCurrent) {
    stale_conditions_ = {"1 = 1"};
    missing_ = in_source;
  }
}

void TableRepair::delete_where_any(const std::vector<std::string>& conditions) {
  constexpr std::size_t kMostConditions = 200;
  constexpr std::size_t kMostBytes = std::size_t{60} << 10;
  std::string any;
  for (std::size_t i = 1; i <= conditions.size(); ++i) {
    any += fmt::format("{}({})", any.empty() ? "" : " OR ", conditions[i - 1]);
    if (i == conditions.size() || i % kMostConditions == 0 || any.size() > kMostBytes)
      copy_.set_changes().delete_rows(target_, std::exchange(any, {}), moment_);
  }
  copy_.send();
}

void TableRepair::remove_stale_rows() {
  if (check_.key_.empty()) return delete_where_any(stale_conditions_);
  check_.in_groups(TableCheck::Among::kStaleRows,
                   [&](const std::map<Texts, Key>& group, const SnapshotChunk& chunk) {
                     const TableCheck::Rows source = check_.source_rows(chunk);
                     std::vector<std::string> conditions;
                     for (const auto& [key_texts, key] : group) {
                       if (!source.contains(key_texts))
                         conditions.push_back(check_.values_of(key).condition());
                     }
                     delete_where_any(conditions);
                   });
}

std::vector<const Column*> TableRepair::own_columns() const {
  std::vector<const Column*> columns;
  for (const Column& column : target_.shape.columns) {
    if (!column.generated &&
        std::ranges::count(check_.compared_, &column, &TableCheck::ComparedColumn::target) == 0)
      columns.push_back(&column);
  }
  return columns;
}

void TableRepair::set_rows_aside() {
  if (check_.key_.empty() || target_.keep != sql::Keep::kCurrent) return;
  const std::vector<const Column*> own = own_columns();
  std::vector<std::string> readable;
  for (const Column* column : own) readable.push_back(dialect_.readable(*column));
  std::vector<std::string> conditions;
  for (const auto& entry : check_.suspects_) {
    if (!entry.second.is_among(TableCheck::Among::kWantedRows)) continue;
    const std::string& condition = conditions.emplace_back(check_.values_of(entry.second.key).condition());
    if (own.empty()) continue;
    for (const auto& row :
         copy_.session().idle().query(fmt::format("SELECT {} FROM {} AND {}", fmt::join(readable, ", "),
                                                  dialect_.current_rows(target_), condition))) {
      for (std::size_t i = 0; i < own.size(); ++i) {
        const std::string text =
            is_binary_type(own[i]->type) ? decode_hex(row[i].value_or("")) : row[i].value_or("");
        const sql::Value value{row[i] ? sql::stored_kind(*own[i], *own[i]) : sql::Value::Kind::kNull, text};
        own_values_[condition].push_back({dialect_.quote(own[i]->name), dialect_.literal(value, *own[i])});
      }
    }
  }
  delete_where_any(conditions);
}

void TableRepair::write_rows() {
  check_.key_.empty() ? write_keyless_rows() : write_keyed_rows();
  for (const auto& [condition, assignments] : own_values_)
    copy_.set_changes().update_rows(target_, assignments, condition, moment_);
  copy_.send();
}

// An upsert that meets another row's unique value may overwrite that row, where a plain statement is refused.
void TableRepair::write_keyed_rows() {
  using enum sql::TableWriter::Mode;
  check_.in_groups(TableCheck::Among::kWantedRows, [&](const std::map<Texts, Key>& group,
                                                       const SnapshotChunk& chunk) {
    std::vector<const Key*> keys;
    for (const auto& entry : group) keys.push_back(&entry.second);
    const TableCheck::Rows copied = target_.has_constraints ? check_.copied_rows(keys) : TableCheck::Rows();
    check_.for_each_row(chunk, [&](const RowMap& row) {
      const Texts key_texts = check_.source_row(row).key_texts;
      if (!group.contains(key_texts)) return;
      write(row, !target_.has_constraints     ? kMirror
                 : copied.contains(key_texts) ? kPlainUpdate
                                              : kPlainInsert);
    });
  });
}

void TableRepair::write_keyless_rows() {
  if (std::ranges::all_of(missing_, [](const auto& entry) { return entry.second == 0; })) return;
  check_.for_all_rows([&](const RowMap& row) {
    const auto found = missing_.find(TableCheck::hash_of(check_.source_row(row).texts));
    if (found == missing_.end()) return;
    RowMap removal = row;
    removal.kind = RowKind::kDelete;
    removal.before = std::exchange(removal.after, {});
    for (; found->second > 0; --found->second) write(row, sql::TableWriter::Mode::kMirror);
    for (; found->second < 0; ++found->second) write(removal, sql::TableWriter::Mode::kMirror);
  });
}

void TableRepair::write(const RowMap& row, sql::TableWriter::Mode mode) {
  // Without a key, a later change of the same version would replace the row.
  if (target_.shape.row_key().empty() && target_.keep == sql::Keep::kCurrent &&
      ++moment_.version % sql::kVersionStep == 0)
    ++moment_.version;
  writer_->write(row, moment_, mode);
}

}  // namespace rowcast
