#pragma once
#include "../row_routing.h"
#include "connect_schema.h"
#include "rowcast/formats/format.h"

namespace rowcast::debezium {

enum class ThreadId { kWritten, kNull };
enum class Partition { kFirst, kByKey };

// Writes the parts that all messages share. A format and all of its encoders use the same one.
class MessageWriter {
 public:
  MessageWriter(const OutputConfig& output, DebeziumConfig debezium);

  [[nodiscard]] Route table_route(const TableName& table, std::string type) const;
  [[nodiscard]] std::string schema_stem(const TableName& table) const;

  // These two append `source` before and after the value of its `row`. A null `table` is JSON's null.
  void append_source_head(const Envelope& envelope, std::string_view mark, std::string_view database,
                          const std::string* table, Buffer& out) const;
  void append_source_tail(const Envelope& envelope, ThreadId thread, Buffer& out) const;
  // Appends the rest of a value from `,"ts_ms":` on.
  void append_clocks(Buffer& out) const;
  [[nodiscard]] std::string_view mark_text(SnapshotMark mark) const;
  [[nodiscard]] static std::uint64_t source_microseconds(const Envelope& envelope);

  // Appends one message whose text is complete.
  void send(Route route, const std::string& key, const std::string& value, Partition partition,
            MessageBatch& out) const;
  [[nodiscard]] static std::string wrapped(const ConnectSchema& schema,
                                           const DebeziumConfig::Converter& converter,
                                           const std::string& payload);

  const OutputConfig output_config;
  const DebeziumConfig config;
  const bool routes;
  const bool native_headers;
  std::vector<Header> headers;
  Buffer scratch;
};

// Writes the BEGIN and END of each transaction, and numbers the events between them.
class TransactionMetadata {
 public:
  explicit TransactionMetadata(const MessageWriter& writer) : writer_(writer) {}

  // With no `out` they only count: an earlier run has sent those messages.
  void begin(const Envelope& envelope, MessageBatch* out);
  void end(const Envelope& envelope, MessageBatch* out);
  // Counts one event, and appends its `transaction`.
  void append_block(const std::string& collection, Buffer& out);

 private:
  void send(std::string_view status, const std::string& counts, const Envelope& envelope,
            MessageBatch& out) const;

  const MessageWriter& writer_;
  std::string id_;  // It is in quotes, and empty between transactions.
  std::uint64_t total_ = 0;
  // Each table has its rank of first appearance and its count of events.
  std::map<std::string, std::pair<std::size_t, std::uint64_t>> collections_;
};

std::unique_ptr<RowEncoder> make_encoder(std::shared_ptr<const Projection> projection, MessageWriter& writer,
                                         TransactionMetadata& transactions);

// Returns the start of a value of that table, as far as `"before":`.
std::string value_prefix(const Table& table, MessageWriter& writer, TransactionMetadata& transactions);

// Returns the array `tableChanges`.
std::string table_changes(const DdlChange& change);

}  // namespace rowcast::debezium
