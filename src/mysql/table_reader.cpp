#include "rowcast/mysql/table_reader.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/base/uuid.h"
#include "rowcast/mysql/catalogue.h"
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
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  if (link_) link_->interrupt();
}

ReadableTable TableReader::open(const TableName& name, const std::string& where,
                                std::shared_ptr<const Table> tracked) {
  // The line break ends any comment in the condition.
  const std::string from = fmt::format("FROM {} WHERE ({}\n)", name.quoted(), where.empty() ? "TRUE" : where);
  link().query(fmt::format("SELECT 1 {} LIMIT 0", from));
  std::optional<Table> live = Catalogue(source_->sql()).table(name);
  if (!live) throw Error("{} is a view, or its definition cannot be read", name.quoted());
  find_held_labels(link(), *live);
  const bool fits = tracked && std::ranges::equal(tracked->columns, live->columns, reads_alike);

  ReadableTable table{.key = live->row_key(), .has_read_views = live->engine == "innodb"};
  table.key_order = key_order_of(*live, table.key);
  table.plan = plan_for_packing(fits ? std::move(tracked) : std::make_shared<const Table>(std::move(*live)),
                                link().version().mariadb);
  std::vector<std::string> expressions;
  for (const Column& column : table.plan->table->columns) expressions.push_back(exact_expression(column));
  table.select = fmt::format("SELECT {} {}", fmt::join(expressions, ", "), from);
  if (where.empty()) {
    for (const auto& row :
         source_->sql().query(fmt::format("SELECT TABLE_ROWS FROM information_schema.TABLES WHERE "
                                          "TABLE_SCHEMA = _utf8mb4 {} AND TABLE_NAME = _utf8mb4 {}",
                                          hex_literal(name.database), hex_literal(name.table)))) {
      table.expected_rows = parse_integer<std::uint64_t>(row.at(0).value_or("")).value_or(0);
    }
  }
  fitting_rows_ = kFirstChunkRows;
  streaming_ = false;
  return table;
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
                                      std::size_t most_rows) {
  if (table.key.empty()) {
    if (!std::exchange(streaming_, true)) link().execute(table.select);
    SnapshotChunk chunk = take_rows(*table.plan, most_rows, chunk_bytes_);
    streaming_ = !chunk.is_last;
    if (chunk.is_last && std::exchange(in_transaction_, false)) link().execute("COMMIT");
    return chunk;
  }
  const std::vector<std::string> names = key_names(table);
  const std::size_t limit = std::min(most_rows, fitting_rows_);
  std::string condition = after_condition(names, range.after);
  if (!range.until.empty())
    condition = fmt::format("({}) AND NOT ({})", condition, after_condition(names, range.until));
  // One row more tells whether this chunk is the last.
  link().execute(fmt::format("{} AND ({}) ORDER BY {} LIMIT {}", table.select, condition,
                             fmt::join(names, ", "), limit + 1));
  SnapshotChunk chunk = take_rows(*table.plan, limit, chunk_bytes_);
  bool has_more = false;
  for (StreamingConnection::Row row; link().fetch(row);) has_more = true;
  chunk.is_last = !has_more;
  // Aims below the limit, since what goes past it is read twice.
  const std::size_t row_bytes = chunk.rows.bytes() / std::max<std::size_t>(chunk.rows.count(), 1) + 1;
  fitting_rows_ = std::clamp<std::size_t>(chunk_bytes_ * 3 / 4 / row_bytes, 1, 16 * limit);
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
  return take_rows(*table.plan, SIZE_MAX, SIZE_MAX);
}

SnapshotChunk TableReader::take_rows(const Plan& plan, std::size_t most_rows, std::size_t most_bytes) {
  SnapshotChunk chunk;
  for (StreamingConnection::Row row;
       !chunk.is_last && chunk.rows.count() < most_rows && chunk.rows.bytes() < most_bytes;) {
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
