#include "table_owners.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/schema/quoted_name.h"

namespace rowcast::sql {
namespace {

Owner owner_in(const std::string& entry) {
  const std::size_t blank = entry.find(' ');
  const std::size_t colon = std::min(entry.find(':'), blank);
  return {entry.substr(blank + 1), entry.starts_with("made") || entry.starts_with("dropped"),
          entry.starts_with("dropped"), colon < blank ? entry.substr(colon + 1, blank - colon - 1) : "",
          entry.substr(0, colon).ends_with("+native") ? TableStyle::kNative : TableStyle::kPlain};
}

}  // namespace

std::string TableOwners::key_of(const TableName& target_name) const {
  return kind_.ignores_case_of_tables ? to_ascii_lower(target_name.quoted()) : target_name.quoted();
}

Owner TableOwners::of(const TableName& target_name) {
  return owner_in(metadata_.cached("table:" + key_of(target_name)));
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
  for (const auto& [name, entry] : metadata_.read_all("table:")) {
    if (fold_case(name) == fold_case("table:" + target_name.quoted())) return owner_in(entry);
  }
  return {};
}

std::map<TableName, Owner> TableOwners::by_source() {
  std::map<TableName, Owner> owners;
  for (const auto& entry : metadata_.read_all("table:")) {
    const Owner owner = owner_in(entry.second);
    std::string_view source = owner.source;
    const auto [known, is_new] = owners.try_emplace(take_quoted_table_name(source, ""), owner);
    if (!is_new && known->second.is_dropped) known->second = owner;
  }
  return owners;
}

}  // namespace rowcast::sql
