#include "forwarding_format.h"
#include "rowcast/formats/formats.h"
#include "rowcast/transform/row_masker.h"

namespace rowcast {
namespace {

class MaskingEncoder final : public RowEncoder {
 public:
  MaskingEncoder(std::shared_ptr<const Projection> projection, Format& format)
      : masker_(std::move(projection)), encoder_(format.compile(masker_.projection())) {}

  void recount(const RowMap& row) override { encoder_->recount(masker_.apply(row)); }

 private:
  void append(const RowMap& row, MessageBatch& out) override { encoder_->encode(masker_.apply(row), out); }

  RowMasker masker_;
  std::unique_ptr<RowEncoder> encoder_;
};

// The format within never gets a clear value, so it cannot put one in a key, a header or a script.
class MaskedFormat final : public ForwardingFormat {
 public:
  MaskedFormat(std::unique_ptr<Format> format, Transforms transforms)
      : ForwardingFormat(std::move(format)), transforms_(std::move(transforms)) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    if (!masks().masks_column_of(projection->table())) return format_->compile(std::move(projection));
    return std::make_unique<MaskingEncoder>(std::move(projection), *format_);
  }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    DdlChange masked = change;
    for (std::shared_ptr<const Table>* const table : {&masked.before, &masked.after}) {
      if (*table) *table = std::make_shared<const Table>(masks().applied_to(**table));
    }
    format_->encode_ddl(masked, may_show_value(change) ? kWithheldStatement : sql, envelope, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    format_->encode_truncate(masks().applied_to(table), envelope, out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    format_->encode_partition_change(masks().applied_to(table), change, envelope, out);
  }

  void encode_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope,
                            MessageBatch& out) override {
    format_->encode_snapshot_edge(edge, masks().applied_to(table), envelope, out);
  }

 private:
  static constexpr std::string_view kWithheldStatement = "/* withheld, since the table has a mask */";

  [[nodiscard]] const MaskRules& masks() const { return transforms_.masks(); }

  // A default, a label, a check or a partition's bound can be such a value.
  [[nodiscard]] bool may_show_value(const DdlChange& change) const {
    if (change.name.table.empty() || change.kind == DdlChange::Kind::kTableDrop) return false;
    if (!change.after) return masks().may_cover(change.name) || masks().may_cover(change.new_name);
    return masks().masks_column_of(*change.after) ||
           (change.before && masks().masks_column_of(*change.before));
  }

  Transforms transforms_;
};

}  // namespace

std::unique_ptr<Format> with_masks(std::unique_ptr<Format> format, const Transforms& transforms) {
  return transforms.masks().empty() ? std::move(format)
                                    : std::make_unique<MaskedFormat>(std::move(format), transforms);
}

}  // namespace rowcast
