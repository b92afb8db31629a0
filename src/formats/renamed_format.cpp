#include <fmt/format.h>

#include "forwarding_format.h"
#include "rowcast/formats/formats.h"
#include "rowcast/transform/shard_rows.h"

namespace rowcast {
namespace {

class ShardEncoder final : public RowEncoder {
 public:
  ShardEncoder(const Projection& projection, Format& format)
      : rows_(*projection.plan, projection.transforms.names()) {
    const auto extended = std::make_shared<Projection>(projection);
    extended->plan = rows_.plan();
    extended->kept_columns.push_back(extended->columns.size());
    extended->columns.emplace_back();
    encoder_ = format.compile(extended);
  }

  void recount(const RowMap& row) override { encoder_->recount(rows_.apply(row)); }

 private:
  void append(const RowMap& row, MessageBatch& out) override { encoder_->encode(rows_.apply(row), out); }

  ShardRows rows_;
  std::unique_ptr<RowEncoder> encoder_;
};

// A projection has the new name for its rows, and this gives it to all else. No message about a shard may
// read as if it were about the whole merged table, since a consumer would then empty, drop or alter that.
class RenamedFormat final : public ForwardingFormat {
 public:
  RenamedFormat(std::unique_ptr<Format> format, Transforms transforms)
      : ForwardingFormat(std::move(format)), transforms_(std::move(transforms)) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    if (!names().is_shard(projection->table().name)) return format_->compile(std::move(projection));
    return std::make_unique<ShardEncoder>(*projection, *format_);
  }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    if (names().is_shard(change.name) || names().is_shard(change.new_name))
      return encode_shard_ddl(change, sql, envelope, out);
    // The message about a database does not reach the tables that have left it.
    for (const std::shared_ptr<const Table>& table : change.dropped) {
      const TableName name = names().of(table->name);
      if (!names().is_shard(table->name) && name.database == names().of(change.name).database) continue;
      encode_ddl({DdlChange::Kind::kTableDrop, table->name, table->name, nullptr, table},
                 "DROP TABLE " + name.quoted(), envelope, out);
    }
    format_->encode_ddl(renamed(change), sql, envelope, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    if (names().is_shard(table.name))
      return encode_removal(table, PartitionChange::Kind::kShardTruncate, envelope, out);
    format_->encode_truncate(renamed(table), envelope, out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    PartitionChange told = change;
    if (change.partner) told.partner = names().of(*change.partner);
    told.sql = names().statement(change.sql, {});
    if (names().is_shard(table.name)) {
      const std::string id = names().shard_id(table.name);
      for (std::string& partition : told.partitions) partition = fmt::format("{}/{}", id, partition);
      if (told.partitions.empty()) told.partitions = {id};
      told.sql = fmt::format("ALTER TABLE {} TRUNCATE PARTITION {}", names().of(table.name).quoted(),
                             quote_identifier(told.partitions.front()));
      told.is_announced = false;
    }
    format_->encode_partition_change(renamed(table), told, envelope, out);
  }

  void encode_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope,
                            MessageBatch& out) override {
    format_->encode_snapshot_edge(edge, renamed(table), envelope, out);
  }

 private:
  [[nodiscard]] const TableNames& names() const { return transforms_.names(); }

  [[nodiscard]] Table renamed(const Table& source) const {
    Table table = names().with_source_column(source);
    table.source_name = std::exchange(table.name, names().of(source.name));
    return table;
  }

  [[nodiscard]] DdlChange renamed(DdlChange change) const {
    change.name = names().of(change.name);
    change.new_name = names().of(change.new_name);
    for (std::shared_ptr<const Table>* const table : {&change.before, &change.after}) {
      if (*table) *table = std::make_shared<const Table>(renamed(**table));
    }
    return change;
  }

  void encode_removal(const Table& shard, PartitionChange::Kind kind, const Envelope& envelope,
                      MessageBatch& out) {
    const std::string id = names().shard_id(shard.name);
    format_->encode_partition_change(
        renamed(shard), {.kind = kind, .partitions = {id}, .sql = shard_removal(names().of(shard.name), id)},
        envelope, out);
  }

  void encode_shard_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                        MessageBatch& out) {
    const bool is_dropped = change.kind == DdlChange::Kind::kTableDrop;
    const bool leaves =
        names().is_shard(change.name) && change.name != change.new_name && !change.is_replaced;
    // A first start makes up a DROP before each table's CREATE.
    if ((is_dropped || leaves) && !envelope.is_snapshot) {
      encode_removal(change.before ? *change.before : Table{change.name}, PartitionChange::Kind::kShardDrop,
                     envelope, out);
    }
    if (is_dropped || !names().is_shard(change.new_name)) return;
    DdlChange told = renamed(change);
    if (told.name != told.new_name) told.before = nullptr;
    told.name = told.new_name;
    std::string comment = fmt::format("{}: {}", names().shard_id(change.new_name), sql);
    for (std::size_t at = 0; (at = comment.find("*/", at)) != std::string::npos;) comment.insert(++at, " ");
    format_->encode_ddl(told, fmt::format("/* {} */", comment), envelope, out);
  }

  Transforms transforms_;
};

}  // namespace

std::unique_ptr<Format> with_new_names(std::unique_ptr<Format> format, const Transforms& transforms) {
  return transforms.names().empty() ? std::move(format)
                                    : std::make_unique<RenamedFormat>(std::move(format), transforms);
}

}  // namespace rowcast
