#include <cstdlib>

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/formats/format.h"
#include "rowcast/formats/json_syntax.h"
#include "rowcast/row/row_cursor.h"

namespace rowcast {
namespace {

enum Option : std::uint8_t { kMariadb = 1, kDeclaredTypes = 2, kVersioned = 4, kTrimmed = 8, kRouted = 16 };

// Gives the table, wherever it still fits the map, the types that only a definition can tell.
void declare_types(const TableMap& map, Table& table) {
  for (std::size_t i = 0; i < table.columns.size() && i < 8; ++i) {
    for (const ColumnType type : {table.columns[i].type, ColumnType::kJson, ColumnType::kUuid,
                                  ColumnType::kInet4, ColumnType::kInet6}) {
      Table declared = table;
      declared.columns[i].type = type;
      declared.columns[i].scale = static_cast<std::uint8_t>(i);
      if (!find_mismatch(map, declared)) table = std::move(declared);
    }
  }
}

Table table_for(const TableMap& map, unsigned options) {
  Table table = table_from_map(map, nullptr);
  if (!map.has_names && find_mismatch(map, table)) std::abort();
  if ((options & kDeclaredTypes) != 0 && map.columns.size() < 64) declare_types(map, table);
  if ((options & kVersioned) != 0 && !table.system_versioned) {
    table.system_versioned = true;
    table.columns.back().period_role = PeriodRole::kRowEnd;
  }
  return table;
}

void require_one_line_of_json(std::string_view value) {
  std::string_view rest = value;
  if (take_json_value(rest).empty() || !rest.empty() || value.find('\n') != std::string_view::npos ||
      Charset::utf8mb4().to_utf8(value) != value) {
    std::abort();
  }
}

// The input is a byte of options, an event type, a TABLE_MAP's size in one byte, its body, then the event's.
void run(ByteReader input) {
  const unsigned options = input.u8("the options");
  const EventType type{input.u8("the event type")};
  const ServerVersion server =
      (options & kMariadb) != 0 ? ServerVersion{true, 110800} : ServerVersion{false, 90000};
  const TableMap map = read_table_map(input.take(input.u8("the size"), "the table map"), server);
  const auto table = std::make_shared<Table>(table_for(map, options));
  if (find_mismatch(map, *table)) return;

  OutputConfig config;
  config.null_zerodates = config.camel_case = config.primary_keys = (options & kTrimmed) != 0;
  config.nulls = !config.null_zerodates;
  config.routing = {.enabled = (options & kRouted) != 0, .partition_by = PartitionBy::kPrimaryKey};
  const auto format = make_maxwell_format(config);
  const auto plan = compile_plan(map, table);
  const auto encoder = format->compile(Transforms().project(plan));

  Buffer inflated;
  const Envelope envelope;
  RowCursor cursor(*plan, read_rows_event(type, input.rest(), inflated));
  for (RowSlot slot; cursor.next(slot);) {
    MessageBatch batch;
    slot.row.envelope = &envelope;
    encoder->encode(slot.row, batch);
    if (config.routing.enabled) require_one_line_of_json(batch.key(batch.messages[0]));
    const std::size_t start = config.routing.enabled ? batch.messages[0].value_start : 0;
    require_one_line_of_json(batch.bytes.text().substr(start, batch.bytes.size() - start - 1));
  }
}

}  // namespace
}  // namespace rowcast

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rowcast::Buffer input;
  input.append(rowcast::Bytes(data, size));
  try {
    rowcast::run(rowcast::ByteReader(input.bytes()));
  } catch (const rowcast::Error&) {
    // A refusal is the right answer to damage.
  }
  return 0;
}
