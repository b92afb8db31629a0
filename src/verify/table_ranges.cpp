#include <fmt/format.h>

#include <future>

#include "rowcast/destinations/sql/canonical_text.h"
#include "table_check.h"

// The quick way through a table, which needs no memory of its keys. Only a range that differs goes key by
// key.
namespace rowcast {

bool TableCheck::has_ranges() const {
  std::vector<std::size_t> in_copy;
  for (const ComparedColumn* part : key_) {
    const Column& source = table_.plan->table->columns[part->column];
    if (part->is_hashed || !is_integer(source.type) || source.zerofill ||
        !is_exact_number(part->target->type))
      return false;
    in_copy.push_back(part->target - target_->shape.columns.data());
  }
  return target_->shape.row_key() == in_copy;
}

void TableCheck::scan_range(const SnapshotChunk& chunk, const KeyLiterals& after) {
  const std::vector<std::string> key = key_expressions();
  const KeyRange keys{after, chunk.is_last ? KeyLiterals() : source_after_};
  std::string range = "AND " + range_condition(key, keys);
  // A planner may not see these bounds among the alternatives of a longer key.
  if (key.size() > 1 && !keys.after.empty()) range += fmt::format(" AND {} >= {}", key[0], keys.after[0]);
  if (key.size() > 1 && !keys.until.empty()) range += fmt::format(" AND {} <= {}", key[0], keys.until[0]);
  const std::string query =
      select_text(fmt::format("{} ORDER BY {} LIMIT {}", range, fmt::join(key, ", "), chunk.rows.count() + 1),
                  Selected::kAllColumns);
  std::future<SnapshotChunk> next;
  if (!chunk.is_last) next = std::async(std::launch::async, [this] { return next_chunk(source_after_); });
  const bool is_same = has_same_rows(chunk, copy_.session().idle().query(query));
  if (next.valid()) read_ahead_ = next.get();
  if (is_same) return;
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
