#pragma once
#include <future>
#include <map>

#include "rowcast/schema/schema.h"
#include "table_head.h"

namespace rowcast {

// Opens the next tables of the initial snapshot, and reads their first rows, on the spare readers. Many small
// tables would otherwise each wait for the server several times over.
//
// Rows are kept only while the stream shows no change that bears on them. They are then what a SELECT would
// give at the stream's place, so they need no touch log.
class TablePrefetch {
 public:
  static constexpr std::size_t kBatchTables = 32;

  TablePrefetch(const Schema& schema, SpareReaders& readers, std::size_t chunk_bytes, Consumer consumer)
      : schema_(schema),
        readers_(readers),
        table_bytes_(chunk_bytes / (2 * kBatchTables)),
        consumer_(consumer) {}
  TablePrefetch(const TablePrefetch&) = delete;
  TablePrefetch& operator=(const TablePrefetch&) = delete;
  ~TablePrefetch();

  // `later` are the tables that follow `current`, in their order.
  void request(const TableName& current, const std::vector<TableName>& later, const StreamPlace& stream);
  // Whether the table is being read, or the stream has yet to pass what its SELECT may have seen.
  [[nodiscard]] bool is_pending(const TableName& name, const StreamPlace& stream) const;
  [[nodiscard]] std::optional<TableHead> take(const TableName& name, const StreamPlace& stream);

  void note_write(const TableName& table);
  void note_cascade();
  void forget_if(const std::function<bool(const TableName&)>& is_redefined);

 private:
  using Clock = std::chrono::steady_clock;

  struct Reading {
    TableHead head;
    Visibility visibility;
    Position end;
  };
  struct Order {
    TableName name;
    std::shared_ptr<const Table> tracked;
    std::vector<TableName> later;
    std::promise<std::shared_ptr<Reading>> reading;  // It is null after a failure.
  };
  struct Entry {
    std::shared_future<std::shared_ptr<Reading>> reading;
    Coordinates watched_from;
    Clock::time_point asked;
    bool is_touched = false;
  };

  [[nodiscard]] bool is_busy() const;
  void work(TableReader& reader, std::vector<Order>& orders) const;
  [[nodiscard]] TableHead read_head(TableReader& reader, const Order& order, LaterRows& later_rows) const;

  const Schema& schema_;
  SpareReaders& readers_;
  std::size_t table_bytes_;
  Consumer consumer_;
  std::map<TableName, Entry> entries_;  // By the table's key in the schema.
  std::vector<std::future<void>> workers_;
};

}  // namespace rowcast
