#include "maxwell_state.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

// A row of `positions` or `schemas`.
struct MaxwellPlace {
  std::uint64_t server_id = 0;
  Coordinates at;
  std::optional<GtidSet> gtids;
  std::uint64_t heartbeat = 0;
  std::uint64_t id = 0;
  std::uint64_t base_id = 0;
};

constexpr const char* kPlaceColumns =
    "server_id, binlog_file, binlog_position, gtid_set, last_heartbeat_read";

MaxwellPlace place_in(const StateConnection::Row& row) {
  MaxwellPlace place{row.number(0), {row.text(1), row.number(2)}, std::nullopt, row.number(4)};
  if (!row.is_null(3)) place.gtids = GtidSet::parse(row.text(3));
  return place;
}

// Reads the form of a DDL message's `def`. A table that this leaves in doubt is learnt in another way.
void put_definition(const nlohmann::json& definition, Schema& schema) {
  const auto charset_in = [](const nlohmann::json& object) {
    return object.contains("charset") && object["charset"].is_string()
               ? Charset::named(object["charset"].get<std::string>())
               : nullptr;
  };
  Table table{.name = {definition.at("database"), definition.at("table")}, .charset = charset_in(definition)};
  schema.erase(table.name);
  for (const nlohmann::json& stored : definition.at("columns")) {
    const auto type = type_named(
        stored.at("type") == "geomcollection" ? "geometrycollection" : stored.at("type").get<std::string>());
    if (!type) return;
    Column& column = table.columns.emplace_back(
        Column{.name = stored.at("name"), .type = *type, .charset = charset_in(stored)});
    column.is_unsigned = is_integer(*type) && !stored.value("signed", true);
    column.labels = stored.value("enum-values", std::vector<std::string>());
    if (has_time_of_day(*type)) column.scale = stored.value("column-length", std::uint8_t{0});
    if (is_binary_string(*type)) column.charset = &Charset::binary();
  }
  Key key{.name = "PRIMARY", .kind = KeyKind::kPrimary};
  for (const std::string& part : definition.value("primary-key", std::vector<std::string>())) {
    const auto column = table.find_column_in_any_case(part);
    if (!column) return;
    table.columns[*column].nullable = false;
    key.columns.push_back(table.columns[*column].name);
  }
  if (!key.columns.empty()) table.keys.push_back(std::move(key));
  schema.put(std::move(table));
}

void apply_delta(const nlohmann::json& delta, Schema& schema) {
  const std::string type = delta.at("type");
  const std::string database = delta.at("database");
  if (type == "database-drop") return schema.erase_database(database);
  if (type.starts_with("database-")) {
    if (delta.value("charset", nlohmann::json()).is_string())
      schema.put(Database{database, Charset::named(delta["charset"].get<std::string>())});
    return;
  }
  schema.erase({database, delta.at("table")});
  if (delta.contains("def")) put_definition(delta["def"], schema);
}

class MaxwellTables {
 public:
  MaxwellTables(StateConnection& sql, const std::string& database)
      : sql_(sql), database_(quote_identifier(database)) {}

  // The row for GTIDs has the server id 0.
  std::optional<MaxwellPlace> position(const std::string& client_id, std::uint64_t server_id) {
    std::optional<MaxwellPlace> newest;
    std::optional<std::uint64_t> other_server;
    sql_.each(fmt::format("SELECT {} FROM {}.positions WHERE client_id = {}", kPlaceColumns, database_,
                          sql_.literal(client_id)),
              [&](const StateConnection::Row& row) {
                MaxwellPlace place = place_in(row);
                if (place.server_id != 0 && place.server_id != server_id) {
                  other_server = place.server_id;
                } else if (!newest || place.heartbeat > newest->heartbeat) {
                  newest = std::move(place);
                }
              });
    if (newest || !other_server) return newest;
    throw BinlogRefused(
        "Maxwell's position is an offset in the binlog of the server with server_id {}, but this one has {}. "
        "Point rowcast at that server, or choose where to start with --init_position.",
        *other_server, server_id);
  }

  void load_schema(const MaxwellPlace& position, Schema& schema) {
    std::map<std::uint64_t, MaxwellPlace> versions;
    sql_.each(fmt::format("SELECT {}, id, base_schema_id FROM {}.`schemas` WHERE deleted = 0", kPlaceColumns,
                          database_),
              [&](const StateConnection::Row& row) {
                MaxwellPlace& version = versions[row.number(5)] = place_in(row);
                version.id = row.number(5);
                version.base_id = row.number(6);
              });
    std::vector<std::uint64_t> chain;
    for (std::uint64_t id = version_at(position, versions); id != 0; id = versions[id].base_id) {
      if (!versions.contains(id) || chain.size() > versions.size()) return;
      chain.push_back(id);
    }
    if (chain.empty()) return;
    load_snapshot(chain.back(), schema);
    for (auto id = chain.rbegin() + 1; id != chain.rend(); ++id) {
      sql_.each(
          fmt::format("SELECT deltas FROM {}.`schemas` WHERE id = {} AND deltas IS NOT NULL", database_, *id),
          [&](const StateConnection::Row& row) {
            for (const auto& delta : nlohmann::json::parse(row.text(0))) apply_delta(delta, schema);
          });
    }
  }

 private:
  static std::uint64_t version_at(const MaxwellPlace& position,
                                  const std::map<std::uint64_t, MaxwellPlace>& versions) {
    const MaxwellPlace* best = nullptr;
    for (const auto& [id, version] : versions) {
      if (position.server_id == 0) {
        if (position.gtids && version.gtids && position.gtids->contains(*version.gtids)) best = &version;
        continue;
      }
      // A delta has the offset at which its statement starts.
      const bool is_before = version.base_id == 0 ? version.at <= position.at : version.at < position.at;
      if (version.server_id != position.server_id || version.heartbeat > position.heartbeat || !is_before)
        continue;
      if (best == nullptr || std::tie(version.heartbeat, version.at) >= std::tie(best->heartbeat, best->at))
        best = &version;
    }
    return best == nullptr ? 0 : best->id;
  }

  void load_snapshot(std::uint64_t id, Schema& schema) {
    sql_.each(fmt::format("SELECT name, charset FROM {}.`databases` WHERE schema_id = {}", database_, id),
              [&](const StateConnection::Row& row) {
                schema.put(Database{row.text(0), Charset::named(row.text(1))});
              });
    nlohmann::json definition;
    std::uint64_t table_id = 0;
    sql_.each(
        fmt::format("SELECT t.id, d.name, t.name, t.charset, t.pk, c.name, c.coltype, c.charset, "
                    "c.is_signed, c.enum_values, "
                    "c.column_length FROM {0}.`databases` d JOIN {0}.`tables` t ON t.database_id = d.id JOIN "
                    "{0}.`columns` c ON c.table_id = t.id WHERE d.schema_id = {1} ORDER BY t.id, c.id",
                    database_, id),
        [&](const StateConnection::Row& row) {
          if (row.number(0) != table_id) {
            table_id = row.number(0);
            if (!definition.is_null()) put_definition(definition, schema);
            definition = {{"database", row.text(1)},
                          {"table", row.text(2)},
                          {"charset", row.text(3)},
                          {"primary-key", list_in(row.text(4))}};
          }
          const std::string labels = row.text(9);
          definition["columns"].push_back(
              {{"name", row.text(5)},
               {"type", row.text(6)},
               {"charset", row.text(7)},
               {"signed", row.number(8) != 0},
               {"column-length", row.number(10)},
               {"enum-values", labels.starts_with('[') ? nlohmann::json::parse(labels) : list_in(labels)}});
        });
    if (!definition.is_null()) put_definition(definition, schema);
  }

  static nlohmann::json list_in(const std::string& text) { return split_list(text, ','); }

  StateConnection& sql_;
  std::string database_;
};

}  // namespace

std::optional<MaxwellPosition> read_maxwell_state(StateConnection& sql, const std::string& database,
                                                  const std::string& client_id, const MaxwellQuery& query) {
  MaxwellTables tables(sql, database);
  const std::optional<MaxwellPlace> position = tables.position(client_id, query.server_id);
  if (!position) return std::nullopt;
  MaxwellPosition maxwell{database, position->at, position->server_id == 0 ? position->gtids : std::nullopt,
                          Schema(query.lower_case_table_names)};
  try {
    tables.load_schema(*position, maxwell.schema);
  } catch (const nlohmann::json::exception& damage) {
    throw Error("Cannot read the schema that Maxwell keeps in {}: {}. Start with --init_position={} instead.",
                quote_identifier(database), damage.what(), position->at.text());
  }
  return maxwell;
}

}  // namespace rowcast
