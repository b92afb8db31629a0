#include "rowcast/destinations/sql/metadata_table.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::sql {

MetadataTable::MetadataTable(TargetSession& session, IfMissing if_missing)
    : session_(session),
      target_name_(session.dialect().target_name_of({"", kName})),
      exists_(session.idle().describe(target_name_).has_value()) {
  if (exists_ || if_missing == IfMissing::kReadAsEmpty) return;
  Table table;
  table.columns.push_back({.name = "name", .type = ColumnType::kVarChar, .length = 700});
  table.columns.push_back({.name = "value", .type = ColumnType::kLongText});
  table.columns.push_back({.name = "turn", .type = ColumnType::kBigInt});
  table.keys.push_back({.kind = KeyKind::kPrimary, .columns = {"name"}});
  try {
    session.run_beside({session.idle().create_namespace(target_name_), target_name_});
    session.run_beside({session.dialect().create_table(target_name_, table), target_name_});
    session.commit({}).get();
  } catch (const TargetLost&) {
    // An instance that started beside this one may have made it first.
    session.roll_back();
    if (!session.idle().describe(target_name_)) throw;
  }
  exists_ = true;
}

std::string MetadataTable::text(std::string_view value) const {
  return session_.dialect().literal({Value::Kind::kText, value});
}

std::string MetadataTable::read(const std::string& name) {
  Entry& entry = entries_[name] = {};
  if (!exists_) return "";
  for (const auto& row : session_.idle().query(
           fmt::format("SELECT value, turn FROM {} WHERE name = {} ORDER BY turn DESC LIMIT 1",
                       session_.dialect().qualified(target_name_), text(name)))) {
    entry = {row[0].value_or(""), parse_integer<std::uint64_t>(row[1].value_or("")).value_or(0)};
  }
  return entry.value;
}

std::map<std::string, std::string> MetadataTable::read_all(std::string_view prefix) {
  std::map<std::string, std::string> found;
  if (!exists_) return found;
  for (const auto& row : session_.idle().query(
           fmt::format("SELECT name, value, turn FROM {} WHERE name LIKE {} ORDER BY turn",
                       session_.dialect().qualified(target_name_), text(fmt::format("{}%", prefix))))) {
    const std::string name = row[0].value_or("");
    found[name] = row[1].value_or("");
    entries_[name] = {found[name], parse_integer<std::uint64_t>(row[2].value_or("")).value_or(0)};
  }
  std::erase_if(found, [](const auto& entry) { return entry.second.empty(); });
  return found;
}

const std::string& MetadataTable::cached(const std::string& name) {
  if (!entries_.contains(name)) read(name);
  return entries_[name].value;
}

MetadataRow MetadataTable::revise(const std::string& name, std::string value) {
  cached(name);
  Entry& entry = entries_[name];
  entry = {std::move(value), entry.revision + 1};
  return {session_.dialect().qualified(target_name_), text(name), text(entry.value), entry.revision};
}

TargetStatement MetadataTable::compare_and_set(const std::string& name, std::string value) {
  return {.text = session_.dialect().compare_and_set_metadata(revise(name, std::move(value))),
          .subject = target_name_,
          .is_compare_and_set = true};
}

TargetStatement MetadataTable::upsert(const std::string& name, std::string value) {
  const MetadataRow row = revise(name, std::move(value));
  if (!exists_) return {};
  return {session_.dialect().upsert_metadata(row), target_name_};
}

TargetStatement MetadataTable::write_probe() const {
  return {fmt::format("INSERT INTO {0} (name, value, turn) SELECT name, value, turn FROM {0} WHERE 1 = 0",
                      session_.dialect().qualified(target_name_)),
          target_name_};
}

}  // namespace rowcast::sql
