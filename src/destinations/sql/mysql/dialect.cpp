#include <fmt/format.h>

#include "../in_place_dialect.h"
#include "constraints.h"
#include "index_editor.h"
#include "json_doubles.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/mysql/streaming_connection.h"
#include "rowcast/row/value_text.h"
#include "table_editor.h"
#include "types.h"
#include "wide_tables.h"

namespace rowcast::sql {
namespace {

constexpr const char* kStrictMode =
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'";

// clang-format off
constexpr int kTransientMysqlErrors[] = {
    1205, 1206, 1213, 1223, 1412, 1637, 3058, 3572,  // Locks and deadlocks.
    1290, 1792, 1836,                                // Read-only.
    3, 1021, 1026, 1030, 1114, 3675,                 // A full disk.
    1037, 1038, 1041, 1135, 1226,                    // Memory, threads and the account's hourly limits.
    1047, 1180, 3100, 3101,                          // A cluster that is not ready, or has undone the commit.
    1969, 3024};                                     // A time limit.
// clang-format on
constexpr int kMysqlDenials[] = {1044, 1142, 1143, 1227};

Endpoint endpoint_of(const Url& url) {
  constexpr std::string_view kModes[] = {"disabled", "preferred", "required", "verify_ca", "verify_identity"};
  Endpoint endpoint{url.host, url.port, url.user, url.password};
  for (const auto& [name, value] : url.settings) {
    const auto* const mode = std::ranges::find(kModes, to_ascii_lower(value));
    if ((name == "ssl" || name == "sslMode") && mode != std::end(kModes)) {
      endpoint.ssl = static_cast<SslMode>(mode - kModes);
    } else if (name == "ssl_ca" || name == "ssl_cert" || name == "ssl_key") {
      (name == "ssl_ca"     ? endpoint.ssl_ca
       : name == "ssl_cert" ? endpoint.ssl_cert
                            : endpoint.ssl_key) = value;
    } else {
      Url::refuse_settings("ssl (such as REQUIRED), ssl_ca, ssl_cert and ssl_key");
    }
  }
  return endpoint;
}

bool may_hold_key_bytes(const Column& target) {
  return !target.nullable && is_text(target.type) && has_codes_beyond_unicode(target.charset);
}

class MysqlDialect final : public InPlaceDialect {
 public:
  explicit MysqlDialect(const Url& url)
      : InPlaceDialect(*url.dialect),
        shown_(url.shown()),
        database_(url.database),
        connection_(endpoint_of(url), 0),
        version_(connection_.version()),
        types_(version_) {
    connection_.execute(kStrictMode);
    connection_.execute("SET SESSION time_zone = '+00:00', foreign_key_checks = 0, unique_checks = 1");
    connection_.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    // Going by the statistics of a table that has just been filled, the server scans it for each list of
    // keys.
    connection_.execute("SET SESSION eq_range_index_dive_limit = 0");
    folds_table_names_ = connection_.query("SELECT @@lower_case_table_names").at(0).at(0) != "0";
    largest_statement_ =
        std::stoull(connection_.query("SELECT @@max_allowed_packet").at(0).at(0).value_or("0"));
    types_.learn(*this);
  }

  std::uint64_t execute(const std::string& statement) override {
    query(statement);
    return connection_.matched_rows();
  }

  Rows query(const std::string& statement) override {
    Rows rows;
    stream(statement, [&](Rows::value_type& row) { rows.push_back(std::move(row)); });
    return rows;
  }

  void stream(const std::string& statement, const RowVisitor& visit) override {
    if (statement.size() + 2 > largest_statement_) {
      throw TargetRefused("a statement of {} bytes exceeds its max_allowed_packet; raise that",
                          statement.size());
    }
    try {
      connection_.for_each_row(statement, visit);
    } catch (const ConnectionLost& loss) {
      throw TargetLost("{}", loss.what());
    } catch (const QueryError& refusal) {
      if (std::ranges::count(kTransientMysqlErrors, refusal.code()) > 0)
        throw TargetBusy("{}: {}.", shown_, refusal.what());
      if (std::ranges::count(kMysqlDenials, refusal.code()) > 0) {
        throw Error(
            "{} refused a statement: {}. Grant the account SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER and "
            "DROP on the copy's databases.",
            shown_, refusal.what());
      }
      const std::optional<std::string> wider = for_wider_engine(statement, refusal.code());
      if (!wider) throw TargetRefused("{}", refusal.what());
      log::warn("A table is too wide for InnoDB in {}, so it gets the engine MyISAM: {:.100}...", shown_,
                statement);
      stream(*wider, visit);
    }
  }

  std::optional<TargetTable> describe(const TableName& target_name) override {
    if (query(
            fmt::format("SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}",
                        text(target_name.database), text(target_name.table)))
            .empty())
      return std::nullopt;
    TargetTable table{
        parse_definition(query("SHOW CREATE TABLE " + qualified(target_name)).at(0).at(1).value_or(""),
                         target_name, version_)};
    // sql_generate_invisible_primary_key adds it to a table without a key, and takes a privilege to turn off.
    if (const Column& first = table.shape.columns.at(0);
        first.name == "my_row_id" && first.invisible && first.auto_increment) {
      table.shape.columns.erase(table.shape.columns.begin());
      std::erase_if(table.shape.keys, [](const Key& key) { return key.kind == KeyKind::kPrimary; });
    }
    for (Column& column : table.shape.columns) column.target_type = types_.type_of(column);
    table.has_constraints = std::ranges::count_if(table.shape.keys, [](const Key& key) {
                              return key.kind != KeyKind::kIndex;
                            }) > 1;
    return table;
  }

  [[nodiscard]] TableName target_name_of(const TableName& source) const override {
    return {!database_.empty()        ? database_
            : source.database.empty() ? "rowcast"
                                      : source.database,
            source.table};
  }
  [[nodiscard]] bool folds_table_names() const override { return folds_table_names_; }
  [[nodiscard]] std::string quote(std::string_view name) const override { return quote_identifier(name); }

  void append_literal(const Value& value, const Column& target, Buffer& out) const override {
    using enum Value::Kind;
    if (value.kind == kNull) return out.append("NULL");
    // A number is bare only for a numeric column. Elsewhere, quotes make it compare as text and name a label.
    if ((value.kind == kNumber || value.kind == kReal) &&
        (is_numeric(target.type) || is_date_or_time(target.type))) {
      out.append(value.text);
      if (value.kind == kReal && value.text.find('e') == std::string_view::npos) out.append("e0");
      return;
    }
    if (value.kind == kJson && target.type == ColumnType::kJson && !version_.mariadb) {
      if (const auto exact = with_exact_doubles(value.text, *this)) return out.append(*exact);
    }
    if (value.kind == kText && may_hold_key_bytes(target)) {
      if (const auto digits = key_bytes_in(value.text))
        return out.append(fmt::format("_{} X'{}'", target.charset->name(), *digits));
    }
    const bool is_wkt = value.kind == kText && is_spatial(target.type);
    out.append(value.kind == kBytes ? "_binary" : is_wkt ? "ST_GeomFromText(" : "");
    append_escaped_string(value.text, out);
    if (is_wkt) out.append(')');
  }

  [[nodiscard]] std::string is_same(const Column& target, const std::string& value) const override {
    const std::string name = quote(target.name);
    if (may_hold_key_bytes(target) && value.starts_with('_'))
      return fmt::format("HEX({}) <=> HEX({})", name, value);
    if (target.type == ColumnType::kJson && !version_.mariadb)
      return fmt::format("{} <=> CAST({} AS JSON)", name, value);
    if (is_text(target.type) || target.type == ColumnType::kJson || target.type == ColumnType::kEnum ||
        target.type == ColumnType::kSet) {
      return fmt::format("CAST(CONVERT({} USING utf8mb4) AS BINARY) <=> CAST({} AS BINARY)", name, value);
    }
    if (is_spatial(target.type) || target.type == ColumnType::kVector)
      return fmt::format("HEX({}) <=> HEX({})", name, value);
    // A date that is partly zero would be taken for none.
    if (is_date_or_time(target.type) && value.find("-00") != std::string::npos) {
      return fmt::format("CAST({} AS CHAR) = {}", name, value);
    }
    return fmt::format("{} <=> {}", name, value);
  }

  [[nodiscard]] std::string readable(const Column& target) const override {
    const std::string name = quote(target.name);
    if (is_binary_type(target.type)) return fmt::format("HEX({})", name);
    if (may_hold_key_bytes(target)) {
      return fmt::format(
          "CONCAT({0}, IF(HEX(CONVERT({0} USING {1})) = HEX({2}), '', CONCAT('{3}', LOWER(HEX({2})))))",
          fmt::format("CONVERT({} USING utf8mb4)", name), target.charset->name(), name, kKeyBytesMark);
    }
    if (target.type == ColumnType::kBit) return fmt::format("CAST({} AS UNSIGNED)", name);
    return target.type == ColumnType::kFloat || target.type == ColumnType::kDouble ? name + " * 1e0" : name;
  }

  [[nodiscard]] std::string upsert_clause(const std::vector<std::string>& key,
                                          const std::vector<std::string>& others) const override {
    // The key is assigned too, because a collation may take two different values for the same.
    std::string clause = " ON DUPLICATE KEY UPDATE ";
    for (const auto* names : {&key, &others}) {
      for (const std::string& name : *names)
        clause += fmt::format("{1}{0}=VALUES({0})", name, &name == key.data() ? "" : ",");
    }
    return clause;
  }

  [[nodiscard]] std::string delete_one(const Table& target, const std::string& condition) const override {
    return fmt::format("DELETE FROM {} WHERE {} LIMIT 1", qualified(target.name), condition);
  }

  [[nodiscard]] std::pair<std::string, std::string> leniency() const override {
    return {"SET SESSION sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'", kStrictMode};
  }

  [[nodiscard]] const TargetTypes& types() const override { return types_; }
  [[nodiscard]] std::unique_ptr<IndexEditor> make_index_editor() override {
    return make_mysql_index_editor(*this);
  }

  [[nodiscard]] Column shape_of(const Column& column, ColumnRole role) const override {
    if (!column.target_type.empty() && column.target_type != kPlainType)
      return Dialect::shape_of(column, role);
    Column shape = column;
    if (is_address(column.type)) shape.type = ColumnType::kVarChar;
    shape.nullable = role == ColumnRole::kValue;
    return shape;
  }

  [[nodiscard]] std::string create_namespace(const TableName& target_name) override {
    const bool exists =
        !query("SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " + text(target_name.database))
             .empty();
    return exists ? ""
                  : fmt::format("CREATE DATABASE IF NOT EXISTS {} CHARACTER SET utf8mb4",
                                quote(target_name.database));
  }

  [[nodiscard]] std::string key_part(const Column& column, std::uint32_t prefix) const override {
    const bool takes_prefix = is_string(column.type) && !has_labels(column.type);
    return quote(column.name) + (takes_prefix && prefix > 0 ? fmt::format("({})", prefix) : "");
  }

  [[nodiscard]] std::string create_table(const TableName& target_name, const Table& source) const override {
    return Dialect::create_table(target_name, narrowed_for_innodb(source)) + " ENGINE = InnoDB";
  }

  [[nodiscard]] std::unique_ptr<TableEditor> make_table_editor() override {
    return make_mysql_editor(*this, version_);
  }

 private:
  [[nodiscard]] std::string text(std::string_view value) const {
    return literal({Value::Kind::kText, value});
  }

  std::string shown_;
  std::string database_;
  StreamingConnection connection_;
  ServerVersion version_;
  MysqlTypes types_;
  std::size_t largest_statement_ = 0;
  bool folds_table_names_ = false;
};

std::unique_ptr<Dialect> connect_to_mysql(const Url& url) {
  try {
    return std::make_unique<MysqlDialect>(url);
  } catch (const TooManyConnections& refusal) {
    throw TargetBusy("{}", refusal.what());
  } catch (const ConnectionLost& loss) {
    throw TargetLost("{}", loss.what());
  } catch (const QueryError& refusal) {
    if (std::ranges::count(kTransientMysqlErrors, refusal.code()) > 0)
      throw TargetBusy("{}: {}.", url.shown(), refusal.what());
    throw Error("{} refused to set up a session: {}. Check the account and the server's init_connect.",
                url.shown(), refusal.what());
  }
}

}  // namespace

const DialectKind& mysql_dialect() {
  static const DialectKind kind{
      .title = "MySQL",
      .schemes = {"mysql", "mariadb"},
      .default_port = 3306,
      .may_be_source = true,
      .grants = "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON {database}.* TO {user};",
      .connect = connect_to_mysql,
      .constraint_writer = mysql_constraint_writer,
      .cutover_needs =
          "To add foreign keys in MySQL, rowcast cutover needs the privilege REFERENCES on the copy.",
      .ddl_commits = true,
      .list_tables = "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES",
      .reserved_columns = {"db_row_id*", "db_trx_id*", "db_roll_ptr*", "fts_doc_id"},
      .most_key_bytes = 3072,
      .has_declared_keys = true,
      .time_type = ColumnType::kDateTime};
  return kind;
}

}  // namespace rowcast::sql
