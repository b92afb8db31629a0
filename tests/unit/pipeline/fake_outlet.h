#pragma once
#include <atomic>
#include <functional>
#include <map>

#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"
#include "rowcast/state/state_store.h"

namespace rowcast::fakes {

// It is no Error, so the pipeline saves nothing on its way out, as after a kill.
struct Crash : std::exception {};

// Each call of a fake that could fail counts as a step, and the action runs at one of them.
struct Fault {
  std::atomic<int> steps_left = -1;
  std::function<void()> action;

  void step() {
    if (steps_left-- == 0) action();
  }
};

class Store final : public StateStore {
 public:
  explicit Store(Fault& fault) : fault_(fault) {}

  std::optional<Checkpoint> checkpoint() override { return deserialize_checkpoint(saved_); }
  bool has_schema(std::uint64_t id) override { return id == 0 || versions_.contains(id); }

  void load_schema(std::uint64_t id, Schema& schema) override {
    if (id > 0) schema = versions_.at(id);
  }

  // The test's schema changes only ever add definitions.
  void save_history(std::span<const SchemaVersion> versions) override {
    for (const SchemaVersion& version : versions) {
      Schema schema;
      load_schema(version.id - 1, schema);
      for (const SchemaEdit& edit : version.edits)
        edit.table ? schema.put(*edit.table) : schema.put(*edit.database);
      schema.commit();
      versions_.insert_or_assign(version.id, std::move(schema));
    }
  }

  void save(const Checkpoint& checkpoint, std::span<const SchemaVersion> versions) override {
    fault_.step();
    save_history(versions);
    saved_ = serialize(checkpoint);
  }

  std::optional<SchemaVersion> nearest_version(const Position& /*position*/) override { return std::nullopt; }
  bool is_in_use() override { return false; }
  std::optional<MaxwellPosition> maxwell_position(const MaxwellQuery& /*query*/) override {
    return std::nullopt;
  }
  std::unique_ptr<SnapshotRequests> open_requests() override { return nullptr; }
  [[nodiscard]] std::string describe() const override { return "memory"; }

 private:
  Fault& fault_;
  std::string saved_ =
      serialize(Checkpoint{.position = {.server = "fake", .at = {"binlog.000001", 4}, .gtids = GtidSet()}});
  std::map<std::uint64_t, Schema> versions_;
};

// Appends lines to a string. A restart drops those after the checkpoint, and counts them.
class Lines final : public MessageProducer {
 public:
  explicit Lines(Fault& fault) : fault_(fault) {}

  void resume(const Resumption& resumption) override {
    const std::size_t size = resumption.token.empty() ? 0 : std::stoul(std::string(resumption.token));
    bytes_past_checkpoints += text.size() - size;
    text.resize(size);
  }

  void send(MessageBatch& batch) override {
    fault_.step();
    largest_batch = std::max(largest_batch, batch.bytes.size());
    text += batch.bytes.text();
  }

  Acknowledgement commit(std::string_view /*checkpoint*/) override {
    fault_.step();
    return {std::to_string(text.size()), [this] { fault_.step(); }};
  }

  std::string text;
  std::size_t bytes_past_checkpoints = 0;
  std::size_t largest_batch = 0;

 private:
  Fault& fault_;
};

// Keeps the ids of committed rows, as a copy does.
class Ids final : public RowProducer {
 public:
  explicit Ids(Fault& fault) : fault_(fault) {}

  void resume(const Resumption& resumption) override {
    ids.resize(resumption.token.empty() ? 0 : std::stoul(std::string(resumption.token)));
    is_inside_transaction_ = false;
  }

  void send(const Change& change) override {
    fault_.step();
    const auto* run = std::get_if<RowRun>(&change.content);
    if (run == nullptr) return;
    for (const RowMap& row : run->rows()) {
      ids.push_back(load<std::uint64_t>(row.after[0].data));
      is_inside_transaction_ = !row.commit;
    }
  }

  Acknowledgement commit(std::string_view /*checkpoint*/) override {
    commits_inside_transactions += is_inside_transaction_ ? 1 : 0;
    return {std::to_string(ids.size())};
  }

  Feedback take_feedback() override { return {.wants_commit = true}; }

  std::vector<std::uint64_t> ids;
  int commits_inside_transactions = 0;

 private:
  Fault& fault_;
  bool is_inside_transaction_ = false;
};

// Maxwell's format, but it cannot write the row with one id.
class PoisonedFormat final : public Format {
 public:
  PoisonedFormat(std::unique_ptr<Format> format, std::uint64_t id) : format_(std::move(format)), id_(id) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return std::make_unique<Encoder>(format_->compile(std::move(projection)), id_);
  }
  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    format_->encode_ddl(change, sql, envelope, out);
  }
  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    format_->encode_truncate(table, envelope, out);
  }
  void encode_dead_letter(const Route& /*route*/, std::string_view /*key*/, std::string_view /*reason*/,
                          MessageBatch& /*out*/) const override {}
  [[nodiscard]] std::string fingerprint(std::string_view value) const override { return std::string(value); }

 private:
  class Encoder final : public RowEncoder {
   public:
    Encoder(std::unique_ptr<RowEncoder> encoder, std::uint64_t id) : encoder_(std::move(encoder)), id_(id) {}

   private:
    void append(const RowMap& row, MessageBatch& out) override {
      encoder_->encode(row, out);
      if (load<std::uint64_t>(row.after[0].data) == id_) throw Undeliverable("Row {} is poisoned.", id_);
    }

    std::unique_ptr<RowEncoder> encoder_;
    std::uint64_t id_;
  };

  std::unique_ptr<Format> format_;
  std::uint64_t id_;
};

}  // namespace rowcast::fakes
