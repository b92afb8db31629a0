#pragma once
#include <string>

#include "../json_output.h"
#include "../message_type.h"
#include "rowcast/base/buffer.h"
#include "rowcast/formats/output_config.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

// Each appends a member and a comma.
void append_position(const Envelope& envelope, Buffer& out);
void append_gtid(const Envelope& envelope, Buffer& out);
// Appends `comment` and a comma, if the envelope has a comment.
void append_comment(const Envelope& envelope, Buffer& out);

// The members of a message that come from its envelope, each followed by a comma. They are written once for
// all the rows that share it.
class EnvelopeText {
 public:
  explicit EnvelopeText(const OutputConfig& config);

  // Appends a row's message as far as `comment`. `opener` is the table's message_opener().
  [[gnu::always_inline]] void append_row_head(const RowMap& row, const std::string& opener, Buffer& out) {
    constexpr std::size_t kPlaceBytes = 32;  // `commit` or `xoffset` fits in this.
    const CacheKey key{row.envelope->serial, type_index(row), &opener};
    if (key != cache_key_) rebuild(key, *row.envelope);
    char* at = write_blocks(lead_.text(), out.room(lead_.size() + kPlaceBytes));
    if (has_commit_ && row.commit) {
      at = write_text("\"commit\":true,", at);
    } else if (has_commit_ && config_->xoffset) {
      at = write_text(",", write_unsigned(row.xoffset, write_text("\"xoffset\":", at)));
    }
    out.end_at(at);
    if (has_rest_) append_rest(out);
  }

  // Appends the members from `position` to `schema_id`.
  void append_origin(const Envelope& envelope, Buffer& out) const;
  void append_push_time(Buffer& out) const;

 private:
  // The cached text is valid for rows that have this key.
  struct CacheKey {
    std::uint64_t serial = 0;
    std::size_t type = 0;
    const std::string* opener = nullptr;

    bool operator==(const CacheKey&) const = default;
  };

  void rebuild(const CacheKey& key, const Envelope& envelope);
  void append_rest(Buffer& out) const;
  void append_query(std::string_view query, Buffer& out);

  const OutputConfig* config_;
  std::string server_id_name_;
  std::string thread_id_name_;
  std::string schema_id_name_;
  std::string push_time_name_;

  CacheKey cache_key_;
  bool has_commit_ = false;
  bool has_rest_ = false;  // Some member follows `xoffset`.
  Buffer lead_;            // It holds the members from `database` to `xid`.
  Buffer origin_;
  Buffer comment_;
  Buffer scratch_;
};

}  // namespace rowcast
