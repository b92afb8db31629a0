#pragma once
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "rowcast/formats/message_batch.h"
#include "rowcast/formats/output_config.h"
#include "rowcast/row/row_map.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Writes the rows of one plan, with all that is constant for it worked out beforehand.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;

  // Throws DecodeError for a damaged value, leaving `out` as it was.
  void encode(const RowMap& row, MessageBatch& out) {
    const std::size_t bytes = out.bytes.size();
    const std::size_t messages = out.messages.size();
    try {
      append(row, out);
    } catch (...) {
      out.bytes.truncate(bytes);
      out.messages.resize(messages);
      throw;
    }
  }

  // Takes a row that an earlier run has delivered, so that counts within its transaction go on from there.
  virtual void recount(const RowMap& /*row*/) {}

 private:
  virtual void append(const RowMap& row, MessageBatch& out) = 0;
};

// How messages that are not routed lie in a file.
struct Framing {
  std::string preamble;  // It ends as a message does.
  std::string_view terminator = "\n";
};

enum class LineKind {
  kChange,  // Any message that a replay of the binlog gives again, and any foreign bytes.
  kHeartbeat,
  kSnapshotRow,
  kSnapshotStart,
  kSnapshotComplete,
  kChangeOrSnapshotRow,  // Canal's format writes a snapshot's row just like an insert.
};

// Turns changes into messages. It knows nothing of where they go. One thread uses it, and it outlives its
// encoders.
class Format {
 public:
  virtual ~Format() = default;

  [[nodiscard]] virtual std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) = 0;
  virtual void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                          MessageBatch& out) = 0;
  virtual void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) = 0;
  // A format that has no message for it throws Undeliverable.
  virtual void encode_partition_change(const Table& table, const PartitionChange& change,
                                       const Envelope& envelope, MessageBatch& out);
  virtual void encode_snapshot_edge(SnapshotEdge /*edge*/, const Table& /*table*/,
                                    const Envelope& /*envelope*/, MessageBatch& /*out*/) {}
  virtual void encode_heartbeat(MessageBatch& /*out*/) {}
  [[nodiscard]] virtual Framing framing() const { return {}; }
  // Whether its encoders carry state from one rows event to the next. Only one Format may then encode the
  // stream, and it must see every change in order.
  [[nodiscard]] virtual bool is_stateful() const { return false; }
  // Returns how many of the last rows it has taken whose messages it has not yet written.
  [[nodiscard]] virtual std::uint64_t rows_held() const { return 0; }

  // The key for the stub of a routed message, which names its row. Another thread may call this one
  // meanwhile.
  [[nodiscard]] virtual std::string dead_letter_key(const MessageBatch& batch, const Message& message) const {
    return std::string(batch.key(message));
  }
  // Appends the stub that stands in for the routed message with this key, which could not be delivered.
  // Another thread may call this one meanwhile.
  virtual void encode_dead_letter(const Route& route, std::string_view key, std::string_view reason,
                                  MessageBatch& out) const = 0;

  // These three let a producer recognise what it wrote before a crash. They take a message's value, without
  // the terminator, or any other bytes.

  // Returns the value without all that can differ when its change is encoded again: clocks, IVs, what belongs
  // to one server's binlog, and the time at which a snapshot read a row. Equal rows of one statement or one
  // snapshot can share a fingerprint, so count them. Bytes that this format cannot have written give
  // themselves.
  [[nodiscard]] virtual std::string fingerprint(std::string_view value) const { return std::string(value); }
  [[nodiscard]] virtual LineKind kind_of(std::string_view /*value*/) const { return LineKind::kChange; }
  [[nodiscard]] bool same_value(std::string_view a, std::string_view b) const {
    return a == b || fingerprint(a) == fingerprint(b);
  }
};

// Makes Formats with the same options. Any thread may call it. Unless they are stateful, they may run at once
// on different threads, and give the same bytes but for clocks, IVs and the UUIDs in keys.
using FormatFactory = std::function<std::unique_ptr<Format>()>;

// Throws Error for a bad key or topic template.
std::unique_ptr<Format> make_maxwell_format(const OutputConfig& config);

}  // namespace rowcast
