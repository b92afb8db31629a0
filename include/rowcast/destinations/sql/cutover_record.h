#pragma once
#include "rowcast/destinations/sql/copy.h"

// The entry in the metadata table that hands a copy's tables over to an application.
namespace rowcast::sql {

enum class CutoverStage {
  kNone,
  kBegun,  // The tables may have some of their constraints. Only a cutover still brings changes to them.
  kDone,   // An application may be writing to the tables, so nothing brings changes to them.
};

CutoverStage cutover_stage(MetadataTable& metadata, const std::string& client_id);
// `tables` have the source's names.
TargetStatement record_cutover(MetadataTable& metadata, const std::string& client_id, CutoverStage stage,
                               const std::vector<TableName>& tables);

// Throws Error if this writer's client_id, or a table that it captures, has been cut over.
void refuse_after_cutover(MetadataTable& metadata, const CopyConfig& config);

}  // namespace rowcast::sql
