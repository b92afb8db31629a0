#pragma once
#include "merge_records.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Returns the record with room for a shard, of which it takes what copied_shape() gives. Throws Error, with
// both definitions, if the shard has another key, or a column that no one type can hold with the others'.
MergeRecord with_shard(MergeRecord record, const Table& shard, TypeOrigin types, const CopyConfig& config);

}  // namespace rowcast::sql
