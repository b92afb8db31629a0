#pragma once
#include "rowcast/destinations/sql/sql_producer.h"
#include "rowcast/options/options.h"
#include "rowcast/row/filter.h"

// What the options say of a copy, for the daemon, `apply` and `verify`.
namespace rowcast::sql {

Url target_url(const Options& options);
// The filter must outlive the result.
CopyConfig copy_config(const Options& options, const Filter& filter);
Cadence copy_cadence(const Options& options);

// Leaves out the server's own databases, and the copy itself if it is on the source. Returns false if it
// could not ask the servers whether it is.
bool narrow_to_copy(const Options& options, Filter& filter);

}  // namespace rowcast::sql
