#pragma once
#include "rowcast/formats/format.h"
#include "rowcast/transform/script.h"
// These run the config's script on changes that are no rows. Without a script, they leave the change alone.

namespace rowcast {

const ScriptResult& process_ddl(const OutputConfig& config, const DdlChange& change, std::string_view sql,
                                const Envelope& envelope);
// A TRUNCATE or a change of partitions goes to the script as a row without columns, so that it is routed or
// suppressed with its table. `members` are more facts in JSON, each followed by a comma.
const ScriptResult& process_notice(const OutputConfig& config, const TableName& table, std::string_view type,
                                   std::string_view members, const Envelope& envelope);

// Returns such members for a change of partitions.
std::string partition_members(const PartitionChange& change);

}  // namespace rowcast
