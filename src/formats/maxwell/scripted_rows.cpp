#include "scripted_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "../partition_hash.h"
#include "../row_routing.h"
#include "../topic.h"
#include "rowcast/binlog/position.h"

namespace rowcast {
namespace {

// Returns an object without its closing brace.
std::string common_facts(const TableName& name, std::string_view type, const Envelope& envelope) {
  const std::string position =
      envelope.gtid != nullptr ? envelope.gtid->text() : fmt::format("{}:{}", envelope.file, envelope.offset);
  return fmt::format(R"({{"database":{},"table":{},"type":"{}","position":{},"timestamp":{})",
                     in_quotes(name.database), name.table.empty() ? "null" : in_quotes(name.table), type,
                     envelope.is_snapshot ? "null" : in_quotes(position), envelope.timestamp);
}

}  // namespace

std::string attribute_members(const ScriptMap& attributes) {
  std::string members;
  for (const ScriptMember& member : attributes)
    members += fmt::format("{}:{},", in_quotes(member.name), member.value);
  return members;
}

class ScriptedRows::Encoder final : public RowEncoder {
 public:
  Encoder(std::shared_ptr<const Projection> projection, ScriptedRows& owner)
      : projection_(std::move(projection)),
        plan_(projection_->plan.get()),
        owner_(owner),
        writer_(owner.writer_),
        config_(writer_.config),
        opener_(message_opener(projection_->name)),
        primary_key_(*projection_, config_, writer_.primary_key_exposure(), writer_.scratch) {
    for (std::size_t i = 0; i < plan_->table->columns.size(); ++i)
      writers_.emplace_back(plan_->columns[i], config_, writer_.scratch);
    if (config_.routing.enabled) routing_.emplace(*projection_, config_, writer_.scratch);
  }

 private:
  void append(const RowMap& row, MessageBatch& out) override {
    ScriptEvent event = event_of(row);
    config_.script->process(event);
    if (!event.suppressed) {
      HeldMessage made = message_of(row, event);
      owner_.release(Ending::kMoreRows, out);
      owner_.held_ = std::move(made);
    }
    if (owner_.held_) ++owner_.rows_held_;
    if (row.commit || row.snapshot != SnapshotMark::kNone)
      owner_.release(row.commit ? Ending::kCommit : Ending::kMoreRows, out);
  }

  ScriptMember member_of(std::size_t column, const Cell& cell) {
    text_.reset(kKeptScratchBytes);
    writers_[column].append(cell, text_);
    const Column& declared = plan_->table->columns[column];
    return {declared.name, std::string(text_.text()),
            declared.type == ColumnType::kJson && cell.state == Cell::State::kValue};
  }

  ScriptEvent event_of(const RowMap& row) {
    const Envelope& envelope = *row.envelope;
    ScriptEvent event;
    event.facts = fmt::format(R"({},"xid":{},"server_id":{},"thread_id":{}}})",
                              common_facts(plan_->table->name, kTypeNames[type_index(row)], envelope),
                              number_or_null(envelope.xid),
                              envelope.is_snapshot ? "null" : std::to_string(envelope.server_id),
                              number_or_null(envelope.thread_id));
    if (envelope.query) event.query = Charset::utf8mb4().to_utf8(*envelope.query);
    const std::span<const Cell> image = row.kind == RowKind::kDelete ? row.before : row.after;
    ScriptMap only_before;
    for (std::size_t i = 0; i < image.size(); ++i) {
      const bool has_old = row.kind == RowKind::kUpdate && row.before[i].state != Cell::State::kAbsent;
      if (image[i].state == Cell::State::kAbsent) {
        if (has_old) only_before.push_back(member_of(i, row.before[i]));
        continue;
      }
      event.data.push_back(member_of(i, image[i]));
      if (!has_old) continue;
      if (ScriptMember old = member_of(i, row.before[i]); old.value != event.data.back().value)
        event.old_data.push_back(std::move(old));
    }
    event.data.insert(event.data.end(), only_before.begin(), only_before.end());
    return event;
  }

  // Returns the members that are not hidden, or nothing if there is none.
  [[nodiscard]] std::optional<std::string> object_of(const ScriptMap& map) const {
    std::optional<std::string> members;
    for (const ScriptMember& member : map) {
      // The script may have added the member, so it is judged by its name.
      if (projection_->transforms.action_of(plan_->table->name, member.name).is_hidden()) continue;
      if (!members) members.emplace();
      if (!config_.nulls && member.value == "null" && !member.is_document) continue;
      members->append(members->empty() ? "" : ",")
          .append(member_name(member.name, config_))
          .append(member.value);
    }
    return members;
  }

  // The key has the values that the script leaves.
  static void append_key_part(const KeyColumns& key, std::size_t part, const ScriptEvent& event,
                              Buffer& out) {
    const auto member = std::ranges::find(event.data, key.name(part), &ScriptMember::name);
    key.append_json(part, member == event.data.end() ? "null" : std::string_view(member->value), out);
  }

  HeldMessage message_of(RowMap row, const ScriptEvent& event) {
    HeldMessage made{.seqno = row.envelope->first_seqno + row.xoffset};
    Envelope envelope = *row.envelope;
    envelope.serial = ++owner_.serial_;
    envelope.query = event.query;
    row.envelope = &envelope;
    row.commit = false;
    writer_.envelope.append_row_head(row, opener_, made.head);
    row.commit = true;
    writer_.envelope.append_row_head(row, opener_, made.head_with_commit);

    made.middle = attribute_members(event.extra_attributes);
    if (config_.primary_keys) {
      Buffer values = buffer_of(member_name("primary_key", config_) + '[');
      for (std::size_t part = 0; part < primary_key_.size(); ++part) {
        append_key_part(primary_key_, part, event, values);
        values.append(',');
      }
      append_closer(']', values);
      made.middle.append(values.text()).append(",");
    }
    made.middle += primary_key_columns_member(*plan_->table, config_);
    made.columns = fmt::format(R"("data":{{{}}})", object_of(event.data).value_or(""));
    if (const auto old = object_of(event.old_data)) made.columns += fmt::format(R"(,"old":{{{}}})", *old);
    if (!routing_) return made;

    routing_->key().append(
        made.key, [&](std::size_t part) { append_key_part(routing_->key_columns(), part, event, made.key); });
    made.route = routing_->route_of(row);
    if (event.topic) made.route->topic = topic_named(*event.topic, config_.routing.names);
    made.partition_hash = event.partition_string
                              ? partition_hash(config_.routing.partition_hash, *event.partition_string)
                              : routing_->hash_of(row);
    return made;
  }

  std::shared_ptr<const Projection> projection_;
  const Plan* plan_;
  ScriptedRows& owner_;
  MaxwellWriter& writer_;
  const OutputConfig& config_;
  std::string opener_;
  KeyColumns primary_key_;
  std::vector<ValueWriter> writers_;
  std::optional<RowRouting> routing_;
  Buffer text_;
};

std::unique_ptr<RowEncoder> ScriptedRows::compile(std::shared_ptr<const Projection> projection) {
  return std::make_unique<Encoder>(std::move(projection), *this);
}

void ScriptedRows::release(Ending ending, MessageBatch& out) {
  if (!held_) return;
  const HeldMessage& held = *held_;
  Message message{.key_start = out.bytes.size(), .partition_hash = held.partition_hash, .seqno = held.seqno};
  out.bytes.append(held.key.text());
  message.value_start = out.bytes.size();
  out.bytes.append((ending == Ending::kCommit ? held.head_with_commit : held.head).text());
  out.bytes.append(held.middle);
  writer_.finish_message(message.value_start, out.bytes, [&] { out.bytes.append(held.columns); });
  out.finish(message, held.route);
  held_.reset();
  rows_held_ = 0;
}

ScriptEvent ScriptedRows::process_notice(const TableName& name, std::string_view type,
                                         std::string_view members, const Envelope& envelope) {
  ScriptEvent event;
  event.facts = fmt::format(R"({},{}"server_id":{},"thread_id":{}}})", common_facts(name, type, envelope),
                            members, envelope.server_id, number_or_null(envelope.thread_id));
  writer_.config.script->process(event);
  return event;
}

std::optional<std::string> ScriptedRows::process_ddl(const DdlChange& change, std::string_view sql,
                                                     const Envelope& envelope, std::string_view message) {
  ScriptEvent event{.is_ddl = true};
  event.facts = fmt::format(R"({},"sql":{},"change":{}}})", common_facts(change.name, "ddl", envelope),
                            in_quotes(sql), message);
  writer_.config.script->process(event);
  return event.suppressed ? std::nullopt : std::optional(attribute_members(event.extra_attributes));
}

}  // namespace rowcast
