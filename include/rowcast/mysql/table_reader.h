#pragma once
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "rowcast/mysql/catalogue.h"
#include "rowcast/mysql/rate_limiter.h"
#include "rowcast/mysql/source.h"
#include "rowcast/mysql/spare_readers.h"
#include "rowcast/mysql/streaming_connection.h"
#include "rowcast/row/key_range.h"
#include "rowcast/row/packed_rows.h"

namespace rowcast {

// A table as the server has it now, and the SQL that reads it.
struct ReadableTable {
  std::shared_ptr<const Plan> plan;
  std::vector<std::size_t> key;     // Empty if nothing tells its rows apart.
  std::string key_order;            // Differs whenever the server may order the keys in another way.
  std::uint64_t expected_rows = 0;  // The server's estimate, or 0.
  bool has_read_views = false;      // Its engine can show a transaction the rows as they were at its start.
  std::string select;               // Up to the end of the user's condition.
  // The same with NULL for all but the key. It is empty unless the server can seek to a key and read on in
  // order.
  std::string select_key;
};

// Some of a table's rows.
struct SnapshotChunk {
  PackedRows rows;
  bool is_last = false;
};

// Which of the binlog's transactions a SELECT that starts later is sure to see: those before `end`, but for
// the last few, which may be logged and not yet committed.
struct Visibility {
  Coordinates end;
  std::uint64_t anonymous = 0;   // Transactions under way without a GTID.
  std::vector<GtidSet> owned;    // One for each of the others.
  bool commits_in_order = true;  // Otherwise any transaction may be under way, not only the last.

  // How many those are at most, to a stream that has passed `end`.
  [[nodiscard]] std::uint64_t unsure(const Position& stream) const;
};

// Which of the binlog's transactions one SELECT sees: those that `visibility` is sure of, perhaps some of the
// next ones, and none from `until` on.
struct ReadView {
  Visibility visibility;
  Coordinates until;
  // The table's engine shows a write only when it unlocks the table, which may have been yet to happen.
  bool may_be_written = false;
};

// Reads tables in short SELECTs that take no lock, on sessions of its own. One thread at a time uses it.
// Calls throw ConnectionLost, after which it is of no more use, or QueryError with the server's message.
class TableReader {
 public:
  // Connects at first use. A chunk ends with the row that takes it past `chunk_bytes`. With several
  // `connections`, its ranges are read side by side.
  TableReader(const Source& source, std::size_t chunk_bytes, std::size_t connections = 1)
      : source_(source.twin()), chunk_bytes_(chunk_bytes), spares_(source, connections - 1) {}

  // `tracked`, if any, is used where the server's definition reads alike: it knows how columns were declared.
  ReadableTable open(const TableName& name, const std::string& where, std::shared_ptr<const Table> tracked);
  // These are the steps of open().
  void require_access(const TableName& name, const std::string& where);
  ReadableTable describe(const TableName& name, const std::string& where,
                         std::shared_ptr<const Table> tracked);
  [[nodiscard]] std::uint64_t estimate_rows(const TableName& name);
  // Forgets what it has learnt of the last table's rows.
  void start_table();

  [[nodiscard]] bool has_rows(const TableName& name);
  [[nodiscard]] std::uint64_t count_rows(const TableName& name);

  // The first rows of the range. A table without a key is one SELECT, which each call continues.
  // More connections only load the server while the caller takes longer over a chunk than its reading does.
  enum class Urgency { kAwaited, kAhead };
  SnapshotChunk read_range(const ReadableTable& table, const KeyRange& range, std::size_t most_rows,
                           Urgency urgency = Urgency::kAwaited);
  // About so many bytes from the start of a table that has a key.
  SnapshotChunk read_first_rows(const ReadableTable& table, std::size_t bytes);
  // Fixes what the next such SELECT sees, and gives up any that is under way.
  ReadView open_view(const ReadableTable& table);
  // The rows that have these keys.
  SnapshotChunk read_keys(const ReadableTable& table, std::span<const KeyLiterals> keys);

  [[nodiscard]] Visibility visibility();
  [[nodiscard]] Position binlog_end() { return source_->end(); }

  [[nodiscard]] SpareReaders& spares() { return spares_; }
  // Makes the SELECT under way fail, and all later ones. Any thread may call it.
  void interrupt();

 private:
  struct Limit {
    std::size_t rows = SIZE_MAX;
    std::size_t bytes = SIZE_MAX;
  };

  StreamingConnection& link();
  std::string key_order_of(const Table& table, const std::vector<std::size_t>& key);
  static std::string in_key_order(const ReadableTable& table, const KeyRange& range);
  // The result is the last if it ends the range.
  SnapshotChunk read_part(const ReadableTable& table, const KeyRange& range, Limit limit);
  SnapshotChunk take_rows(const Plan& plan, Limit limit);

  SnapshotChunk read_side_by_side(const ReadableTable& table, const KeyLiterals& after, std::size_t rows,
                                  std::size_t most_rows);
  KeyLiterals end_of_part(const ReadableTable& table, const KeyLiterals& after, std::size_t rows);
  void learn_spacing(const ReadableTable& table, const KeyLiterals& after, const SnapshotChunk& chunk);

  std::unique_ptr<Source> source_;
  std::optional<Catalogue> catalogue_;
  std::size_t chunk_bytes_;
  SpareReaders spares_;
  std::size_t fitting_rows_ = 0;  // How many of the open table's rows are likely to fill a chunk.
  double last_spacing_ = 0;       // The mean distance between the last chunk's keys, if they are numbers.
  double key_spacing_ = 0;        // The same, if the chunk before had about that too.
  bool streaming_ = false;
  bool in_transaction_ = false;

  std::mutex mutex_;  // For interrupt().
  std::unique_ptr<StreamingConnection> link_;
  bool interrupted_ = false;
};

KeyLiterals last_key_of(const ReadableTable& table, const SnapshotChunk& chunk);

}  // namespace rowcast
