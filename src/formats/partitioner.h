#pragma once
#include <optional>
#include <string>
#include <vector>

#include "rowcast/transform/projection.h"
#include "value_writer.h"

namespace rowcast {

// A column whose value is wanted apart from `data`.
struct PickedColumn {
  std::size_t index;
  ValueWriter writer;
};

// The partition hash that all of a table's rows have by that rule, if they have the same. They are
// published under `name`.
std::optional<std::int32_t> constant_partition_hash(PartitionHash kind, PartitionBy by, const Table& table,
                                                    const TableName& name);

// Gives the partition hash of one plan's rows.
class Partitioner {
 public:
  Partitioner(const Projection& projection, const OutputConfig& config, Buffer& scratch);

  // Throws DecodeError.
  std::int32_t hash(const RowMap& row);

 private:
  // Leaves the values' text in `text_`, and returns whether there is any.
  bool join_values(const std::vector<PickedColumn>& columns, const RowMap& row);
  std::string_view number_text(std::optional<std::uint64_t> number);

  PartitionHash kind_;
  PartitionBy by_;  // This rule holds if `listed_` yields nothing.
  std::vector<PickedColumn> listed_;
  std::vector<PickedColumn> key_;
  std::optional<std::int32_t> constant_;  // It is set where `by_` gives the same hash for every row.
  Buffer text_;
};

}  // namespace rowcast
