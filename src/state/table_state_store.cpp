#include "table_state_store.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/base/error.h"
#include "rowcast/io/failpoint.h"

namespace rowcast {
namespace {

constexpr std::uint64_t kForever = std::numeric_limits<std::int64_t>::max();

std::string serialize(const Database& database) {
  nlohmann::json stored = {{"name", database.name}};
  if (database.charset != nullptr) stored["charset"] = database.charset->name();
  if (!database.collation.empty()) stored["collation"] = database.collation;
  return compact_json(stored);
}

Database deserialize_database(std::string_view text) {
  const auto stored = nlohmann::json::parse(text);
  return {stored.at("name"), Charset::named(stored.value("charset", "")), stored.value("collation", "")};
}

}  // namespace

std::optional<Checkpoint> TableStateStore::checkpoint() {
  std::optional<Checkpoint> found;
  read([&](StateConnection& sql) {
    sql.each(fmt::format("SELECT checkpoint FROM {} WHERE {} AND checkpoint IS NOT NULL", tables_.checkpoint,
                         tables_.is_own_row),
             [&](const StateConnection::Row& row) { found = deserialize_checkpoint(row.text(0)); });
  });
  return found;
}

bool TableStateStore::has_schema(std::uint64_t id) {
  bool found = id == 0;
  read([&](StateConnection& sql) {
    found |= sql.number(fmt::format("SELECT 1 FROM {} WHERE {} AND id = {}", tables_.versions,
                                    tables_.is_own_row, id)) != 0;
  });
  return found;
}

void TableStateStore::load_schema(std::uint64_t id, Schema& schema) {
  const auto put = [&](const StateConnection::Row& row) {
    if (row.text(0).empty()) {
      schema.put(deserialize_database(row.text(1)));
    } else {
      schema.put(deserialize_table(row.text(1)));
    }
    schema.commit();
  };
  read([&](StateConnection& sql) {
    sql.each(fmt::format("SELECT table_name, definition FROM {0} WHERE {1} AND +until > {2} AND since <= {2}",
                         tables_.definitions, tables_.is_own_row, id),
             put);
  });
}

std::optional<SchemaVersion> TableStateStore::nearest_version(const Position& position) {
  std::optional<SchemaVersion> version;
  const auto consider = [&](const StateConnection::Row& row) {
    SchemaVersion stored{row.number(0), deserialize_position(row.text(1))};
    if (!version || position.has_reached(stored.position)) version = std::move(stored);
  };
  read([&](StateConnection& sql) {
    sql.each(
        fmt::format("SELECT id, position FROM {} WHERE {} ORDER BY id", tables_.versions, tables_.is_own_row),
        consider);
  });
  return version;
}

void TableStateStore::save_history(std::span<const SchemaVersion> versions) {
  if (!read_only_) transact([&](StateConnection& sql) { append(sql, versions); });
}

void TableStateStore::save(const Checkpoint& checkpoint, std::span<const SchemaVersion> versions) {
  if (read_only_) return;
  transact([&](StateConnection& sql) {
    append(sql, versions);
    end_history_at(sql, checkpoint.schema_id);
    if (checkpoint.schema_id > max_schemas_) {
      const std::uint64_t oldest_kept = checkpoint.schema_id - max_schemas_ + 1;
      sql.run(fmt::format("DELETE FROM {} WHERE {} AND id < {}", tables_.versions, tables_.is_own_row,
                          oldest_kept));
      sql.run(fmt::format("DELETE FROM {} WHERE {} AND until <= {}", tables_.definitions, tables_.is_own_row,
                          oldest_kept));
    }
    failpoint("state-history-written");
    write_checkpoint(sql, sql.literal(serialize(checkpoint)));
    failpoint("state-checkpoint-written");
  });
}

void TableStateStore::append(StateConnection& sql, std::span<const SchemaVersion> versions) const {
  if (versions.empty()) return;
  end_history_at(sql, versions.front().id - 1);
  for (const SchemaVersion& version : versions) {
    sql.run(fmt::format("INSERT INTO {} VALUES ({}{}, {})", tables_.versions, tables_.row_prefix, version.id,
                        sql.literal(serialize(version.position))));
    for (const SchemaEdit& edit : version.edits) {
      const std::string database = sql.literal(edit.key.database);
      const std::string table = sql.literal(edit.key.table);
      if (version.id > 1) {
        sql.run(fmt::format(
            "UPDATE {} SET until = {} WHERE {} AND until = {} AND database_name = {} AND table_name = {}",
            tables_.definitions, version.id, tables_.is_own_row, kForever, database, table));
      }
      if (!edit.database && !edit.table) continue;
      sql.run(fmt::format("INSERT INTO {} VALUES ({}{}, {}, {}, {}, {})", tables_.definitions,
                          tables_.row_prefix, database, table, version.id, kForever,
                          sql.literal(edit.table ? serialize(*edit.table) : serialize(*edit.database))));
    }
  }
}

void TableStateStore::end_history_at(StateConnection& sql, std::uint64_t id) const {
  const std::uint64_t last =
      sql.number(fmt::format("SELECT max(id) FROM {} WHERE {}", tables_.versions, tables_.is_own_row));
  if (last < id) {
    throw Error(
        "The state has lost its last schema changes, as it can in a failover. Start rowcast again: it goes "
        "on from the position that the state still has.");
  }
  if (last == id) return;
  sql.run(fmt::format("DELETE FROM {} WHERE {} AND id > {}", tables_.versions, tables_.is_own_row, id));
  sql.run(fmt::format("DELETE FROM {} WHERE {} AND since > {}", tables_.definitions, tables_.is_own_row, id));
  sql.run(fmt::format("UPDATE {0} SET until = {3} WHERE {1} AND until > {2} AND until < {3}",
                      tables_.definitions, tables_.is_own_row, id, kForever));
}

}  // namespace rowcast
