#include "partitioner.h"

#include "partition_hash.h"

namespace rowcast {

std::optional<std::int32_t> constant_partition_hash(PartitionHash kind, PartitionBy by, const Table& table,
                                                    const TableName& name) {
  if (by == PartitionBy::kPrimaryKey && table.primary_key().empty())
    return partition_hash(kind, name.database + name.table);
  if (by == PartitionBy::kTable) return partition_hash(kind, name.table);
  if (by == PartitionBy::kDatabase || by == PartitionBy::kColumn) return partition_hash(kind, name.database);
  return std::nullopt;
}

Partitioner::Partitioner(const Projection& projection, const OutputConfig& config, Buffer& scratch)
    : kind_(config.routing.partition_hash), by_(config.routing.partition_by) {
  const Table& table = projection.table();
  const auto pick = [&](std::size_t i) {
    return PickedColumn{i, ValueWriter(projection.plan->columns[i], config, scratch)};
  };
  if (by_ == PartitionBy::kColumn) {
    by_ = config.routing.partition_fallback;
    for (const std::string& name : config.routing.partition_columns) {
      for (const std::size_t i : projection.kept_columns) {
        if (table.columns[i].name == name) listed_.push_back(pick(i));
      }
    }
  }
  if (by_ == PartitionBy::kPrimaryKey) {
    for (const std::size_t i : table.primary_key()) key_.push_back(pick(i));
  }
  constant_ = constant_partition_hash(kind_, by_, table, projection.name);
}

std::int32_t Partitioner::hash(const RowMap& row) {
  if (join_values(listed_, row)) return partition_hash(kind_, text_.text());
  if (constant_) return *constant_;
  switch (by_) {
    case PartitionBy::kPrimaryKey:
      return partition_hash(kind_, join_values(key_, row) ? text_.text() : "None");
    case PartitionBy::kTransactionId:
      return partition_hash(kind_, number_text(row.envelope->xid));
    case PartitionBy::kThreadId:
      return partition_hash(kind_, number_text(row.envelope->thread_id));
    default:  // It only looks random: a replay must reach the partition that can tell it for a repeat.
      return partition_hash(PartitionHash::kMurmur3, number_text(row.envelope->first_seqno + row.xoffset));
  }
}

bool Partitioner::join_values(const std::vector<PickedColumn>& columns, const RowMap& row) {
  text_.reset(kKeptScratchBytes);
  for (const PickedColumn& column : columns) {
    const Cell& cell = data_cell(row, column.index);
    if (!column.writer.is_null(cell)) append_value_text(row.plan->columns[column.index], cell, text_);
  }
  return !text_.empty();
}

std::string_view Partitioner::number_text(std::optional<std::uint64_t> number) {
  if (!number) return "null";
  text_.clear();
  append_number(*number, text_);
  return text_.text();
}

}  // namespace rowcast
