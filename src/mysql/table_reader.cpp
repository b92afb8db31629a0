#include "rowcast/mysql/table_reader.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/base/uuid.h"
#include "rowcast/mysql/labels.h"
#include "rowcast/row/row_cursor.h"

namespace rowcast {
namespace {

constexpr std::size_t kFirstChunkRows = 64;

// The server's plain text for these would be rounded, or would not tell a value from its number.
std::string exact_expression(const Column& column) {
  std::string name = quote_identifier(column.name);
  switch (column.type) {
    case ColumnType::kFloat:
    case ColumnType::kDouble:
      return name + " * 1e0";
    case ColumnType::kBit:
    case ColumnType::kEnum:
    case ColumnType::kSet:
      return fmt::format("CAST({} AS UNSIGNED)", name);
    default:
      return name;
  }
}

bool reads_alike(const Column& a, const Column& b) {
  const bool same_charset = a.charset == b.charset || (a.charset != nullptr && b.charset != nullptr &&
                                                       a.charset->same_encoding(*b.charset));
  const bool has_digits =
      a.type == ColumnType::kDecimal || a.type == ColumnType::kBit || a.type == ColumnType::kBinary;
  return a.name == b.name && a.type == b.type && same_charset && a.is_unsigned == b.is_unsigned &&
         a.labels == b.labels && a.scale.value_or(0) == b.scale.value_or(0) &&
         (!has_digits || a.length == b.length);
}

std::vector<std::string> key_names(const ReadableTable& table) {
  std::vector<std::string> names;
  names.reserve(table.key.size());
  for (const std::size_t column : table.key)
    names.push_back(quote_identifier(table.plan->table->columns[column].name));
  return names;
}

// The line break ends any comment in the condition.
std::string from_clause(const TableName& name, const std::string& where) {
  return fmt::format("FROM {} WHERE ({}\n)", name.quoted(), where.empty() ? "TRUE" : where);
}

// Otherwise each further SELECT would sort the table, or scan it from its start.
bool has_seekable_key(const Table& table) {
  const std::vector<std::size_t> key = table.primary_key();
  if (key.empty() || table.engine != "innodb") return false;
  const Key& primary = table.keys.front();
  return primary.prefixes.empty() && primary.descending.empty() &&
         std::ranges::none_of(key,
                              [&](std::size_t column) { return has_labels(table.columns[column].type); });
}

std::size_t row_bytes_of(const PackedRows& rows) {
  return rows.bytes() / std::max<std::size_t>(rows.count(), 1) + 1;
}

std::uint64_t status_number(const Connection::Row& row) {
  return parse_integer<std::uint64_t>(row.at(1).value_or("")).value_or(0);
}

// MariaDB tells where the session's consistent snapshot lies in the binlog or, without one, the last commit.
constexpr const char* kBinlogSnapshotQuery = "SHOW STATUS LIKE 'Binlog_snapshot_%'";
Coordinates binlog_snapshot_of(const std::vector<Connection::Row>& rows) {
  return {rows.at(0).at(1).value_or(""), status_number(rows.at(1))};
}

// The server joins lists such as UUID:NUMBER#THREAD:NUMBER#THREAD with nothing between them. A tag follows
// its UUID.
std::vector<GtidSet> parse_owned(std::string_view text) {
  std::vector<GtidSet> owned;
  std::string_view uuid;
  std::string tag;
  for (const std::string_view field : split_list(text, ':')) {
    const std::size_t mark = field.find('#');
    if (mark != std::string_view::npos)
      owned.push_back(GtidSet::parse(fmt::format("{}:{}{}", uuid, tag, field.substr(0, mark))));
    if (field.find('-') != std::string_view::npos && field.size() >= kUuidTextSize) {
      uuid = field.substr(field.size() - kUuidTextSize);
      tag.clear();
    } else if (mark == std::string_view::npos) {
      tag = fmt::format("{}:", field);
    }
  }
  return owned;
}

}  // namespace

StreamingConnection& TableReader::link() {
  if (link_) return *link_;
  auto made = std::make_unique<StreamingConnection>(source_->endpoint(), 0);
  made->require_server(source_->identity());
  made->execute(
      "SET SESSION character_set_results = NULL, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', "
      "max_sort_length = 16384, sort_buffer_size = 8388608");
  made->execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  const std::lock_guard lock(mutex_);
  if (interrupted_) made->interrupt();
  link_ = std::move(made);
  return *link_;
}

void TableReader::interrupt() {
  spares_.dismiss();
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  if (link_) link_->interrupt();
}

ReadableTable TableReader::open(const TableName& name, const std::string& where,
                                std::shared_ptr<const Table> tracked) {
  require_access(name, where);
  ReadableTable table = describe(name, where, std::move(tracked));
  if (where.empty()) table.expected_rows = estimate_rows(name);
  start_table();
  return table;
}

void TableReader::require_access(const TableName& name, const std::string& where) {
  link().query(fmt::format("SELECT 1 {} LIMIT 0", from_clause(name, where)));
}

ReadableTable TableReader::describe(const TableName& name, const std::string& where,
                                    std::shared_ptr<const Table> tracked) {
  if (!catalogue_) catalogue_.emplace(source_->sql());
  std::optional<Table> live = catalogue_->table(name);
  if (!live) throw Error("{} is a view, or its definition cannot be read", name.quoted());
  find_held_labels(link(), *live);
  const bool fits = tracked && std::ranges::equal(tracked->columns, live->columns, reads_alike);

  ReadableTable table{.key = live->row_key(), .has_read_views = live->engine == "innodb"};
  table.key_order = key_order_of(*live, table.key);
  const bool can_split = where.empty() && has_seekable_key(*live);
  table.plan = plan_for_packing(fits ? std::move(tracked) : std::make_shared<const Table>(std::move(*live)),
                                link().version().mariadb);
  std::vector<std::string> expressions;
  for (const Column& column : table.plan->table->columns) expressions.push_back(exact_expression(column));
  table.select = fmt::format("SELECT {} {}", fmt::join(expressions, ", "), from_clause(name, where));
  if (!can_split) return table;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    if (std::ranges::count(table.key, i) == 0) expressions[i] = "NULL";
  }
  table.select_key = fmt::format("SELECT {} {}", fmt::join(expressions, ", "), from_clause(name, where));
  return table;
}

std::uint64_t TableReader::estimate_rows(const TableName& name) {
  const auto rows =
      source_->sql().query(fmt::format("SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA "
                                       "= _utf8mb4 {} AND TABLE_NAME = _utf8mb4 {}",
                                       hex_literal(name.database), hex_literal(name.table)));
  return rows.empty() ? 0 : parse_integer<std::uint64_t>(rows[0].at(0).value_or("")).value_or(0);
}

void TableReader::start_table() {
  fitting_rows_ = kFirstChunkRows;
  last_spacing_ = key_spacing_ = 0;
  streaming_ = false;
}

std::string TableReader::key_order_of(const Table& table, const std::vector<std::size_t>& key) {
  const auto columns = source_->sql().query("SHOW FULL COLUMNS FROM " + table.name.quoted());
  std::string order;
  for (const std::size_t column : key) {
    const Connection::Row& row = columns.at(column);
    order += fmt::format("{} {} {};", row.at(0).value_or(""), row.at(1).value_or(""), row.at(2).value_or(""));
  }
  return order;
}

bool TableReader::has_rows(const TableName& name) {
  try {
    return !link().query(fmt::format("SELECT 1 FROM {} LIMIT 1", name.quoted())).empty();
  } catch (const QueryError&) {
    return false;  // It is reported when its turn comes.
  }
}

std::uint64_t TableReader::count_rows(const TableName& name) {
  const auto rows = link().query("SELECT COUNT(*) FROM " + name.quoted());
  return parse_integer<std::uint64_t>(rows.at(0).at(0).value_or("")).value_or(0);
}

SnapshotChunk TableReader::read_range(const ReadableTable& table, const KeyRange& range,
                                      std::size_t most_rows, Urgency urgency) {
  constexpr std::size_t kFewestRowsToSplit = 1500;
  if (table.key.empty()) {
    if (!std::exchange(streaming_, true)) link().execute(table.select);
    SnapshotChunk chunk = take_rows(*table.plan, {most_rows, chunk_bytes_});
    streaming_ = !chunk.is_last;
    if (chunk.is_last && std::exchange(in_transaction_, false)) link().execute("COMMIT");
    return chunk;
  }
  const std::size_t rows = std::min(most_rows, fitting_rows_);
  const bool splits = urgency == Urgency::kAwaited && !table.select_key.empty() && range.until.empty() &&
                      rows >= kFewestRowsToSplit;
  SnapshotChunk chunk = splits ? read_side_by_side(table, range.after, rows, most_rows) : SnapshotChunk();
  if (chunk.rows.count() == 0 && !chunk.is_last) chunk = read_part(table, range, {rows, chunk_bytes_});
  learn_spacing(table, range.after, chunk);
  // It aims below the limit, since what goes past that is read twice.
  fitting_rows_ = std::clamp<std::size_t>(chunk_bytes_ * 3 / 4 / row_bytes_of(chunk.rows), 1, 16 * rows);
  return chunk;
}

SnapshotChunk TableReader::read_first_rows(const ReadableTable& table, std::size_t bytes) {
  SnapshotChunk chunk = read_part(table, {}, {kFirstChunkRows, bytes});
  if (chunk.is_last || chunk.rows.bytes() >= bytes) return chunk;
  const std::size_t room = bytes - chunk.rows.bytes();
  const std::size_t rows = std::min(room / row_bytes_of(chunk.rows) + 1, RateLimiter::kMostChunkRows / 2);
  const SnapshotChunk more = read_part(table, {last_key_of(table, chunk)}, {rows, room});
  chunk.rows.append(more.rows);
  chunk.is_last = more.is_last;
  return chunk;
}

std::string TableReader::in_key_order(const ReadableTable& table, const KeyRange& range) {
  const std::vector<std::string> names = key_names(table);
  return fmt::format("AND {} ORDER BY {}", range_condition(names, range), fmt::join(names, ", "));
}

SnapshotChunk TableReader::read_part(const ReadableTable& table, const KeyRange& range, Limit limit) {
  // One row more tells whether this part is the last.
  link().execute(fmt::format("{} {} LIMIT {}", table.select, in_key_order(table, range), limit.rows + 1));
  SnapshotChunk chunk = take_rows(*table.plan, limit);
  bool has_more = false;
  for (StreamingConnection::Row row; link().fetch(row);) has_more = true;
  chunk.is_last = !has_more;
  return chunk;
}

ReadView TableReader::open_view(const ReadableTable& table) {
  ReadView view{visibility()};
  streaming_ = !table.has_read_views;
  in_transaction_ = table.has_read_views;
  if (table.has_read_views) {
    link().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  } else {
    const TableName& name = table.plan->table->name;
    view.may_be_written =
        !link()
             .query(fmt::format("SHOW OPEN TABLES FROM {} WHERE `Table` = _utf8mb4 {} AND In_use > 0",
                                quote_identifier(name.database), hex_literal(name.table)))
             .empty();
    link().execute(table.select);
  }
  if (table.has_read_views && link().version().mariadb) {
    view.until = view.visibility.end = binlog_snapshot_of(link().query(kBinlogSnapshotQuery));
  } else {
    view.until = source_->end().at;
  }
  return view;
}

SnapshotChunk TableReader::read_keys(const ReadableTable& table, std::span<const KeyLiterals> keys) {
  const std::vector<std::string> names = key_names(table);
  std::string condition;
  for (const KeyLiterals& key : keys) {
    for (std::size_t i = 0; i < key.size(); ++i) {
      condition += fmt::format("{}{} = {}",
                               i > 0               ? " AND "
                               : condition.empty() ? ""
                                                   : " OR ",
                               names[i], key[i]);
    }
  }
  link().execute(fmt::format("{} AND ({})", table.select, condition));
  return take_rows(*table.plan, {});
}

SnapshotChunk TableReader::take_rows(const Plan& plan, Limit limit) {
  SnapshotChunk chunk;
  for (StreamingConnection::Row row;
       !chunk.is_last && chunk.rows.count() < limit.rows && chunk.rows.bytes() < limit.bytes;) {
    chunk.is_last = !link_->fetch(row);
    if (!chunk.is_last) chunk.rows.add(plan, row.values, row.sizes);
  }
  return chunk;
}

// A transaction owns its GTID, or counts as anonymous, from before it is logged until after it commits.
Visibility TableReader::visibility() {
  Connection& session = source_->sql();
  if (session.version().mariadb) return {binlog_snapshot_of(session.query(kBinlogSnapshotQuery))};
  Visibility visibility{source_->end().at};
  visibility.anonymous =
      status_number(session.query("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'").at(0));
  const Connection::Row row =
      session.query("SELECT @@GLOBAL.gtid_owned, @@GLOBAL.binlog_order_commits").at(0);
  visibility.owned = parse_owned(row.at(0).value_or(""));
  visibility.commits_in_order = row.at(1) == "1";
  return visibility;
}

// A replica's applier owns a GTID all through a long ALTER, well before it logs that.
std::uint64_t Visibility::unsure(const Position& stream) const {
  return anonymous + std::ranges::count_if(owned, [&](const GtidSet& gtid) {
           return !stream.gtids || stream.gtids->contains(gtid);
         });
}

KeyLiterals last_key_of(const ReadableTable& table, const SnapshotChunk& chunk) {
  KeyLiterals key;
  RowSlot slot;
  if (RowCursor(*table.plan, chunk.rows.last_row(*table.plan)).next(slot)) {
    read_key(*table.plan, table.key, slot.row.after, {}, key);
  }
  return key;
}

}  // namespace rowcast
