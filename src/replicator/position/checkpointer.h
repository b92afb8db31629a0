#pragma once
#include <chrono>
#include <future>
#include <vector>

#include "rowcast/delivery/producer.h"
#include "rowcast/replicator/vitals.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// Saves a checkpoint once the producer has made all before it durable. The waiting happens on another thread,
// for one checkpoint at a time, and a failure there is thrown by the next call.
class Checkpointer {
 public:
  Checkpointer(StateStore& store, Producer& producer, Vitals& vitals, Checkpoint saved)
      : store_(store), producer_(producer), vitals_(vitals), last_(std::move(saved)) {
    producer.allow_moving_mark([this](std::string mark) {
      last_.mark = std::move(mark);
      save_unsealed(last_);
    });
  }
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;

  // The last one given to save(), to derive the next from.
  [[nodiscard]] const Checkpoint& last() const { return last_; }

  [[nodiscard]] bool is_due(bool source_is_idle);
  // `checkpoint` describes exactly what the producer has been given.
  void save(Checkpoint checkpoint, std::vector<SchemaVersion> versions);
  // For a remark on the last checkpoint, which leaves the producer alone.
  void save_unsealed(const Checkpoint& checkpoint);
  void await();

 private:
  using Clock = std::chrono::steady_clock;

  StateStore& store_;
  Producer& producer_;
  Vitals& vitals_;
  Checkpoint last_;
  Clock::time_point last_time_;
  std::future<void> saving_;
};

}  // namespace rowcast
