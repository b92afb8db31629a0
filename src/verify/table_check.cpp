#include "table_check.h"

#include <fmt/format.h>

#include <thread>
#include <unordered_map>

#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/destinations/sql/target_types.h"
#include "rowcast/input/mixed_hash.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/row_cursor.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

// Makes the source's literal for a key that only the copy has shown.
std::string source_literal(const sql::Value& value, const Column& source) {
  if (value.kind == sql::Value::Kind::kAddress && is_binary_string(source.type))
    return hex_literal(sql::address_bytes(value.text));
  if (value.kind == sql::Value::Kind::kBytes) return hex_literal(value.text);
  if (const auto digits = sql::key_bytes_in(value.text)) return fmt::format("X'{}'", *digits);
  const bool is_number = value.kind <= sql::Value::Kind::kReal &&
                         value.text.find_first_not_of("0123456789.-+eE") == std::string_view::npos;
  return is_number ? std::string(value.text)
                   : "_utf8mb4 " + hex_literal(value.text.substr(
                                       0, value.text.size() - (value.text.ends_with("+00") ? 3 : 0)));
}

}  // namespace

std::uint64_t TableCheck::hash_of(const Texts& texts) {
  std::uint64_t hash = 1;
  for (const auto& text : texts) hash = text ? mixed(hash, *text) : mixed(hash + 1, "");
  return hash;
}

TableCheck::TableCheck(TableReader& reader, sql::Copy& copy, const VerifyConfig& config, ReadableTable table)
    : reader_(reader),
      copy_(copy),
      dialect_(copy.session().dialect()),
      config_(config),
      table_(std::move(table)),
      target_(copy.find(name())),
      pace_(config.rows_per_second) {
  const std::vector<Column>& columns = table_.plan->table->columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const sql::CopiedColumn copied =
        sql::copied_column(config.copy, dialect_, name(), columns[i], target_->shape);
    const bool is_hashed = copied.form == sql::CopiedColumn::Form::kHashed;
    const bool is_text = is_hashed || (copied.mask != nullptr && copied.mask->gives_text());
    if (copied.form == sql::CopiedColumn::Form::kMissing) missing_columns_.push_back(columns[i].name);
    if (copied.target != nullptr)
      compared_.push_back({i, copied.target,
                           is_text ? sql::Value::Kind::kText : sql::stored_kind(columns[i], *copied.target),
                           is_hashed, copied});
  }
  for (const std::size_t column : table_.key) {
    if (const auto compared = std::ranges::find(compared_, column, &ComparedColumn::column);
        compared != compared_.end())
      key_.push_back(&*compared);
  }
  if (key_.size() != table_.key.size() || target_->shape.row_key().empty()) key_.clear();
}

bool TableCheck::has_steady_suspects() const {
  return std::ranges::any_of(suspects_, [](const auto& entry) { return entry.second.is_steady; });
}

bool TableCheck::has_many_suspects() const {
  constexpr std::size_t kMostSuspects = 20000;
  return suspects_.size() >= kMostSuspects && !is_repaired_last();
}

bool TableCheck::has_hashed_key() const { return std::ranges::any_of(key_, &ComparedColumn::is_hashed); }

void TableCheck::for_each_row(const SnapshotChunk& chunk,
                              const std::function<void(const RowMap&)>& visit) const {
  const auto filter = config_.filter.compile(*table_.plan);
  RowSlot slot;
  for (RowCursor cursor(*table_.plan, chunk.rows.event(*table_.plan)); cursor.next(slot);) {
    if (!filter || filter->includes(slot.row)) visit(slot.row);
  }
}

SnapshotChunk TableCheck::next_chunk(const KeyLiterals& after) {
  constexpr std::size_t kMostRows = 4000;
  std::this_thread::sleep_until(pace_.next_read());
  const auto asked = RateLimiter::Clock::now();
  SnapshotChunk chunk = reader_.read_range(table_, {after}, std::min(pace_.chunk_rows(), kMostRows));
  pace_.note_read(asked, chunk.rows.count());
  return chunk;
}

sql::Value TableCheck::source_value(const ComparedColumn& compared, const RowMap& row) {
  const ColumnPlan& column = row.plan->columns[compared.column];
  const Cell& cell = row.after[compared.column];
  return sql::copied_value(config_.copy, dialect_, compared.copied, column, cell, scratch_);
}

TableCheck::Row TableCheck::source_row(const RowMap& row) {
  Row made;
  for (const ComparedColumn& compared : compared_) {
    const sql::Value value = source_value(compared, row);
    made.texts.push_back(value.kind == sql::Value::Kind::kNull
                             ? std::nullopt
                             : std::optional(sql::canonical_text(compared.kind, value.text)));
  }
  for (const ComparedColumn* compared : key_) {
    made.key_texts.push_back(made.texts[compared - compared_.data()]);
    const sql::Value value = source_value(*compared, row);
    const bool fits = dialect_.types().holds(value, *compared->target);
    made.key.needs_wider_type |= !fits;
    made.key.in_copy.push_back(
        dialect_.literal(value, fits ? *compared->target : Column{.type = ColumnType::kLongText}));
  }
  read_key(*row.plan, table_.key, row.after, {}, made.key.in_source);
  return made;
}

TableCheck::Rows TableCheck::source_rows(const SnapshotChunk& chunk) {
  Rows rows;
  for_each_row(chunk, [&](const RowMap& row) {
    Row made = source_row(row);
    rows[Texts(made.key_texts)] = std::move(made);
  });
  return rows;
}

std::string TableCheck::select_text(const std::string& rest, Selected selected) const {
  std::vector<std::string> expressions;
  for (const ComparedColumn& compared : compared_)
    expressions.push_back(selected == Selected::kKeys && std::ranges::count(key_, &compared) == 0
                              ? "NULL"
                              : dialect_.readable(*compared.target));
  if (key_.empty()) expressions.emplace_back(dialect_.kind().cancel_mark);
  for (std::string& expression : expressions)
    expression += fmt::format(" AS rowcast_{}", &expression - expressions.data());
  return fmt::format("SELECT {} FROM {} {}", fmt::join(expressions, ", "), dialect_.current_rows(*target_),
                     rest);
}

void TableCheck::decode_bytes(const ComparedColumn& compared, std::optional<std::string>& text) {
  if (text && compared.kind == sql::Value::Kind::kBytes && is_binary_type(compared.target->type))
    text = decode_hex(*text);
}

std::vector<TableCheck::Row> TableCheck::select(const std::string& rest, Selected selected) {
  std::vector<Row> rows;
  for (Texts& texts : copy_.session().idle().query(select_text(rest, selected)))
    rows.push_back(copied_row(std::move(texts), selected));
  return rows;
}

TableCheck::Row TableCheck::copied_row(Texts texts, Selected selected) const {
  Row row;
  row.cancels = key_.empty() && texts.back() == "1";
  texts.resize(compared_.size());
  for (std::size_t i = 0; i < compared_.size(); ++i) decode_bytes(compared_[i], texts[i]);
  for (const ComparedColumn* compared : key_) {
    const std::string text = texts[compared - compared_.data()].value_or("");
    row.key_texts.emplace_back(sql::canonical_text(compared->kind, text));
    row.key.in_copy.push_back(dialect_.literal({compared->kind, text}, *compared->target));
    if (!has_hashed_key())
      row.key.in_source.push_back(
          source_literal({compared->kind, text}, table_.plan->table->columns[compared->column]));
  }
  std::vector<std::string> tests;
  for (std::size_t i = 0; i < compared_.size(); ++i) {
    const Column& target = *compared_[i].target;
    std::optional<std::string>& text = texts[i];
    if (selected == Selected::kWithConditions) {
      const sql::Value value = text ? sql::Value{compared_[i].kind, *text} : sql::Value();
      tests.push_back(dialect_.is_same(target, dialect_.literal(value, target)));
    }
    if (text) text = sql::canonical_text(compared_[i].kind, *text);
  }
  if (!tests.empty()) row.condition = sql::all_of(tests);
  row.texts = std::move(texts);
  return row;
}

sql::KeyValues TableCheck::values_of(const Key& key) const {
  sql::KeyValues values{.literals = key.in_copy};
  for (const ComparedColumn* compared : key_)
    values.columns.push_back(dialect_.quote(compared->target->name));
  return values;
}

// The copy may order its keys in another way, so they are named one by one.
TableCheck::Rows TableCheck::copied_rows(std::vector<const Key*> keys) {
  std::erase_if(keys, [](const Key* key) { return key->needs_wider_type; });
  const bool as_list =
      key_.size() == 1 && (dialect_.kind().takes_reals_in_lists || key_[0]->kind != sql::Value::Kind::kReal);
  const std::size_t most = as_list ? 2000 : 200;
  Rows rows;
  for (std::size_t start = 0; start < keys.size(); start += most) {
    std::vector<std::string> items;
    for (const Key* key : std::span(keys).subspan(start, std::min(most, keys.size() - start)))
      items.push_back(as_list ? key->in_copy[0] : values_of(*key).condition());
    const std::string test =
        as_list ? fmt::format("AND {} IN ({})", dialect_.exact(*key_[0]->target), fmt::join(items, ","))
                : fmt::format("AND ({})", fmt::join(items, " OR "));
    for (Row& row : select(test, Selected::kAllColumns)) rows[Texts(row.key_texts)] = std::move(row);
  }
  return rows;
}

void TableCheck::compare(const Texts& key_texts, const Key& key, const Rows& source, const Rows& copied) {
  const auto ours = source.find(key_texts);
  const auto theirs = copied.find(key_texts);
  const bool in_source = ours != source.end();
  const bool in_copy = theirs != copied.end();
  if (in_source == in_copy && (!in_source || ours->second.texts == theirs->second.texts)) {
    suspects_.erase(key_texts);
    return;
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; in_source && in_copy && i < compared_.size(); ++i) {
    if (ours->second.texts[i] != theirs->second.texts[i]) names.push_back(compared_[i].target->name);
  }
  suspect(key_texts, {key,
                      !in_copy     ? "is missing from the copy"
                      : !in_source ? "is only in the copy"
                                   : fmt::format("differs in {}", fmt::join(names, ", ")),
                      in_source ? hash_of(ours->second.texts) : 0});
}

void TableCheck::suspect(const Texts& key_texts, Suspect found) {
  found.key.shown.clear();
  for (std::size_t i = 0; i < key_texts.size(); ++i) {
    const std::string text = key_texts[i].value_or("NULL");
    found.key.shown += fmt::format("{}{}={}", i > 0 ? ", " : "", key_[i]->target->name,
                                   key_[i]->kind == sql::Value::Kind::kBytes ? hex_literal(text) : text);
  }
  suspects_[key_texts] = std::move(found);
}

bool TableCheck::scan(const std::function<void(std::uint64_t)>& on_rows) {
  if (key_.empty()) {
    on_rows(compare_as_bags());
    return true;
  }
  while (!doubtful_range_ || find_extra_keys()) {
    if (source_is_read_) return true;
    if (has_many_suspects()) return false;
    const SnapshotChunk chunk =
        read_ahead_ ? *std::exchange(read_ahead_, std::nullopt) : next_chunk(source_after_);
    const KeyLiterals after = std::exchange(source_after_, last_key_of(table_, chunk));
    source_is_read_ = chunk.is_last;
    if (has_ranges()) {
      scan_range(chunk, after);
    } else {
      compare_keys_of(chunk);
      if (chunk.is_last) doubtful_range_ = "";
    }
    on_rows(chunk.rows.count());
  }
  return false;
}

void TableCheck::compare_keys_of(const SnapshotChunk& chunk) {
  Rows rows;
  std::vector<std::uint64_t> hashes;
  for_each_row(chunk, [&](const RowMap& row) {
    Row made = source_row(row);
    hashes.push_back(hash_of(made.key_texts));
    rows[Texts(made.key_texts)] = std::move(made);
  });
  merged_rows_ += hashes.size() - source_keys_.insert(hashes);
  std::vector<const Key*> keys;
  for (const auto& entry : rows) keys.push_back(&entry.second.key);
  const Rows copied = copied_rows(keys);
  for (const auto& [key_texts, row] : rows) compare(key_texts, row.key, rows, copied);
}

std::vector<std::string> TableCheck::key_expressions() const {
  std::vector<std::string> names;
  for (const ComparedColumn* compared : key_) names.push_back(dialect_.exact(*compared->target));
  return names;
}

bool TableCheck::find_extra_keys() {
  constexpr std::size_t kPage = 10000;
  const std::vector<std::string> names = key_expressions();
  // MySQL orders labels by their numbers, and compares them as text.
  const bool has_labels = std::ranges::any_of(
      key_, [](const ComparedColumn* compared) { return !compared->target->labels.empty(); });
  while (!has_many_suspects()) {
    const std::vector<Row> page =
        select(has_labels ? ""
                          : fmt::format("{} AND ({}) ORDER BY {} LIMIT {}", *doubtful_range_,
                                        after_condition(names, copy_after_), fmt::join(names, ", "), kPage),
               Selected::kKeys);
    std::vector<std::uint64_t> hashes;
    for (const Row& row : page) hashes.push_back(hash_of(row.key_texts));
    const std::unordered_set<std::uint64_t> known = source_keys_.among(hashes);
    for (const Row& row : page) {
      if (!known.contains(hash_of(row.key_texts))) suspect(row.key_texts, {row.key, "is only in the copy"});
    }
    if (page.size() < kPage || has_labels) {
      source_keys_.clear();
      copy_after_.clear();
      doubtful_range_.reset();
      return true;
    }
    copy_after_ = page.back().key.in_copy;
  }
  return false;
}

// A first reading finds the buckets of hashes that differ, so that only those need memory in a second one.
std::uint64_t TableCheck::compare_as_bags() {
  constexpr std::size_t kBuckets = std::size_t{1} << 16;
  std::uint64_t rows = 0;
  std::uint64_t version = 0;
  const auto read_both = [&](const std::function<void(std::uint64_t, std::int64_t)>& count) {
    rows = version = 0;
    for_all_rows([&](const RowMap& row) {
      const std::uint64_t hash = hash_of(source_row(row).texts);
      count(hash, 1);
      ++rows;
      version += hash;
    });
    copy_.session().idle().stream(select_text("", Selected::kAllColumns), [&](Texts& texts) {
      const Row row = copied_row(std::move(texts), Selected::kAllColumns);
      count(hash_of(row.texts), row.cancels ? 1 : -1);
    });
  };
  std::vector<std::uint64_t> sums(kBuckets);
  read_both([&](std::uint64_t hash, std::int64_t sign) { sums[hash % kBuckets] += hash * sign; });
  const bool differs = std::ranges::any_of(sums, [](std::uint64_t sum) { return sum != 0; });
  std::unordered_map<std::uint64_t, std::int64_t> surplus;
  if (differs) {
    read_both([&](std::uint64_t hash, std::int64_t sign) {
      if (sums[hash % kBuckets] != 0) surplus[hash] += sign;
    });
  }
  std::int64_t missing = 0;
  std::int64_t extra = 0;
  for (const auto& entry : surplus) (entry.second > 0 ? missing : extra) += std::abs(entry.second);
  if (missing + extra == 0) suspects_.clear();
  if (missing + extra > 0)
    suspect({}, {{},
                 fmt::format("has no key; {} rows are missing from the copy, and {} are only there", missing,
                             extra),
                 version});
  return rows;
}

void TableCheck::for_all_rows(const std::function<void(const RowMap&)>& visit) {
  for (KeyLiterals after;;) {
    SnapshotChunk chunk = next_chunk(after);
    try {
      for_each_row(chunk, visit);
    } catch (const Error&) {
      // Without a key, the next read would go on with this SELECT.
      while (table_.key.empty() && !chunk.is_last) chunk = next_chunk(after);
      throw;
    }
    if (chunk.is_last) return;
    after = last_key_of(table_, chunk);
  }
}

void TableCheck::in_groups(
    Among among, const std::function<void(const std::map<Texts, Key>&, const SnapshotChunk&)>& visit) {
  constexpr std::size_t kGroupKeys = 200;
  std::vector<std::map<Texts, Key>> groups;
  for (const auto& [key_texts, each] : suspects_) {
    if (!each.is_among(among)) continue;
    if (groups.empty() || groups.back().size() == kGroupKeys) groups.emplace_back();
    groups.back()[key_texts] = each.key;
  }
  for (const auto& group : groups) {
    std::vector<KeyLiterals> keys;
    for (const auto& entry : group) {
      if (!entry.second.in_source.empty()) keys.push_back(entry.second.in_source);
    }
    visit(group, keys.empty() ? SnapshotChunk() : reader_.read_keys(table_, keys));
  }
}

// A hash does not lead back to the source's row, so the whole table is searched for it.
void TableCheck::find_hashed_keys() {
  if (std::ranges::none_of(suspects_, [](const auto& entry) { return entry.second.key.in_source.empty(); }))
    return;
  for_all_rows([&](const RowMap& row) {
    Row made = source_row(row);
    if (const auto found = suspects_.find(made.key_texts); found != suspects_.end())
      found->second.key.in_source = std::move(made.key.in_source);
  });
}

// A repair may have given columns wider types.
void TableCheck::follow_widening() {
  const auto target = copy_.find(name());
  if (!target || target->shape == target_->shape) return;
  for (ComparedColumn& compared : compared_)
    compared.copied.target = compared.target =
        &target->shape.columns[target->shape.find_column(compared.target->name).value_or(0)];
  target_ = target;
  for (auto& entry : suspects_) entry.second.key.needs_wider_type = false;
}

void TableCheck::recheck() {
  follow_widening();
  if (key_.empty() && !suspects_.empty()) compare_as_bags();
  if (key_.empty()) return;
  find_hashed_keys();
  in_groups(Among::kAllSuspects, [&](const std::map<Texts, Key>& group, const SnapshotChunk& chunk) {
    const Rows source = source_rows(chunk);
    std::vector<const Key*> keys;
    for (const auto& entry : group) keys.push_back(&entry.second);
    const Rows copied = copied_rows(keys);
    for (const auto& [key_texts, key] : group) compare(key_texts, key, source, copied);
  });
}

bool TableCheck::mark_steady(const std::map<Texts, Suspect>& earlier) {
  bool all = true;
  for (auto& [key_texts, each] : suspects_)
    all &= each.is_steady = earlier.at(key_texts).source_version == each.source_version;
  return all;
}

}  // namespace rowcast
