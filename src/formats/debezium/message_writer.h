#pragma once
#include "../row_routing.h"
#include "connect_schema.h"
#include "rowcast/formats/format.h"

namespace rowcast::debezium {

// What a format and all of its encoders work with.
class MessageWriter {
 public:
  MessageWriter(const OutputConfig& output, DebeziumConfig debezium);

  [[nodiscard]] Route table_route(const TableName& table, std::string type) const;
  [[nodiscard]] std::string schema_stem(const TableName& table) const;

  // `source`, as the text before its `row` and the text after it. A null `table` is JSON's null.
  void append_source_head(const Envelope& envelope, std::string_view mark, std::string_view database,
                          const std::string* table, Buffer& out) const;
  void append_source_tail(const Envelope& envelope, bool has_thread, Buffer& out) const;
  // `,"ts_ms":...` to the end of the value.
  void append_clocks(Buffer& out) const;
  [[nodiscard]] std::string_view mark_text(SnapshotMark mark) const;
  [[nodiscard]] static std::uint64_t source_microseconds(const Envelope& envelope);

  // One message of fixed text. Without `by_key` it goes to partition 0.
  void send(Route route, const std::string& key, const std::string& value, bool by_key,
            MessageBatch& out) const;
  [[nodiscard]] static std::string wrapped(const Node& schema, const DebeziumConfig::Converter& converter,
                                           const std::string& payload);

  const OutputConfig output_config;
  const DebeziumConfig config;
  const bool routes;
  const bool native_headers;
  std::vector<Header> headers;
  Buffer scratch;
};

// The BEGIN and END of each transaction, and the place of each of its events.
class TransactionLog {
 public:
  explicit TransactionLog(const MessageWriter& writer) : writer_(writer) {}

  // With no `out` they only count: an earlier run has sent those messages.
  void begin(const Envelope& envelope, MessageBatch* out);
  void end(const Envelope& envelope, MessageBatch* out);
  // Counts one event, and appends its `transaction`.
  void append_block(const std::string& collection, Buffer& out);

 private:
  void send(std::string_view status, const std::string& counts, const Envelope& envelope,
            MessageBatch& out) const;

  const MessageWriter& writer_;
  std::string id_;  // In quotes; empty between transactions.
  std::uint64_t total_ = 0;
  std::map<std::string, std::pair<std::size_t, std::uint64_t>> collections_;  // Each one's rank and count.
};

std::unique_ptr<RowEncoder> make_encoder(std::shared_ptr<const Projection> projection, MessageWriter& writer,
                                         TransactionLog& transactions);

// A value of the table as far as `"before":`.
std::string value_opener(const Table& table, MessageWriter& writer, TransactionLog& transactions);

// The array `tableChanges`.
std::string table_changes(const DdlChange& change);

}  // namespace rowcast::debezium
