#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// What becomes of the source's key if it has an excluded column.
enum class HiddenKey { kKept, kLeftOut };

// The source's table as the copy has it: without excluded columns, and with what tells its rows apart as its
// primary key. A TEXT or BLOB column of which the key has only a prefix gets that as its length.
Table copied_shape(const Table& source, const CopyConfig& config, HiddenKey hidden_key = HiddenKey::kKept);

// An existing table goes on with the key that it has. Throws Error if rows would merge in that.
HiddenKey hidden_key_in(const Table& target, const Table& source, const CopyConfig& config,
                        const Dialect& dialect);

// Tells one column's mask and secret from others. It is empty if the column has no mask.
std::string mask_digest(const TableName& source, const std::string& column, const CopyConfig& config);
// Joins those of a table with kDigestJoint, and one for the secret of any excluded columns in the copy's key.
std::string hashing_of(const Table& copied, const TableName& source, const CopyConfig& config);
constexpr char kDigestJoint = '+';
[[noreturn]] void fail_on_other_hashing(const TableName& source, const CopyConfig& config);

}  // namespace rowcast::sql
