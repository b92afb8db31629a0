#include "forwarding_format.h"
#include "owned_row.h"
#include "rowcast/base/log.h"
#include "rowcast/formats/formats.h"
#include "rowcast/transform/reshaper.h"
#include "script_notices.h"
#include "script_routes.h"

namespace rowcast {
namespace {

// It keeps the last row back, which commits if the script suppresses all that follow in its transaction.
class ScriptedFormat final : public ForwardingFormat {
 public:
  ScriptedFormat(std::unique_ptr<Format> format, OutputConfig config)
      : ForwardingFormat(std::move(format)), config_(std::move(config)) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return std::make_unique<Encoder>(std::move(projection), *this);
  }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    if (!process_ddl(config_, change, sql, envelope).is_suppressed && config_.ddl)
      format_->encode_ddl(change, sql, envelope, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    encode_notice(process_notice(config_, table.name_at_source(), "truncate", "", envelope), out,
                  [&] { format_->encode_truncate(table, envelope, out); });
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    // The statement reaches this format for the script's sake, even if it is not published.
    PartitionChange told = change;
    told.is_announced &= config_.ddl;
    encode_notice(process_notice(config_, table.name_at_source(), partition_change_type(change),
                                 partition_members(change), envelope),
                  out, [&] { format_->encode_partition_change(table, told, envelope, out); });
  }

  void encode_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope,
                            MessageBatch& out) override {
    format_->encode_snapshot_edge(edge, table, envelope, out);
  }
  [[nodiscard]] bool is_stateful() const override { return true; }
  [[nodiscard]] std::uint64_t rows_held() const override { return rows_held_; }

 private:
  class Encoder final : public RowEncoder {
   public:
    Encoder(std::shared_ptr<const Projection> projection, ScriptedFormat& owner)
        : owner_(owner),
          script_(owner.config_.script->compile(projection->plan)),
          reshaper_(std::move(projection), Reshaper::Output::kMessages) {}

    void recount(const RowMap& given) override {
      if (!owner_.format_->is_stateful()) return;
      const ScriptResult& result = script_->process(given);
      RowMap row = given;
      if (!result.is_suppressed) reshape(result, row)->recount(row);
    }

   private:
    // A failure takes back what this call has appended, so the rows before it still count as held.
    void append(const RowMap& given, MessageBatch& out) override {
      const std::uint64_t held = owner_.rows_held_;
      try {
        take(given, out);
      } catch (...) {
        owner_.rows_held_ = held;
        throw;
      }
    }

    void take(RowMap row, MessageBatch& out) {
      const ScriptResult& result = script_->process(row);
      if (!result.is_suppressed) {
        owner_.release(false, out);
        owner_.held_encoder_ = reshape(result, row);
        owner_.held_row_.assign(row);
        owner_.held_redirection_ = result.redirection;
      }
      if (!result.is_suppressed || owner_.rows_held_ > 0) ++owner_.rows_held_;
      if (row.commit || row.snapshot != SnapshotMark::kNone) owner_.release(row.commit, out);
    }

    const std::shared_ptr<RowEncoder>& reshape(const ScriptResult& result, RowMap& row) {
      if (!result.extra_attributes.empty() && !std::exchange(has_warned_, true))
        log::warn_once(
            "The script sets extra_attributes, which only Maxwell's format has. Put such values in data.");
      row.envelope = owner_.envelopes_.of(row, result);
      const std::shared_ptr<const Projection>& shape = reshaper_.apply(result.data, result.old_data, row);
      if (const auto known = encoders_.find(shape); known != encoders_.end()) return known->second;
      if (encoders_.size() >= Reshaper::kMostShapes) encoders_.clear();
      return encoders_.emplace(shape, owner_.format_->compile(shape)).first->second;
    }

    ScriptedFormat& owner_;
    std::unique_ptr<TableScript> script_;
    Reshaper reshaper_;
    std::unordered_map<std::shared_ptr<const Projection>, std::shared_ptr<RowEncoder>> encoders_;
    bool has_warned_ = false;
  };

  template <typename Encode>
  void encode_notice(const ScriptResult& result, MessageBatch& out, const Encode& encode) {
    if (result.is_suppressed) return;
    const std::size_t first = out.messages.size();
    encode();
    routes_.redirect(result.redirection, first, out);
  }

  void release(bool commits, MessageBatch& out) {
    if (rows_held_ == 0) return;
    RowMap row = held_row_.get();
    row.commit = commits;
    row.more_in_event = false;
    const std::size_t first = out.messages.size();
    held_encoder_->encode(row, out);
    for (Message& message : std::span(out.messages).subspan(first))
      message.seqno = message.seqno.value_or(row.envelope->first_seqno + row.xoffset);
    routes_.redirect(held_redirection_, first, out);
    rows_held_ = 0;
  }

  const OutputConfig config_;
  ScriptRoutes routes_{config_.routing};
  EditedEnvelopes envelopes_;
  std::shared_ptr<RowEncoder> held_encoder_;
  OwnedRow held_row_;
  Redirection held_redirection_;
  std::uint64_t rows_held_ = 0;  // It counts the held row and the suppressed ones after it.
};

}  // namespace

std::unique_ptr<Format> with_script(std::unique_ptr<Format> format, const OutputConfig& config) {
  return config.script ? std::make_unique<ScriptedFormat>(std::move(format), config) : std::move(format);
}

}  // namespace rowcast
