#include <fmt/format.h>

#include "lease.h"
#include "maxwell_takeover.h"
#include "request_table.h"
#include "rowcast/row/key_literals.h"
#include "table_state_store.h"

namespace rowcast {
namespace {

// `bootstrap` is as Maxwell makes it. The rest are rowcast's own.
constexpr const char* kMysqlTables[] = {
    R"(rowcast_checkpoints (client_id VARBINARY(255) PRIMARY KEY, format INT NOT NULL, epoch BIGINT NOT NULL,
       checkpoint LONGTEXT))",
    R"(rowcast_versions (client_id VARBINARY(255), id BIGINT, position LONGTEXT NOT NULL, PRIMARY KEY (client_id, id)))",
    R"(rowcast_definitions (client_id VARBINARY(255), database_name VARBINARY(256), table_name VARBINARY(256),
       since BIGINT NOT NULL, until BIGINT, definition LONGTEXT NOT NULL,
       PRIMARY KEY (client_id, until, database_name, table_name)))",
    R"(rowcast_bootstrap_failures (id BIGINT PRIMARY KEY, failure TEXT NOT NULL))",
    R"(bootstrap (id BIGINT AUTO_INCREMENT PRIMARY KEY, database_name VARCHAR(255) NOT NULL,
       table_name VARCHAR(255) NOT NULL, where_clause TEXT, is_complete TINYINT UNSIGNED NOT NULL DEFAULT 0,
       inserted_rows BIGINT UNSIGNED NOT NULL DEFAULT 0, total_rows BIGINT UNSIGNED NOT NULL DEFAULT 0,
       created_at DATETIME, started_at DATETIME, completed_at DATETIME, binlog_file VARCHAR(255),
       binlog_position INT UNSIGNED DEFAULT 0, client_id VARCHAR(255) NOT NULL DEFAULT 'maxwell', comment VARCHAR(255)))"};

std::string table_in(const StateConfig& config, std::string_view table) {
  return fmt::format("{}.{}", quote_identifier(config.database), table);
}

bool has_own_tables(StateConnection& sql, const StateConfig& config) {
  return count_tables(sql, config.database,
                      "'rowcast_checkpoints', 'rowcast_versions', 'rowcast_definitions', "
                      "'rowcast_bootstrap_failures', 'bootstrap'") == std::size(kMysqlTables);
}

bool has_saved_position(StateConnection& sql, const StateConfig& config) {
  return count_tables(sql, config.database, "'rowcast_checkpoints'") == 1 &&
         sql.number(fmt::format("SELECT count(checkpoint) FROM {} WHERE client_id = {}",
                                table_in(config, "rowcast_checkpoints"), hex_literal(config.client_id))) > 0;
}

void try_writing(StateConnection& sql, const StateConfig& config, StateDatabase& found) {
  if (count_tables(sql, config.database,
                   "'positions', 'schemas', 'rowcast_checkpoints', 'rowcast_versions'") < 2)
    return;
  try {
    sql.run(fmt::format("DELETE FROM {} WHERE FALSE", table_in(config, "bootstrap")));
    found.takes_writes = true;
  } catch (const StateReadOnly&) {
    found.takes_writes = false;
  } catch (const QueryError&) {
    found.denies_writes = true;
  }
}

void make_own_tables(StateConnection& sql, const StateConfig& config) {
  try {
    sql.run("CREATE DATABASE IF NOT EXISTS " + quote_identifier(config.database));
    for (const char* table : kMysqlTables) {
      sql.run(fmt::format("CREATE TABLE IF NOT EXISTS {} ENGINE = InnoDB CHARSET = utf8mb4",
                          table_in(config, table)));
    }
  } catch (const QueryError& refusal) {
    // Without schema_database, Maxwell's position there might not be found.
    const bool may_go_elsewhere = !has_maxwell_position(sql, config.database, config.client_id);
    throw Error("Cannot keep the state in {0}: {1}. GRANT ALL ON {0}.* to the account{2}.",
                quote_identifier(config.database), refusal.what(),
                may_go_elsewhere ? ", or leave out schema_database to keep it in state_dir" : "");
  }
}

class MysqlRequests final : public RequestTable {
 public:
  explicit MysqlRequests(const StateConfig& config)
      : RequestTable({table_in(config, "bootstrap"), table_in(config, "rowcast_bootstrap_failures"),
                      "LAST_INSERT_ID()"},
                     config.client_id),
        session_(config.servers) {}

 private:
  StateConnection& sql() override { return session_; }

  MysqlStateConnection session_;
};

class MysqlState final : public TableStateStore {
 public:
  explicit MysqlState(const StateConfig& config)
      : TableStateStore(tables_of(config), config), config_(config), session_(config.servers) {
    has_tables_ = has_own_tables(session_, config);
    if (config.read_only) return;
    if (!std::exchange(has_tables_, true)) make_own_tables(session_, config);
    const bool awaits_writes = config.awaits_writes && has_saved_position(session_, config);
    session_.disconnect();
    lease_.emplace(config, tables_of(config).checkpoint,
                   awaits_writes ? Lease::IfReadOnly::kWait : Lease::IfReadOnly::kFail);
  }

  void confirm_ownership() override {
    if (lease_) lease_->confirm();
  }

  bool is_in_use() override {
    return session_.number(fmt::format("SELECT IS_USED_LOCK({})", Lease::lock_name(session_, config_))) != 0;
  }

  std::optional<MaxwellPosition> maxwell_position(const MaxwellQuery& query) override {
    return take_over_from_maxwell(config_, config_.database, query);
  }

  std::unique_ptr<SnapshotRequests> open_requests() override {
    return std::make_unique<MysqlRequests>(config_);
  }

  [[nodiscard]] std::string describe() const override {
    return "the database " + quote_identifier(config_.database);
  }

 private:
  static Tables tables_of(const StateConfig& config) {
    const std::string me = hex_literal(config.client_id);
    return {table_in(config, "rowcast_checkpoints"), table_in(config, "rowcast_versions"),
            table_in(config, "rowcast_definitions"), "client_id = " + me, me + ", "};
  }

  void read(const Work& work) override {
    if (lease_) return lease_->use(work);
    if (has_tables_) work(session_);
  }

  void transact(const Work& work) override {
    lease_->use([&](MysqlStateConnection& sql) {
      const Tables tables = tables_of(config_);
      sql.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");  // It avoids gap locks between clients.
      sql.run("BEGIN");
      if (sql.number(fmt::format("SELECT epoch FROM {} WHERE {} FOR UPDATE", tables.checkpoint,
                                 tables.is_own_row)) != lease_->epoch()) {
        lease_->fail_superseded();
      }
      work(sql);
      sql.run("COMMIT");
    });
  }

  void write_checkpoint(StateConnection& sql, const std::string& literal) override {
    const Tables tables = tables_of(config_);
    sql.run(
        fmt::format("UPDATE {} SET checkpoint = {} WHERE {}", tables.checkpoint, literal, tables.is_own_row));
  }

  StateConfig config_;
  MysqlStateConnection session_;  // It serves what needs no lease.
  bool has_tables_ = false;
  std::optional<Lease> lease_;
};

}  // namespace

std::unique_ptr<StateStore> open_mysql_state(const StateConfig& config) {
  return std::make_unique<MysqlState>(config);
}

StateDatabase survey_state_database(const StateConfig& config) {
  MysqlStateConnection sql(config.servers);
  StateDatabase found{.has_own_position = has_saved_position(sql, config),
                      .has_maxwell_position = has_maxwell_position(sql, config.database, config.client_id)};
  try_writing(sql, config, found);
  return found;
}

}  // namespace rowcast
