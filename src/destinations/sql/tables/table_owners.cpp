#include "table_owners.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/schema/quoted_name.h"

namespace rowcast::sql {

std::string TableOwners::key_of(const TableName& target_name) const {
  return kind_.ignores_case_of_tables ? to_ascii_lower(target_name.quoted()) : target_name.quoted();
}

Owner TableOwners::of(const TableName& target_name) {
  const std::string& entry = metadata_.cached("table:" + key_of(target_name));
  const std::size_t blank = entry.find(' ');
  const std::size_t colon = std::min(entry.find(':'), blank);
  return {entry.substr(blank + 1), entry.starts_with("made") || entry.starts_with("dropped"),
          entry.starts_with("dropped"), colon < blank ? entry.substr(colon + 1, blank - colon - 1) : "",
          entry.substr(0, colon).ends_with("+native") ? TableStyle::kNative : TableStyle::kPlain};
}

DdlStep TableOwners::record(const TableName& target_name, const Owner& owner) {
  const std::string entry = fmt::format("{}{}{}{} {}",
                                        owner.is_dropped ? "dropped"
                                        : owner.is_made  ? "made"
                                                         : "found",
                                        owner.style == TableStyle::kNative ? "+native" : "",
                                        owner.hashing.empty() ? "" : ":", owner.hashing, owner.source);
  return {metadata_.upsert("table:" + key_of(target_name), owner.source.empty() ? "" : entry).text,
          target_name};
}

Owner TableOwners::in_any_case(const TableName& target_name) {
  constexpr std::string_view kPrefix = "table:";
  for (const auto& entry : metadata_.read_all(kPrefix)) {
    std::string_view name = std::string_view(entry.first).substr(kPrefix.size());
    if (!entry.second.empty() && fold_case(name) == fold_case(target_name.quoted()))
      return of(take_quoted_table_name(name, ""));
  }
  return {};
}

}  // namespace rowcast::sql
