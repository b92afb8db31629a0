#pragma once
#include "rowcast/mysql/source.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/table_names.h"

namespace rowcast {

struct AnnouncedDdl {
  DdlChange change;
  std::string sql;
};

// The statements that would build the captured tables from nothing, which Debezium publishes at a first
// start. Their text is the server's of now, and their definitions are those of `schema`.
std::vector<AnnouncedDdl> announce_schema(Source& source, const Schema& schema, const Filter& filter,
                                          const TableNames& names);

}  // namespace rowcast
