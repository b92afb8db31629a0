#include "rowcast/formats/format.h"

#include "rowcast/binlog/position.h"

namespace rowcast {

void Format::encode_partition_change(const Table& table, const PartitionChange& /*change*/,
                                     const Envelope& envelope, MessageBatch& /*out*/) {
  throw Undeliverable(
      "{} lost or gained whole partitions at {}:{}, and this output_format has no message for that.",
      table.name.quoted(), envelope.file, envelope.offset);
}

}  // namespace rowcast
