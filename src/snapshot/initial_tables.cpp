#include "initial_tables.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/mysql/catalogue.h"

namespace rowcast {

std::vector<TableName> InitialTables::after(TableName name, std::size_t most) {
  if (!listed_) list();
  std::vector<TableName> names;
  for (std::optional<TableName> found; names.size() < most && (found = next(name));) {
    const auto table = schema_.find(*found);
    const bool is_wanted = filter_.may_copy(*found) && !(table && table->sequence);
    if (is_wanted && !table && has_ddl_since_listing_) {
      list();  // It may be gone.
      continue;
    }
    name = std::move(*found);
    if (is_wanted && is_logged(name.database)) names.push_back(name);
  }
  return names;
}

bool InitialTables::is_logged(const std::string& database) const {
  if (source_->logged_databases().has(database)) return true;
  log::warn_once(fmt::format("The database {} is not copied, because {} keeps its changes out of the binlog.",
                             quote_identifier(database), source_->logged_databases().setting()));
  return false;
}

void InitialTables::list() {
  std::vector<TableName> all;
  try {
    all = Catalogue(source_->twin()->sql()).table_names();
  } catch (const QueryError& refusal) {
    throw ConnectionLost("Cannot list the tables for the initial snapshot: {}.", refusal.what());
  }
  listed_.emplace();
  for (const TableName& each : all) listed_->emplace(schema_.key_of(each), each);
  has_ddl_since_listing_ = false;
}

std::optional<TableName> InitialTables::next(const TableName& name) const {
  const auto tracked = schema_.table_after(name);
  const auto listed = listed_->upper_bound(schema_.key_of(name));
  if (listed != listed_->end() && (!tracked || listed->first < schema_.key_of(tracked->name)))
    return listed->second;
  return tracked ? std::optional(tracked->name) : std::nullopt;
}

// One statement can move a table several times, as a swap does, so only its first and last names count.
std::vector<TableName> InitialTables::follow_renames(const Statement& statement, const TableName& reached) {
  struct Move {
    TableName from;
    TableName to;
  };
  std::map<TableName, Move> moves;  // By the key of `to`.
  for (const auto& [from, to] : statement.renames) {
    const auto earlier = moves.extract(schema_.key_of(from));
    moves[schema_.key_of(to)] = {earlier ? earlier.mapped().from : from, to};
  }
  has_ddl_since_listing_ |= !statement.effects.empty();
  const auto is_passed = [&](const TableName& name) {
    return filter_.may_copy(name) && schema_.key_of(name) <= schema_.key_of(reached);
  };
  std::vector<TableName> slipped;
  for (const auto& [key, move] : moves) {
    if (listed_) listed_->emplace(key, move.to);
    if (!is_passed(move.from) && is_passed(move.to)) slipped.push_back(move.to);
  }
  return slipped;
}

}  // namespace rowcast
