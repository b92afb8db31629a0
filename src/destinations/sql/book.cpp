#include "rowcast/destinations/sql/book.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::sql {

Book::Book(Session& session, bool makes)
    : session_(session),
      place_(session.dialect().place_of({"", "rowcast_checkpoint"})),
      exists_(session.idle().describe(place_).has_value()) {
  if (exists_ || !makes) return;
  Table table;
  table.columns.push_back({.name = "name", .type = ColumnType::kVarChar, .length = 700});
  table.columns.push_back({.name = "value", .type = ColumnType::kLongText});
  table.columns.push_back({.name = "turn", .type = ColumnType::kBigInt});
  table.keys.push_back({.kind = KeyKind::kPrimary, .columns = {"name"}});
  try {
    session.run_beside({session.idle().create_namespace(place_), place_});
    session.run_beside({session.dialect().create_table(place_, table), place_});
    session.commit({}).get();
  } catch (const TargetLost&) {
    // An instance that started beside this one may have made it first.
    session.roll_back();
    if (!session.idle().describe(place_)) throw;
  }
  exists_ = true;
}

std::string Book::text(std::string_view value) const {
  return session_.dialect().literal({Value::Kind::kText, value});
}

std::string Book::read(const std::string& name) {
  Entry& entry = entries_[name] = {};
  if (!exists_) return "";
  for (const auto& row : session_.idle().query(
           fmt::format("SELECT value, turn FROM {} WHERE name = {} ORDER BY turn DESC LIMIT 1",
                       session_.dialect().qualified(place_), text(name)))) {
    entry = {row[0].value_or(""), parse_integer<std::uint64_t>(row[1].value_or("")).value_or(0)};
  }
  return entry.value;
}

const std::string& Book::recall(const std::string& name) {
  if (!entries_.contains(name)) read(name);
  return entries_[name].value;
}

std::string Book::insert(const std::string& name, const Entry& entry) const {
  const bool is_versioned = !session_.traits().has_transactions;
  return fmt::format("INSERT INTO {} (name, value, turn{}) VALUES ({}, {}, {}{})",
                     session_.dialect().qualified(place_), is_versioned ? ", _version" : "", text(name),
                     text(entry.value), entry.turn, is_versioned ? fmt::format(", {}", entry.turn) : "");
}

Statement Book::claim(const std::string& name, std::string value) {
  recall(name);
  Entry& entry = entries_[name];
  entry = {std::move(value), entry.turn + 1};
  if (entry.turn == 1 || !session_.traits().has_transactions) return {insert(name, entry), place_, true};
  return {fmt::format("UPDATE {} SET value = {}, turn = {} WHERE name = {} AND turn = {}",
                      session_.dialect().qualified(place_), text(entry.value), entry.turn, text(name),
                      entry.turn - 1),
          place_, true};
}

Statement Book::note(const std::string& name, std::string value) {
  recall(name);
  Entry& entry = entries_[name];
  entry = {std::move(value), entry.turn + 1};
  if (!exists_) return {};
  return {insert(name, entry) + session_.dialect().upsert_clause({"name"}, {"value", "turn"}), place_};
}

Statement Book::trial() const {
  return {fmt::format("INSERT INTO {0} (name, value, turn) SELECT name, value, turn FROM {0} WHERE 1 = 0",
                      session_.dialect().qualified(place_)),
          place_};
}

}  // namespace rowcast::sql
