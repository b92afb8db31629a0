#include "rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "../row_routing.h"
#include "row_columns.h"

namespace rowcast {
namespace {

class MaxwellEncoder final : public RowEncoder {
 public:
  MaxwellEncoder(std::shared_ptr<const Projection> projection, MaxwellWriter& writer)
      : projection_(std::move(projection)),
        plan_(projection_->plan.get()),
        writer_(writer),
        config_(writer.config),
        opener_(message_opener(projection_->name)),
        primary_key_opener_(member_name("primary_key", config_) + '['),
        primary_key_columns_(primary_key_columns_member(*plan_->table, config_)),
        key_(*projection_, config_, writer_.primary_key_exposure(), writer.scratch),
        columns_(*projection_, config_, writer.scratch),
        is_plain_line_(!config_.routing.enabled && !config_.primary_keys && !config_.primary_key_columns &&
                       config_.encrypt == Encryption::kNone) {
    if (config_.routing.enabled) routing_.emplace(*projection_, config_, writer.scratch);
  }

 private:
  void append(const RowMap& row, MessageBatch& out) override {
    if (!is_plain_line_) return append_with_options(row, out);
    writer_.envelope.append_row_head(row, opener_, out.bytes);
    columns_.append(row, out.bytes);
    out.bytes.end_at(write_text("}\n", out.bytes.room(2)));
  }

  [[gnu::noinline]] void append_with_options(const RowMap& row, MessageBatch& out) {
    if (routing_) {
      routing_->append(row, out, [&] { append_value(row, out.bytes); });
    } else {
      append_value(row, out.bytes);
    }
    out.bytes.append('\n');
  }

  void append_value(const RowMap& row, Buffer& out) {
    const std::size_t start = out.size();
    writer_.envelope.append_row_head(row, opener_, out);
    if (config_.primary_keys) append_primary_key(row, out);
    out.append(primary_key_columns_);
    writer_.finish_message(start, out, [&] { columns_.append(row, out); });
  }

  void append_primary_key(const RowMap& row, Buffer& out) const {
    out.append(primary_key_opener_);
    for (std::size_t part = 0; part < key_.size(); ++part) {
      key_.append(part, row, out);
      out.append(',');
    }
    append_closer(']', out);
    out.append(',');
  }

  std::shared_ptr<const Projection> projection_;
  const Plan* plan_;
  MaxwellWriter& writer_;
  const OutputConfig& config_;
  std::string opener_;
  std::string primary_key_opener_;
  std::string primary_key_columns_;
  KeyColumns key_;
  RowColumns columns_;
  bool is_plain_line_;
  std::optional<RowRouting> routing_;
};

}  // namespace

MaxwellWriter::MaxwellWriter(OutputConfig output) : config(std::move(output)), envelope(config) {
  if (config.encrypt != Encryption::kNone) cipher.emplace(config.secret_key);
}

std::unique_ptr<RowEncoder> make_maxwell_encoder(std::shared_ptr<const Projection> projection,
                                                 MaxwellWriter& writer) {
  return std::make_unique<MaxwellEncoder>(std::move(projection), writer);
}

std::string primary_key_columns_member(const Table& table, const OutputConfig& config) {
  if (!config.primary_key_columns) return "";
  std::vector<std::string> names = primary_key_names(table);
  std::ranges::transform(names, names.begin(), in_quotes);
  return fmt::format("{}[{}],", member_name("primary_key_columns", config), fmt::join(names, ","));
}

}  // namespace rowcast
