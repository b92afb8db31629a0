#pragma once
#include "../migrations/refiller.h"

namespace rowcast::sql {

// Replaces the values that the copy's tables got before their columns had masks, in old versions and in the
// copies of dropped tables too. Throws Error for a table that was written under masks which no longer hold.
void apply_new_masks(const CopyConfig& config, TargetSession& session, Tables& tables, Refiller& refiller);

}  // namespace rowcast::sql
