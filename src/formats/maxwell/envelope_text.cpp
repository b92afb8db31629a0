#include "envelope_text.h"

#include <chrono>

#include "member_name.h"
#include "rowcast/base/utf16.h"

namespace rowcast {
namespace {

void append_member(std::string_view name, std::uint64_t number, Buffer& out) {
  out.end_at(write_text(",", write_unsigned(number, write_text(name, out.room(name.size() + 21)))));
}

}  // namespace

void append_position(const Envelope& envelope, Buffer& out) {
  thread_local Buffer position;
  position.clear();
  position.append(envelope.file);
  position.append(':');
  append_number(envelope.offset, position);
  out.append("\"position\":");
  append_json_string(position.text(), kRowEscapes, out);
  out.append(',');
}

void append_gtid(const Envelope& envelope, Buffer& out) {
  if (envelope.gtid == nullptr) return out.append("\"gtid\":null,");
  thread_local Buffer gtid;
  gtid.clear();
  envelope.gtid->append_to(gtid);
  out.append("\"gtid\":");
  append_json_string(gtid.text(), kRowEscapes, out);
  out.append(',');
}

void append_comment(const Envelope& envelope, Buffer& out) {
  if (envelope.comment) out.append("\"comment\":" + in_quotes(*envelope.comment) + ',');
}

EnvelopeText::EnvelopeText(const OutputConfig& config)
    : config_(&config),
      server_id_name_(member_name("server_id", config)),
      thread_id_name_(member_name("thread_id", config)),
      schema_id_name_(member_name("schema_id", config)),
      push_time_name_(member_name("push_ts", config)) {}

void EnvelopeText::rebuild(const CacheKey& key, const Envelope& envelope) {
  lead_.reset(kKeptScratchBytes);
  lead_.append(*key.opener);
  // A statement holds the values that encrypt=data hides, and would stand outside the cipher.
  if (config_->row_query && envelope.query && config_->encrypt != Encryption::kData)
    append_query(*envelope.query, lead_);
  lead_.append(R"("type":")");
  lead_.append(kTypeNames[key.type]);
  append_member(R"(","ts":)", envelope.timestamp, lead_);
  if (config_->commit_info && envelope.xid) append_member("\"xid\":", *envelope.xid, lead_);
  has_commit_ = config_->commit_info && key.type != kSnapshotTypeIndex;
  origin_.clear();
  append_origin(envelope, origin_);
  comment_.clear();
  append_comment(envelope, comment_);
  has_rest_ = !origin_.empty() || config_->push_timestamp || !comment_.empty();
  cache_key_ = key;
}

void EnvelopeText::append_rest(Buffer& out) const {
  out.append(origin_.text());
  if (config_->push_timestamp) append_push_time(out);
  out.append(comment_.text());
}

void EnvelopeText::append_query(std::string_view query, Buffer& out) {
  // No unit takes more than four bytes, so the rest of a long statement need not be read.
  const std::size_t units = config_->row_query_max_length;
  const bool cut = units > 0 && units < query.size();
  Charset::utf8mb4().append_utf8(cut ? query.substr(0, 4 * units) : query, scratch_);
  out.append("\"query\":");
  append_json_string(cut ? first_utf16_units(scratch_.text(), units) : scratch_.text(), kRowEscapes, out);
  out.append(',');
  scratch_.reset(kKeptScratchBytes);
}

void EnvelopeText::append_origin(const Envelope& envelope, Buffer& out) const {
  if (envelope.is_snapshot) {
    if (config_->schema_id) append_member(schema_id_name_, envelope.schema_id, out);
    return;
  }
  if (config_->binlog_position) append_position(envelope, out);
  if (config_->gtid_position) append_gtid(envelope, out);
  if (config_->server_id) append_member(server_id_name_, envelope.server_id, out);
  if (config_->thread_id && envelope.thread_id) append_member(thread_id_name_, *envelope.thread_id, out);
  if (config_->schema_id) append_member(schema_id_name_, envelope.schema_id, out);
}

void EnvelopeText::append_push_time(Buffer& out) const {
  using std::chrono::microseconds;
  const auto now =
      std::chrono::duration_cast<microseconds>(std::chrono::system_clock::now().time_since_epoch());
  const auto ticks = static_cast<std::uint64_t>(now.count());
  out.append(push_time_name_);
  char* at = write_text(".", write_unsigned(ticks / kPowersOfTen[6], out.room(32)));
  at = write_padded(ticks % kPowersOfTen[6], 6, at);
  while (at[-1] == '0') --at;
  if (at[-1] == '.') --at;
  out.end_at(write_text(",", at));
}

}  // namespace rowcast
