#include "table_editor.h"

#include <fmt/format.h>

namespace rowcast::sql {

TableName work_table_for(const TableName& table, std::string_view purpose) {
  // This is FNV-1a, since a later run must find the same name.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : table.quoted()) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return {table.database, fmt::format("rowcast_{}_{:016x}", purpose, hash)};
}

}  // namespace rowcast::sql
