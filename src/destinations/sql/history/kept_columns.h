#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A table that keeps old rows has these columns beside the source's. Its primary key is the source's key,
// then with history kPastColumn, and then kRowColumn.
constexpr const char* kDeletedMark = "_deleted";
constexpr const char* kChangedAtColumn = "_changed_at";
constexpr const char* kValidFromColumn = "_valid_from";
constexpr const char* kValidToColumn = "_valid_to";
constexpr const char* kRevisionColumn = "_revision";
// A row's versions share this number. It tells rows apart that have no key, or keys that the target takes
// for equal, or that came under an earlier key of the table.
constexpr const char* kRowColumn = "_rowcast_row";
// It is 0 in a row's latest version, which is so found without reading the others. They have their revision.
constexpr const char* kPastColumn = "_rowcast_past";
// It has the number of the snapshot, if any, during which the row was last known to exist.
constexpr const char* kSnapshotColumn = "_rowcast_snapshot";

// Whether a source column of that name could be taken for an added one.
bool is_name_of_added_column(std::string_view name, Keep keep);
// Takes the result of copied_shape(), and returns the table to create.
Table with_added_columns(Table shape, Keep keep, const DialectKind& kind);
// Takes the result of describe(), and hides the added columns, if it has them.
TargetTable without_added_columns(TargetTable described);

// Returns what follows FROM in a query for the latest version of each row, deleted or not. It ends in a WHERE
// clause.
std::string latest_versions(const Dialect& dialect, const TargetTable& table);
// Returns the test that such a version is current.
std::string is_not_deleted(const Dialect& dialect, Keep keep);

// Returns the test that any version is current.
std::string is_current(const Dialect& dialect, Keep keep);

// These convert between microseconds and the text of a time in UTC.
std::string time_text(std::int64_t microseconds);
std::int64_t parse_time_text(std::string_view text);

}  // namespace rowcast::sql
