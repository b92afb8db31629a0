#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/chunk/chunk.h"
#include "rowcast/formats/message_batch.h"

namespace rowcast {

// Completes once every change that a producer accepted before its commit is durable.
struct Acknowledgement {
  // It is saved with the checkpoint, and given to resume() at the next start.
  std::string resume_token;
  // Returns once those changes are as durable as the destination can make them, or throws. It is called on
  // another thread while the producer goes on, and never after the producer is destroyed.
  std::function<void()> await_durable;
};

// Describes the checkpoint that a replay starts from.
struct Resumption {
  std::string_view token;     // It is empty if what follows is no replay.
  bool has_snapshot = false;  // A snapshot was under way there, or tables were yet to be looked at for one.
  std::set<TableName> tables_being_read;  // These have a snapshot that has begun or is waiting.
};

// What a producer asks for, because of the changes that it has been sent.
struct Feedback {
  // Enough has gathered for a commit, so the usual interval should not be waited for.
  bool wants_commit = false;
  // These tables need a new snapshot. Each request is given once.
  std::vector<TableName> resnapshots;
};

// Delivers changes to one destination, in the order given. Only the pipeline's thread calls it. After any
// call throws, what came since the last awaited acknowledgement may or may not have arrived: discard the
// producer and replay from the saved position. Derive from MessageProducer or RowProducer.
class Producer {
 public:
  virtual ~Producer() = default;

  // The checkpoint that the destination holds, which wins over the local one. It is asked once, first of all.
  [[nodiscard]] virtual std::optional<std::string> stored_checkpoint() { return std::nullopt; }
  // It is called once, before any change.
  virtual void resume(const Resumption& /*resumption*/) {}
  // Starts what is buffered on its way. It is called whenever the source is idle, so it is also where a
  // failure in the background is thrown.
  virtual void flush() {}
  // Flushes, and ends what the next checkpoint covers. `checkpoint` is for a destination that stores it.
  [[nodiscard]] virtual Acknowledgement commit(std::string_view checkpoint) = 0;
  // It is asked after each chunk, so it must be cheap.
  [[nodiscard]] virtual Feedback take_feedback() { return {}; }
};

// A producer of the messages that a Format has encoded.
class MessageProducer : public Producer {
 public:
  // A batch of this size stays in the processor's cache between being encoded and being sent.
  static constexpr std::size_t kUsualBatchBytes = std::size_t{256} << 10;

  // Takes a batch that is not empty, and blocks while the destination is behind. It may swap the contents for
  // those of a spare batch. Whatever is left is cleared.
  virtual void send(MessageBatch& batch) = 0;
  // In a backlog, a batch ends with the message that takes it to this size.
  [[nodiscard]] virtual std::size_t batch_bytes() const { return kUsualBatchBytes; }
};

// A producer that takes cells and schema changes as they are.
class RowProducer : public Producer {
 public:
  // Borrows the change for this call only, and blocks while the destination is behind.
  virtual void send(const Change& change) = 0;
};

}  // namespace rowcast
