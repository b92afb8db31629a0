#include "rowcast/binlog/rows_event.h"

#include <optional>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/binlog/inflate.h"

namespace rowcast {
namespace {

constexpr std::uint16_t kNoForeignKeyChecks = 0x02;
constexpr std::uint16_t kSqlForeignKeys = 0x10;

struct Layout {
  RowKind kind;
  bool has_extra_header;
  bool compressed;
};

std::optional<Layout> layout_of(EventType type) {
  struct Family {
    EventType insert;  // The update and the delete have the next two codes.
    bool has_extra_header;
    bool compressed;
  };
  static constexpr Family kFamilies[] = {
      {EventType::kWriteRows, true, false},
      {EventType::kWriteRowsV1, false, false},
      {EventType::kCompressedWriteRowsV1, false, true},
      {EventType::kCompressedWriteRows, true, true},
  };
  if (type == EventType::kPartialUpdateRows) return Layout{RowKind::kUpdate, true, false};
  for (const Family& family : kFamilies) {
    const unsigned kind = static_cast<unsigned>(type) - static_cast<unsigned>(family.insert);
    if (kind < 3) return Layout{static_cast<RowKind>(kind), family.has_extra_header, family.compressed};
  }
  return std::nullopt;
}

}  // namespace

bool is_rows_event(EventType type) { return layout_of(type).has_value(); }

std::uint64_t rows_event_table_id(Bytes body) { return ByteReader(body).uint_le(6, "the table id"); }

RowsEvent read_rows_event(EventType type, Bytes body, Buffer& inflated) {
  const std::optional<Layout> layout = layout_of(type);
  if (!layout) throw DecodeError("an event of type {} holds no rows", static_cast<int>(type));

  ByteReader reader(body);
  reader.skip(6, "the table id");
  const std::uint16_t flags = reader.u16("the flags");
  if (layout->has_extra_header) {
    const std::size_t size = reader.u16("the size of the extra header");
    if (size < 2) throw DecodeError("the extra header claims {} bytes, fewer than its own size field", size);
    reader.skip(size - 2, "the extra header");
  }

  RowsEvent event;
  event.kind = layout->kind;
  event.checks_foreign_keys = (flags & kNoForeignKeyChecks) == 0;
  event.logs_cascades = (flags & kSqlForeignKeys) != 0;
  event.partial_json = type == EventType::kPartialUpdateRows;
  event.column_count = reader.packed("the column count");
  const std::size_t bitmap_bytes = event.column_count / 8 + (event.column_count % 8 != 0 ? 1 : 0);
  if (event.kind != RowKind::kInsert) event.before_columns = reader.take(bitmap_bytes, "the column bitmap");
  if (event.kind != RowKind::kDelete) event.after_columns = reader.take(bitmap_bytes, "the column bitmap");
  event.rows = reader.rest();
  if (layout->compressed) {
    inflated.clear();
    inflate_event_block(event.rows, inflated);
    event.rows = inflated.bytes();
  }
  return event;
}

}  // namespace rowcast
