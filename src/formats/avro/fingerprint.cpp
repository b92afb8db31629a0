#include "fingerprint.h"

#include <fmt/format.h>

#include <optional>

#include "record.h"
#include "rowcast/formats/avro_reader.h"

namespace rowcast {
namespace {

// The parts of a record that are the same on every server.
struct StableParts {
  std::string_view change;  // The encoded fields from `tableName` to `database`.
  bool is_snapshot = false;
  std::int64_t timestamp = 0;
  std::string_view gtid;
  std::string_view ddl;
};

void skip_image(AvroReader& reader) {
  if (reader.number() == 0) return;
  reader.items([&] {
    const char branch = reader.fixed(1).front();
    if (branch == kAvroLong) reader.number();
    if (branch == kAvroDouble) reader.fixed(sizeof(double));
    if (branch == kAvroBytes || branch == kAvroString) reader.counted();
  });
}

// It follows config/record.avsc. Throws DecodeError.
StableParts read_stable_parts(AvroReader& reader) {
  StableParts parts;
  reader.number();  // version
  reader.number();  // seqno
  const std::string_view from_name = reader.rest();
  reader.counted();  // tableName
  reader.number();   // operation
  reader.number();   // columnCount
  reader.items([&] {
    reader.counted();
    reader.number();
    reader.counted();
  });
  skip_image(reader);
  skip_image(reader);
  reader.items([&] { reader.number(); });  // missingBefore
  reader.items([&] { reader.number(); });  // missingAfter
  reader.flag();                           // commit
  parts.is_snapshot = reader.flag();
  reader.items([&] { reader.counted(); });  // keyColumns
  reader.counted();                         // database
  parts.change = from_name.substr(0, from_name.size() - reader.rest().size());
  parts.timestamp = reader.number();
  reader.counted();  // position
  if (reader.number() != 0) parts.gtid = reader.counted();
  if (reader.number() != 0) reader.number();  // xid
  if (reader.number() != 0) parts.ddl = reader.counted();
  return parts;
}

std::optional<StableParts> stable_parts_of(std::string_view value, AvroWrapping wrapping) {
  try {
    AvroReader reader(value);
    if (wrapping == AvroWrapping::kBlock) {
      if (reader.number() != 1) return std::nullopt;
      const std::int64_t size = reader.number();
      if (static_cast<std::size_t>(size) != reader.rest().size()) return std::nullopt;
    }
    const StableParts parts = read_stable_parts(reader);
    return reader.rest().empty() ? std::optional(parts) : std::nullopt;
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string avro_fingerprint(std::string_view value, AvroWrapping wrapping) {
  // Each server writes its own text for a DROP TABLE.
  constexpr std::string_view kDrop = "DROP TABLE ";
  const std::optional<StableParts> parts = stable_parts_of(value, wrapping);
  if (!parts) return std::string(value);
  return fmt::format("\n{} {} {} {}", parts->change, parts->is_snapshot ? 0 : parts->timestamp, parts->gtid,
                     parts->ddl.starts_with(kDrop) ? kDrop : parts->ddl);
}

LineKind avro_kind_of(std::string_view value, AvroWrapping wrapping) {
  const std::optional<StableParts> parts = stable_parts_of(value, wrapping);
  return parts && parts->is_snapshot ? LineKind::kSnapshotRow : LineKind::kChange;
}

}  // namespace rowcast
