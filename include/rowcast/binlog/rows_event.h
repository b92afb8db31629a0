#pragma once
#include <cstddef>
#include <cstdint>

#include "rowcast/base/buffer.h"
#include "rowcast/binlog/event.h"

namespace rowcast {

enum class RowKind : std::uint8_t { kInsert, kUpdate, kDelete };

bool is_rows_event(EventType type);

// The table id that starts a rows event's body. Throws DecodeError.
std::uint64_t rows_event_table_id(Bytes body);

// Any of the rows events, split into its parts. It borrows them.
struct RowsEvent {
  RowKind kind = RowKind::kInsert;
  bool partial_json = false;
  bool checks_foreign_keys = true;  // Without the checks, a server does not cascade either.
  bool logs_cascades = false;       // From 9.6, MySQL has events for the rows that a cascade changes.
  std::size_t column_count = 0;
  Bytes before_columns;  // Bitmaps of the columns that each image holds.
  Bytes after_columns;
  Bytes rows;  // Followed by Buffer::kSlack readable bytes.
};

// `body` lies in a Buffer. MariaDB's compressed rows are expanded into `inflated`. Throws DecodeError.
RowsEvent read_rows_event(EventType type, Bytes body, Buffer& inflated);

}  // namespace rowcast
