#include <fmt/format.h>
#include <libpq-fe.h>

#include "../in_place_dialect.h"
#include "../rows/conversion.h"
#include "../tables/describing.h"
#include "connection.h"
#include "constraints.h"
#include "folding_domain.h"
#include "foreign_keys.h"
#include "index_editor.h"
#include "jsonb.h"
#include "loader.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"
#include "table_editor.h"
#include "types.h"

namespace rowcast::sql {
namespace {

// Cuts a name where the server would.
std::string short_name(std::string name) {
  constexpr std::size_t kMostBytes = 63;
  std::size_t size = std::min(name.size(), kMostBytes);
  while (size < name.size() && (name[size] & 0xC0) == 0x80) --size;
  name.resize(size);
  return name;
}

struct DateParts {
  explicit DateParts(std::string_view text)
      : year(parse_integer<int>(text.substr(0, 4)).value_or(0)),
        month(parse_integer<int>(text.substr(5, 2)).value_or(0)),
        day(parse_integer<int>(text.substr(8, 2)).value_or(0)) {}

  int year;
  int month;
  int day;
};

// Two keys must stay two, so each date that PostgreSQL lacks gets one of its own, beyond the source's range.
std::string_view stand_in_for_date(std::string_view text, Buffer& scratch) {
  constexpr std::size_t kDateBytes = 10;
  if (text.find_first_of("123456789") == std::string_view::npos) return "-infinity";
  const DateParts date(text);
  const std::string stand_in =
      fmt::format("{}-{:02}-{:02}{}", 100'000 + 13 * date.year + date.month, date.day == 0 ? 2 : 1,
                  std::max(date.day, 1), text.substr(kDateBytes));
  scratch.clear();
  scratch.append(stand_in);
  return scratch.text();
}

constexpr std::string_view kNulSign = "\u2400";

class PostgresDialect final : public InPlaceDialect {
 public:
  explicit PostgresDialect(const Url& url) : InPlaceDialect(*url.dialect), connection_(url) {}

  std::uint64_t execute(const std::string& statement) override {
    loader_.observe(statement);
    return parse_integer<std::uint64_t>(PQcmdTuples(connection_.run(statement).get())).value_or(0);
  }

  void load(const std::string& insert, const BulkRows& rows) override { loader_.load(insert, rows); }

  Rows query(const std::string& statement) override {
    const PostgresConnection::Result result = connection_.run(statement);
    Rows rows(PQntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      rows[row].resize(PQnfields(result.get()));
      for (int column = 0; column < std::ssize(rows[row]); ++column) {
        const int size = PQgetlength(result.get(), row, column);
        if (size > 0 || PQgetisnull(result.get(), row, column) == 0)
          rows[row][column].emplace(PQgetvalue(result.get(), row, column), size);
      }
    }
    return rows;
  }

  void stream(const std::string& statement, const RowVisitor& visit) override {
    connection_.run("CLOSE ALL; DECLARE rowcast_rows NO SCROLL CURSOR WITH HOLD FOR " + statement);
    for (Rows rows; !(rows = query("FETCH 1000 FROM rowcast_rows")).empty();)
      std::ranges::for_each(rows, visit);
    connection_.run("CLOSE rowcast_rows");
  }

  std::optional<TargetTable> describe(const TableName& target_name) override {
    const std::string relation =
        fmt::format("to_regclass({})", literal({Value::Kind::kText, qualified(target_name)}));
    TargetTable table{{.name = target_name}};
    for (const auto& row : query(fmt::format(
             "SELECT attname, format_type(atttypid, atttypmod), attnotnull, atthasdef OR attidentity <> '', "
             "attgenerated <> '' FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped "
             "ORDER BY attnum",
             relation))) {
      Column& column = table.shape.columns.emplace_back(types_.described(row[1].value_or("")));
      column.name = row[0].value_or("");
      column.nullable = row[2] == "f";
      if (row[3] == "t") column.default_kind = DefaultKind::kExpression;
      column.generated = row[4] == "t";
    }
    if (table.shape.columns.empty()) return std::nullopt;
    // In indkey, which counts from 0, the columns of INCLUDE follow those of the key.
    for (const auto& row :
         query(fmt::format("SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum "
                           "= ANY (indkey[0:indnkeyatts - 1]) WHERE indrelid = {} AND indisprimary ORDER BY "
                           "array_position(indkey::int2[], attnum)",
                           relation))) {
      add_key_column(table.shape, row[0].value_or(""));
    }
    table.has_constraints =
        !query(fmt::format("SELECT 1 FROM pg_index WHERE indrelid = {0} AND (indisunique OR indisexclusion) "
                           "AND NOT indisprimary UNION ALL SELECT 1 FROM pg_constraint WHERE contype = 'f' "
                           "AND {0} IN (conrelid, confrelid)",
                           relation))
             .empty();
    return table;
  }

  [[nodiscard]] TableName target_name_of(const TableName& source) const override {
    return {short_name(source.database), short_name(source.table)};
  }
  [[nodiscard]] std::string column_name(const std::string& source) const override {
    constexpr std::string_view kSystemColumns[] = {"xmin", "xmax", "cmin", "cmax", "ctid", "tableoid"};
    return std::ranges::count(kSystemColumns, source) > 0 ? source + '_' : short_name(source);
  }

  [[nodiscard]] Value stored(const ColumnPlan& column, const Cell& cell, const Column& target,
                             Buffer& scratch) const override {
    const Value value = Dialect::stored(column, cell, target, scratch);
    const bool has_date = target.type == ColumnType::kDate || target.type == ColumnType::kDateTime ||
                          target.type == ColumnType::kTimestamp;
    if (value.kind == Value::Kind::kTemporal && has_date && !starts_with_real_date(value.text))
      return target.nullable ? Value{} : Value{value.kind, stand_in_for_date(value.text, scratch)};
    if (value.kind != Value::Kind::kText) return value;
    // A key that has the sign for a NUL must not meet one that has a NUL.
    const bool has_sign = !target.nullable && value.text.find(kNulSign) != std::string_view::npos;
    if (!has_sign && value.text.find('\0') == std::string_view::npos) return value;
    const std::string text(value.text);
    scratch.clear();
    for (const char& c : text) scratch.append(c == '\0' ? kNulSign : std::string_view(&c, 1));
    if (has_sign) append_key_bytes(cell, scratch);
    return {value.kind, scratch.text()};
  }

  void append_literal(const Value& value, const Column& target, Buffer& out) const override {
    append_in_tuple(value, target, out);
    // The domain has no operators for that type, so the comparison is one of bytes.
    if (value.kind != Value::Kind::kNull && value.kind != Value::Kind::kBytes && is_folding_domain(target))
      out.append("::varchar");
  }

  // In quotes, a value takes the type of its column. PostgresLoader relies on this form.
  void append_in_tuple(const Value& value, const Column& /*target*/, Buffer& out) const override {
    if (value.kind == Value::Kind::kNull) return out.append("NULL");
    if (value.kind != Value::Kind::kBytes) return append_standard_string(value.text, out);
    out.append("'\\x");
    append_hex(as_bytes(value.text), out);
    out.append('\'');
  }

  [[nodiscard]] std::string exact(const Column& target) const override {
    return quote(target.name) + (is_folding_domain(target) ? "::text" : "");
  }

  [[nodiscard]] std::string is_same(const Column& target, const std::string& value) const override {
    const std::string name = quote(target.name);
    if (value == "NULL") return name + " IS NULL";
    if (target.type != ColumnType::kJson) return fmt::format("{} = {}", name, value);
    // A column that was jsonb once has its older documents in that spelling.
    if (!jsonb_keeps(value)) return fmt::format("{}::text = {}", name, value);
    return fmt::format("{0}::text IN ({1}, {1}::jsonb::text)", name, value);
  }

  [[nodiscard]] std::string readable(const Column& target) const override {
    if (target.type == ColumnType::kLongBlob) return fmt::format("encode({}, 'hex')", quote(target.name));
    return quote(target.name) + (target.type == ColumnType::kFloat     ? "::float8"
                                 : target.type == ColumnType::kTinyInt ? "::int"
                                                                       : "");
  }

  [[nodiscard]] std::string delete_one(const Table& target, const std::string& condition) const override {
    return fmt::format(
        "DELETE FROM {0} WHERE (tableoid, ctid) = (SELECT tableoid, ctid FROM {0} WHERE {1} LIMIT 1)",
        qualified(target.name), condition);
  }

  [[nodiscard]] const TargetTypes& types() const override { return types_; }
  [[nodiscard]] std::unique_ptr<IndexEditor> make_index_editor() override {
    return make_postgres_index_editor(*this);
  }

  [[nodiscard]] std::string create_namespace(const TableName& target_name) override {
    const bool exists =
        target_name.database.empty() || !query("SELECT 1 FROM pg_namespace WHERE nspname = " +
                                               literal({Value::Kind::kText, target_name.database}))
                                             .empty();
    return exists ? "" : "CREATE SCHEMA " + quote(target_name.database);
  }

  // A move to another schema passes through names for the table and its index that are free in both.
  [[nodiscard]] std::vector<std::string> rename_table(const TableName& from,
                                                      const TableName& to) const override {
    if (from.database == to.database)
      return {fmt::format("ALTER TABLE {} RENAME TO {}", qualified(from), quote(to.table))};
    return {
        fmt::format("ALTER TABLE {} RENAME TO rowcast_moving", qualified(from)),
        fmt::format(
            "DO {}",
            literal(
                {Value::Kind::kText,
                 fmt::format("DECLARE i oid; BEGIN FOR i IN SELECT indexrelid FROM pg_index WHERE "
                             "indisprimary AND indrelid = to_regclass({}) LOOP EXECUTE format('ALTER INDEX "
                             "%s RENAME TO pkey_%s', i::regclass, txid_current() || '_' || i || '_' || "
                             "floor(random() * 1e9)); END LOOP; END",
                             literal({Value::Kind::kText, qualified({from.database, "rowcast_moving"})}))})),
        fmt::format("ALTER TABLE {}.rowcast_moving SET SCHEMA {}", quote(from.database), quote(to.database)),
        fmt::format("ALTER TABLE {}.rowcast_moving RENAME TO {}", quote(to.database), quote(to.table))};
  }

  [[nodiscard]] std::unique_ptr<TableEditor> make_table_editor() override {
    return make_postgres_editor(*this);
  }

 private:
  PostgresConnection connection_;
  PostgresLoader loader_{connection_};
  PostgresTypes types_;
};

}  // namespace

const DialectKind& postgres_dialect() {
  static const DialectKind kind{
      .title = "PostgreSQL",
      .schemes = {"postgresql", "postgres"},
      .default_port = 5432,
      .grants = "GRANT CREATE ON DATABASE {database} TO {user}; GRANT CREATE ON SCHEMA public TO {user};",
      .connect = [](const Url& url) -> std::unique_ptr<Dialect> {
        return std::make_unique<PostgresDialect>(url);
      },
      .enforced_foreign_keys = postgres_foreign_keys,
      .constraint_writer = postgres_constraint_writer,
      .list_tables = "SELECT schemaname, tablename FROM pg_tables",
      .reserved_databases = {"pg_*"},
      .most_columns = 1600,
      .most_key_bytes = 2600,
      .loads_bulk_rows = true,
      .statement_bytes = std::size_t{2} << 20,
      .mark_type = "boolean"};
  return kind;
}

}  // namespace rowcast::sql
