#pragma once
#include "../tables/tables.h"

namespace rowcast::sql {

// Throws Error if the table was made under another sql_keep. A verifier takes each table as it is.
void refuse_other_keep(const TargetTable& table, const CopyConfig& config, const Dialect& dialect);

// Does that for every captured table if the setting differs from the last run's, since a quiet table would
// otherwise seem to follow the new one. Records the setting.
void confirm_keep_setting(const CopyConfig& config, const std::string& stored_checkpoint,
                          TargetSession& session, MetadataTable& metadata, Tables& tables);

}  // namespace rowcast::sql
