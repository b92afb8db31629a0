#include "versions.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::sql {

std::uint64_t highest_version(Dialect& dialect, const TableName& target_name) {
  const Rows rows =
      dialect.query(fmt::format("SELECT max({}) FROM {}", kVersionColumn, dialect.qualified(target_name)));
  // A change takes two values of the column: one to end the old row, and one for the new.
  return rows.empty() ? 0 : parse_integer<std::uint64_t>(rows[0][0].value_or("")).value_or(0) / 2;
}

std::uint64_t Versions::offset_for(const TableName& target_name, std::uint64_t number,
                                   std::uint64_t generation) {
  if (std::exchange(generation_, generation) != generation) offsets_.clear();
  if (const auto known = offsets_.find(target_name); known != offsets_.end()) return known->second;
  const std::string entry = metadata_.read(entry_of(target_name));
  // A replay gets the versions of the first time, so that it changes nothing.
  if (!series_.empty() && entry.starts_with(series_ + ' '))
    return offsets_[target_name] = parse_integer<std::uint64_t>(entry.substr(series_.size() + 1)).value_or(0);
  const std::uint64_t highest = highest_version(session_.idle(), target_name);
  const std::uint64_t offset = number > highest ? 0 : ((highest - number) / kVersionStep + 1) * kVersionStep;
  const std::string next = series_.empty() ? "" : fmt::format("{} {}", series_, offset);
  if (next != entry) session_.run_beside(metadata_.upsert(entry_of(target_name), next));
  return offsets_[target_name] = offset;
}

}  // namespace rowcast::sql
