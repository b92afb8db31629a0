#include "chunk_encoder.h"

namespace rowcast {
namespace {

// A message that a format has kept back comes with its own number.
void number_messages(MessageBatch& out, std::size_t first, std::uint64_t seqno) {
  for (std::size_t i = first; i < out.messages.size(); ++i) {
    if (!out.messages[i].seqno) out.messages[i].seqno = seqno;
  }
}

}  // namespace

void ChunkEncoder::begin(const Chunk& chunk) {
  changes_ = chunk.changes();
  next_row_ = 0;
}

bool ChunkEncoder::encode(MessageBatch& out, std::size_t batch_bytes) {
  for (; !changes_.empty(); changes_ = changes_.subspan(1), next_row_ = 0) {
    if (out.bytes.size() >= batch_bytes) return false;
    const Change& change = changes_.front();
    out.is_snapshot = change.envelope->is_snapshot;
    try {
      const auto* run = std::get_if<RowRun>(&change.content);
      if (run == nullptr) {
        encode_other(change, out);
      } else if (!encode_rows(change, *run, out, batch_bytes)) {
        return false;
      }
    } catch (const Error&) {
      change.rethrow_located();
    }
  }
  return true;
}

std::uint64_t ChunkEncoder::failed_seqno() const { return changes_.front().seqno(next_row_) - rows_held(); }

bool ChunkEncoder::encode_rows(const Change& change, const RowRun& run, MessageBatch& out,
                               std::size_t batch_bytes) {
  RowEncoder& encoder =
      encoders_.of(*run.table, [&](const auto& projection) { return format_->compile(projection); });
  const std::span<const RowMap> rows = run.rows();
  for (; next_row_ < run.delivered_before; ++next_row_) encoder.recount(rows[next_row_]);
  for (; next_row_ < rows.size(); ++next_row_) {
    if (out.bytes.size() >= batch_bytes) return false;
    const RowMap& row = rows[next_row_];
    const std::size_t messages = out.messages.size();
    encoder.encode(row, out);
    number_messages(out, messages, change.envelope->first_seqno + row.xoffset);
  }
  return true;
}

void ChunkEncoder::encode_other(const Change& change, MessageBatch& out) {
  const Envelope& envelope = *change.envelope;
  const std::size_t bytes = out.bytes.size();
  const std::size_t messages = out.messages.size();
  try {
    if (const auto* ddl = std::get_if<SchemaChange>(&change.content)) {
      format_->encode_ddl(ddl->change, ddl->sql, envelope, out);
    } else if (const auto* truncation = std::get_if<Truncation>(&change.content)) {
      format_->encode_truncate(*truncation->table, envelope, out);
    } else if (const auto* partitions = std::get_if<Repartition>(&change.content)) {
      format_->encode_partition_change(*partitions->table, partitions->change, envelope, out);
    } else if (const auto* marker = std::get_if<SnapshotMarker>(&change.content)) {
      out.starts_snapshot |= marker->edge == SnapshotEdge::kStart;
      format_->encode_snapshot_edge(marker->edge, *marker->table, envelope, out);
    } else {
      return format_->encode_heartbeat(out);  // A heartbeat is no change, so it has no number.
    }
  } catch (...) {
    out.bytes.truncate(bytes);
    out.messages.resize(messages);
    throw;
  }
  number_messages(out, messages, envelope.first_seqno);
}

}  // namespace rowcast
