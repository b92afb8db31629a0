#pragma once
#include <string>
#include <vector>

#include "rowcast/binlog/range.h"
#include "rowcast/mysql/source.h"
#include "rowcast/pipeline/outlet.h"
#include "rowcast/replicator/pipeline_config.h"

// One pass over a range of the binlog, with no state. On a failure, the changes before it have been
// delivered.
namespace rowcast {

void dump_files(const std::vector<std::string>& paths, const Range& range, const PipelineConfig& config,
                const Outlet& outlet);

void dump_server(Source& source, const Range& range, const PipelineConfig& config, const Outlet& outlet);

// A table's rows as a snapshot gives them, with no stream beside it. The server needs no binlog.
void dump_table(Source& source, const TableName& name, const std::string& where,
                std::uint64_t rows_per_second, const PipelineConfig& config, const Outlet& outlet);

}  // namespace rowcast
