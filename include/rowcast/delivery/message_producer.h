#pragma once
#include <cstddef>
#include <memory>

#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// The common half of producers that deliver a Format's messages: it gathers them into batches.
class MessageProducer : public Producer {
 public:
  // Small enough to stay in the processor's cache between being written and being delivered.
  static constexpr std::size_t kUsualBatchBytes = std::size_t{256} << 10;

  explicit MessageProducer(std::unique_ptr<Format> format, std::size_t batch_bytes = kUsualBatchBytes)
      : format_(std::move(format)), delivery_bytes_(batch_bytes), batch_bytes_(batch_bytes) {}

  [[nodiscard]] std::unique_ptr<TableSink> open_table(std::shared_ptr<const Projection> projection) final;
  void send_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope) final;
  void send_truncate(const Table& table, const Envelope& envelope) final;
  void send_partition_change(const Table& table, const PartitionChange& change,
                             const Envelope& envelope) final;
  void send_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope) final;
  void send_heartbeat() final;
  void flush() override;
  [[nodiscard]] std::uint64_t rows_held() const final { return format_->rows_held(); }

 protected:
  // Takes a batch that is not empty, blocking while the destination is behind. It may swap the contents for
  // those of a spare batch; whatever is left is cleared.
  virtual void deliver(MessageBatch& batch) = 0;

  [[nodiscard]] Format& format() { return *format_; }

  // Within deliver(), where the batch has grown to `delivered_bytes`. The next one is cut as much shorter.
  void allow_for_growth(std::size_t delivered_bytes);

 private:
  class EncodingSink;

  void take_messages(const Envelope& envelope, std::uint64_t xoffset = 0) {
    if (!batch_.messages.empty()) number_messages(envelope.first_seqno + xoffset);
    if (batch_.bytes.size() >= batch_bytes_) deliver_batch();
  }
  void number_messages(std::uint64_t seqno);
  void deliver_batch();

  std::unique_ptr<Format> format_;
  std::size_t delivery_bytes_;
  std::size_t batch_bytes_;
  MessageBatch batch_;
  std::size_t numbered_ = 0;
};

}  // namespace rowcast
