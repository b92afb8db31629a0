#include <fmt/format.h>

#include <future>

#include "rowcast/destinations/sql/canonical_text.h"
#include "table_check.h"

// The quick way through a table, which needs no memory of its keys. Only a range that differs goes key by
// key.
namespace rowcast {

bool TableCheck::has_ranges() const {
  if (key_.size() != 1 || key_[0]->is_hashed) return false;
  const Column& source = table_.plan->table->columns[key_[0]->column];
  const Column& target = *key_[0]->target;
  return is_integer(source.type) && !source.zerofill && is_exact_number(target.type) &&
         target_->shape.row_key() == std::vector<std::size_t>(1, &target - target_->shape.columns.data());
}

void TableCheck::scan_range(const SnapshotChunk& chunk, const KeyLiterals& after) {
  const std::string key = dialect_.exact(*key_[0]->target);
  std::string range;
  if (!after.empty()) range += fmt::format(" AND {} > {}", key, after[0]);
  if (!chunk.is_last) range += fmt::format(" AND {} <= {}", key, source_after_.at(0));
  const std::string query = select_text(
      fmt::format("{} ORDER BY {} LIMIT {}", range, key, chunk.rows.count() + 1), Selected::kAllColumns);
  sql::Dialect& copy = copy_.session().idle();
  std::future<sql::Rows> copied = std::async(std::launch::async, [&] { return copy.query(query); });
  if (!chunk.is_last) read_ahead_ = next_chunk(source_after_);
  if (has_same_rows(chunk, copied.get())) return;
  compare_keys_of(chunk);
  doubtful_range_ = range;
}

bool TableCheck::has_same_rows(const SnapshotChunk& chunk, sql::Rows copied) {
  std::size_t count = 0;
  bool is_same = true;
  for_each_row(chunk, [&](const RowMap& row) {
    is_same &= count < copied.size();
    for (std::size_t i = 0; is_same && i < compared_.size(); ++i) {
      std::optional<std::string>& text = copied[count][i];
      decode_bytes(compared_[i], text);
      const sql::Value value = source_value(compared_[i], row);
      is_same = value.kind == sql::Value::Kind::kNull
                    ? !text
                    : text && sql::is_same_value(compared_[i].kind, value.text, *text);
    }
    ++count;
  });
  return is_same && count == copied.size();
}

}  // namespace rowcast
