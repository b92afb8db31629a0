#pragma once
#include "rowcast/binlog/event_batch.h"
#include "rowcast/binlog/group_tracker.h"
#include "rowcast/binlog/payload_reader.h"

namespace rowcast {

// Walks batches of events as steps of groups.
class GroupReader {
 public:
  // A compressed transaction that stays closed is one step, which is enough to find DDL and boundaries.
  enum class Payloads { kOpened, kClosed };

  GroupReader(Position start, Payloads payloads) : tracker_(std::move(start)), payloads_(payloads) {}

  [[nodiscard]] GroupTracker& tracker() { return tracker_; }
  [[nodiscard]] const GroupTracker& tracker() const { return tracker_; }

  // The batch must stay as it is until next() has returned false. What was left of the last one is dropped.
  void feed(const EventBatch& batch) {
    last_end_.file = batch.file();
    unread_ = batch.begin();
    end_ = batch.end();
    step_ = {};
    has_event_ = in_payload_ = false;
  }

  // Moves to the next step, and returns false at the end of the batch. A kBoundary step follows each group.
  // Throws DecodeError.
  bool next() {
    if (step_.closes) {
      tracker_.finish(last_end_.file, event_);
      step_ = {.kind = Step::Kind::kBoundary};
      return true;
    }
    for (;;) {
      if (in_payload_ && next_in_payload()) return true;
      if (std::exchange(has_event_, unread_ != end_)) last_end_.offset = event_.end_offset;
      if (!has_event_) return false;
      event_ = *unread_;
      ++unread_;
      step_ = tracker_.take(last_end_.file, event_);
      if (step_.kind != Step::Kind::kPayload) return true;
      step_.closes = payloads_ == Payloads::kClosed;
      if (step_.closes) return true;
      payload_.open(event_);
      in_payload_ = true;
    }
  }

  [[nodiscard]] const Step& step() const { return step_; }
  [[nodiscard]] const Event& event() const { return event_; }
  // Gives a failure to read the present step its place in the binlog.
  [[nodiscard]] DamagedBinlog located(const DecodeError& damage) const {
    return {{last_end_.file, event_.offset}, damage};
  }

  // Calls `visit(step, event)` for each step of the batch. Stops and returns false as soon as that does. A
  // DecodeError from either side becomes DamagedBinlog.
  template <typename Visit>
  bool read(const EventBatch& batch, Visit&& visit) {
    try {
      for (feed(batch); next();) {
        if (!visit(step_, event_)) return false;
      }
    } catch (const DecodeError& damage) {
      throw located(damage);
    }
    return true;
  }

  // The end of the last event that has been read in full.
  [[nodiscard]] const Coordinates& last_end() const { return last_end_; }
  // The first event of the batch that has not been begun.
  [[nodiscard]] EventBatch::Iterator unread() const { return unread_; }

 private:
  // The events inside have the offsets of the compressed one.
  bool next_in_payload() {
    in_payload_ = payload_.next(event_);
    if (!in_payload_) return false;
    step_ = tracker_.take(last_end_.file, event_);
    if (step_.kind == Step::Kind::kPayload) throw DecodeError("a compressed transaction holds another");
    return true;
  }

  GroupTracker tracker_;
  PayloadReader payload_;
  Payloads payloads_;
  Coordinates last_end_;
  EventBatch::Iterator unread_{nullptr};
  EventBatch::Iterator end_{nullptr};
  Step step_;
  Event event_;
  bool has_event_ = false;
  bool in_payload_ = false;
};

}  // namespace rowcast
