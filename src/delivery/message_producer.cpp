#include "rowcast/delivery/message_producer.h"

#include <algorithm>

namespace rowcast {

class MessageProducer::EncodingSink final : public TableSink {
 public:
  EncodingSink(MessageProducer& producer, std::unique_ptr<RowEncoder> encoder)
      : producer_(producer), encoder_(std::move(encoder)) {}

  void send(const RowMap& row) override {
    encoder_->encode(row, producer_.batch_);
    producer_.take_messages(*row.envelope, row.xoffset);
  }

  void recount(const RowMap& row) override { encoder_->recount(row); }

 private:
  MessageProducer& producer_;
  std::unique_ptr<RowEncoder> encoder_;
};

std::unique_ptr<TableSink> MessageProducer::open_table(std::shared_ptr<const Projection> projection) {
  return std::make_unique<EncodingSink>(*this, format_->compile(std::move(projection)));
}

void MessageProducer::send_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope) {
  format_->encode_ddl(change, sql, envelope, batch_);
  take_messages(envelope);
}

void MessageProducer::send_truncate(const Table& table, const Envelope& envelope) {
  format_->encode_truncate(table, envelope, batch_);
  take_messages(envelope);
}

void MessageProducer::send_partition_change(const Table& table, const PartitionChange& change,
                                            const Envelope& envelope) {
  format_->encode_partition_change(table, change, envelope, batch_);
  take_messages(envelope);
}

void MessageProducer::send_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope) {
  format_->encode_snapshot_edge(edge, table, envelope, batch_);
  take_messages(envelope);
}

void MessageProducer::send_heartbeat() {
  format_->encode_heartbeat(batch_);
  numbered_ = batch_.messages.size();
}

void MessageProducer::flush() {
  if (!batch_.bytes.empty()) deliver_batch();
}

void MessageProducer::number_messages(std::uint64_t seqno) {
  for (; numbered_ < batch_.messages.size(); ++numbered_) {
    if (!batch_.messages[numbered_].seqno) batch_.messages[numbered_].seqno = seqno;
  }
}

void MessageProducer::allow_for_growth(std::size_t delivered_bytes) {
  const std::size_t encoded_bytes = batch_.bytes.size();
  if (encoded_bytes < batch_bytes_) return;  // a flush of a few messages says little about a backlog
  batch_bytes_ =
      std::max<std::size_t>(delivery_bytes_ * encoded_bytes / std::max(delivered_bytes, encoded_bytes), 1);
}

void MessageProducer::deliver_batch() {
  deliver(batch_);
  batch_.bytes.reset(32 * kUsualBatchBytes);
  batch_.messages.clear();
  numbered_ = 0;
  batch_.routes.clear();
}

}  // namespace rowcast
