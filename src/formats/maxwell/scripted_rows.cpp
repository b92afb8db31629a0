#include "scripted_rows.h"

#include "../partition_hash.h"
#include "edited_columns.h"

namespace rowcast {

void append_attributes(const std::vector<ScriptMember>& attributes, Buffer& out) {
  for (const ScriptMember& member : attributes) {
    append_json_string(member.name, kRowEscapes, out);
    out.append(':');
    append_script_value(member.value, out);
    out.append(',');
  }
}

class ScriptedRows::Encoder final : public RowEncoder {
 public:
  Encoder(std::shared_ptr<const Projection> projection, ScriptedRows& owner)
      : projection_(std::move(projection)),
        owner_(owner),
        writer_(owner.writer_),
        config_(writer_.config),
        script_(config_.script->compile(projection_->plan)),
        opener_(message_opener(projection_->name)),
        primary_key_opener_(member_name("primary_key", config_) + '['),
        primary_key_columns_(primary_key_columns_member(projection_->table(), config_)),
        primary_key_(*projection_, config_, writer_.primary_key_exposure(), writer_.scratch),
        columns_(*projection_, config_, writer_.scratch) {
    if (config_.routing.enabled) routing_.emplace(*projection_, config_, writer_.scratch);
  }

 private:
  void append(const RowMap& row, MessageBatch& out) override {
    const ScriptResult& result = script_->process(row);
    if (!result.is_suppressed) {
      write(row, result, *owner_.spare_);
      owner_.release(Ending::kMoreRows, out);
      std::swap(owner_.spare_, owner_.held_);
    }
    if (!result.is_suppressed || owner_.rows_held_ > 0) ++owner_.rows_held_;
    if (row.commit || row.snapshot != SnapshotMark::kNone)
      owner_.release(row.commit ? Ending::kCommit : Ending::kMoreRows, out);
  }

  void write(RowMap row, const ScriptResult& result, Draft& draft) {
    for (Buffer* const piece :
         {&draft.key, &draft.head, &draft.head_with_commit, &draft.middle, &draft.columns})
      piece->reset(kKeptScratchBytes);
    draft.seqno = row.envelope->first_seqno + row.xoffset;
    row.envelope = owner_.envelopes_.of(row, result);
    row.commit = false;
    writer_.envelope.append_row_head(row, opener_, draft.head);
    row.commit = true;
    writer_.envelope.append_row_head(row, opener_, draft.head_with_commit);

    append_attributes(result.extra_attributes, draft.middle);
    if (config_.primary_keys) append_primary_key(row, result.data, draft.middle);
    draft.middle.append(primary_key_columns_);
    columns_.append(row, result, draft.columns);
    if (routing_) route(row, result, draft);
  }

  void append_primary_key(const RowMap& row, const MapEdits& edits, Buffer& out) const {
    out.append(primary_key_opener_);
    for (std::size_t part = 0; part < primary_key_.size(); ++part) {
      primary_key_.append(part, row, edits, out);
      out.append(',');
    }
    append_closer(']', out);
    out.append(',');
  }

  void route(const RowMap& row, const ScriptResult& result, Draft& draft) {
    if (config_.routing.has_keys) {
      routing_->key().append(draft.key, [&](std::size_t part) {
        routing_->key_columns().append(part, row, result.data, draft.key);
      });
    }
    const auto& [topic, partition_string] = result.redirection;
    draft.route = owner_.routes_.slot_for(routing_->route_of(row), topic);
    draft.partition_hash = partition_string
                               ? partition_hash(config_.routing.partition_hash, *partition_string)
                               : routing_->hash_of(row);
  }

  std::shared_ptr<const Projection> projection_;
  ScriptedRows& owner_;
  MaxwellWriter& writer_;
  const OutputConfig& config_;
  std::unique_ptr<TableScript> script_;
  std::string opener_;
  std::string primary_key_opener_;
  std::string primary_key_columns_;
  KeyColumns primary_key_;
  EditedColumns columns_;
  std::optional<RowRouting> routing_;
};

std::unique_ptr<RowEncoder> ScriptedRows::compile(std::shared_ptr<const Projection> projection) {
  return std::make_unique<Encoder>(std::move(projection), *this);
}

void ScriptedRows::release(Ending ending, MessageBatch& out) {
  if (rows_held_ == 0) return;
  const Draft& held = *held_;
  Message message{.key_start = out.bytes.size(), .partition_hash = held.partition_hash, .seqno = held.seqno};
  out.bytes.append(held.key.text());
  message.value_start = out.bytes.size();
  out.bytes.append((ending == Ending::kCommit ? held.head_with_commit : held.head).text());
  out.bytes.append(held.middle.text());
  writer_.finish_message(message.value_start, out.bytes, [&] { out.bytes.append(held.columns.text()); });
  message.value_end = out.bytes.size();
  out.bytes.append('\n');
  rows_held_ = 0;
  if (!held.route) return;
  message.route = held.route->place_in(out);
  out.messages.push_back(message);
}

}  // namespace rowcast
