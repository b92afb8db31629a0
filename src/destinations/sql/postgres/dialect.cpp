#include <fmt/format.h>
#include <libpq-fe.h>

#include <chrono>

#include "../describing.h"
#include "../in_place_dialect.h"
#include "connection.h"
#include "foreign_keys.h"
#include "rowcast/base/text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"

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

Column column_of_postgres(std::string_view declared) {
  using enum ColumnType;
  constexpr std::pair<std::string_view, ColumnType> kTypes[] = {{"smallint", kBigInt},
                                                                {"integer", kBigInt},
                                                                {"bigint", kBigInt},
                                                                {"boolean", kTinyInt},
                                                                {"numeric", kDecimal},
                                                                {"real", kFloat},
                                                                {"double precision", kDouble},
                                                                {"date", kDate},
                                                                {"interval", kTime},
                                                                {"time without time zone", kTime},
                                                                {"timestamp without time zone", kDateTime},
                                                                {"timestamp with time zone", kTimestamp},
                                                                {"timestamp", kDateTime},
                                                                {"timestamptz", kTimestamp},
                                                                {"bytea", kLongBlob},
                                                                {"json", kJson},
                                                                {"jsonb", kJson}};
  std::string name;
  const Column sizes = sized_column(declared, name);
  const auto* const known = std::ranges::find(kTypes, name, [](const auto& entry) { return entry.first; });
  Column column{.type = known == std::end(kTypes) ? kLongText : known->second, .alias = name};
  if (column.type == kDecimal && sizes.length <= 65U && sizes.scale <= 30)
    std::tie(column.length, column.scale) = std::tie(sizes.length, sizes.scale);
  if (has_time_of_day(column.type)) {
    column.scale = static_cast<std::uint8_t>(sizes.length.value_or(6));
    if (!sizes.length) column.alias = kUnknownScale;
  }
  return column;
}

struct DateParts {
  explicit DateParts(std::string_view text)
      : year(parse_integer<int>(text.substr(0, 4)).value_or(0)),
        month(parse_integer<int>(text.substr(5, 2)).value_or(0)),
        day(parse_integer<int>(text.substr(8, 2)).value_or(0)) {}

  [[nodiscard]] bool is_real() const { return year > 0 && (std::chrono::year(year) / month / day).ok(); }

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

class PostgresDialect final : public InPlaceDialect {
 public:
  explicit PostgresDialect(const Url& url) : InPlaceDialect(*url.dialect), connection_(url) {}

  std::uint64_t execute(const std::string& statement) override {
    return parse_integer<std::uint64_t>(PQcmdTuples(connection_.run(statement).get())).value_or(0);
  }

  Rows query(const std::string& statement) override {
    const PostgresConnection::Result result = connection_.run(statement);
    Rows rows(PQntuples(result.get()));
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        rows[row].push_back(PQgetisnull(result.get(), row, column) != 0
                                ? std::nullopt
                                : std::optional<std::string>(PQgetvalue(result.get(), row, column)));
      }
    }
    return rows;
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
      Column& column = table.shape.columns.emplace_back(column_of_postgres(row[1].value_or("")));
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
    if (value.kind == Value::Kind::kTemporal && has_date && !DateParts(value.text).is_real())
      return target.nullable ? Value{} : Value{value.kind, stand_in_for_date(value.text, scratch)};
    if (value.kind != Value::Kind::kText || value.text.find('\0') == std::string_view::npos) return value;
    const std::string text(value.text);
    scratch.clear();
    for (const char& c : text) scratch.append(c == '\0' ? "\u2400" : std::string_view(&c, 1));
    return {value.kind, scratch.text()};
  }

  // In quotes, a value takes the type of its column.
  void append_literal(const Value& value, const Column& /*target*/, Buffer& out) const override {
    if (value.kind == Value::Kind::kNull) return out.append("NULL");
    if (value.kind != Value::Kind::kBytes) return append_standard_string(value.text, out);
    out.append("'\\x");
    append_hex(as_bytes(value.text), out);
    out.append('\'');
  }

  [[nodiscard]] std::string is_same(const Column& target, const std::string& value) const override {
    return fmt::format("{}{} {} {}", quote(target.name), target.alias == "json" ? "::text" : "",
                       value == "NULL" ? "IS" : "=", value);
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

  [[nodiscard]] std::string column_type(const Column& column, ColumnRole role) const override {
    using enum ColumnType;
    if (is_integer(column.type)) {
      const ColumnType holder = column.lacks_sign() ? signed_holder_of(column.type) : column.type;
      if (holder == kDecimal) return "numeric(20,0)";
      return holder == kBigInt ? "bigint" : machine_bits_of(holder) == 32 ? "integer" : "smallint";
    }
    if (is_binary_string(column.type)) return "bytea";
    switch (column.type) {
      case kDecimal:
        return column.length ? fmt::format("numeric({},{})", *column.length, column.scale.value_or(0))
                             : "numeric";
      case kFloat:
        return "real";
      case kDouble:
        return "double precision";
      case kBit:
        return column.length == 64U ? "numeric(20,0)" : "bigint";
      case kDate:
        return "date";
      case kTime:
        return "interval";
      case kDateTime:
        return fmt::format("timestamp({})", column.scale.value_or(0));
      case kTimestamp:
        return fmt::format("timestamptz({})", column.scale.value_or(0));
      case kYear:
        return "smallint";
      case kJson:
        return role == ColumnRole::kKey ? "text" : "json";
      case kUuid:
        return "uuid";
      default:
        return "text";
    }
  }

  [[nodiscard]] Column shape_of(const Column& column, ColumnRole role) const override {
    Column shape = column_of_postgres(column_type(column, role));
    shape.nullable = role == ColumnRole::kValue;
    return shape;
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

  [[nodiscard]] std::optional<std::string> retype_column(const Column& to, ColumnRole role) const override {
    const std::string name = quote(column_name(to.name));
    return fmt::format("ALTER COLUMN {} TYPE {} USING {}", name, column_type(to, role),
                       converted(name, to, role));
  }

  [[nodiscard]] std::string converted(const std::string& expression, const Column& to,
                                      ColumnRole role) const override {
    return fmt::format("{}::text::{}", expression, column_type(to, role));
  }

 private:
  PostgresConnection connection_;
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
      .list_tables = "SELECT schemaname, tablename FROM pg_tables"};
  return kind;
}

}  // namespace rowcast::sql
