#include <fmt/format.h>

#include "../tables/describing.h"
#include "connection.h"
#include "index_editor.h"
#include "row_statements.h"
#include "row_writer.h"
#include "rowcast/base/text.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"
#include "table_editor.h"
#include "types.h"
#include "versions.h"

namespace rowcast::sql {
namespace {

// Each entry has the digits of its float as a double.
std::string clickhouse_array(const Value& vector) {
  if (vector.kind == Value::Kind::kNull) return "[]";
  std::vector<double> entries;
  for (const std::string_view entry : split_list(vector.text.substr(1, vector.text.size() - 2), ','))
    entries.push_back(std::strtof(std::string(entry).c_str(), nullptr));
  return fmt::format("[{:.16e}]", fmt::join(entries, ","));
}

// ClickHouse's reading of a number's digits can be off in the last place.
void append_double_in_hex(const Value& value, Buffer& out) {
  append_hex(std::bit_cast<std::array<std::uint8_t, sizeof(double)>>(
                 std::strtod(std::string(value.text).c_str(), nullptr)),
             out);
}

bool is_clickhouse_vector(const Column& target) { return target.target_type == ClickhouseTypes::kVectorType; }

// It uses only statements that both the 18.16 of Debian and current servers take.
class ClickhouseDialect final : public Dialect {
 public:
  explicit ClickhouseDialect(const Url& url)
      : Dialect(*url.dialect), database_(url.database), connection_(url) {
    types_.learn(*this);
    // Without these settings, a power failure could keep a checkpoint and lose its rows.
    for (const auto& row :
         connection_.query("SELECT name FROM system.merge_tree_settings WHERE name IN ('fsync_after_insert', "
                           "'fsync_part_directory', 'min_rows_to_fsync_after_merge') ORDER BY name"))
      table_settings_ +=
          fmt::format("{} {} = 1", table_settings_.empty() ? " SETTINGS" : ",", row[0].value_or(""));
  }

  std::uint64_t execute(const std::string& statement) override {
    connection_.execute(statement);
    return 1;
  }
  Rows query(const std::string& statement) override { return connection_.query(statement); }
  void stream(const std::string& statement, const RowVisitor& visit) override {
    connection_.stream(statement, visit);
  }

  std::optional<TargetTable> describe(const TableName& target_name) override {
    const std::string database = literal({Value::Kind::kText, target_name.database});
    const std::string name = literal({Value::Kind::kText, target_name.table});
    TargetTable table{{.name = target_name}};
    std::size_t marks = 0;
    for (const auto& row : query(fmt::format(
             "SELECT name, type, is_in_sorting_key FROM system.columns WHERE database = {} AND table = {}",
             database, name))) {
      if (row[0] == kVersionColumn || row[0] == kDeletedColumn) {
        ++marks;
        continue;
      }
      table.shape.columns.emplace_back(types_.described(row[1].value_or(""))).name = row[0].value_or("");
      if (row[2] == "1") add_key_column(table.shape, row[0].value_or(""));
    }
    if (table.shape.columns.empty()) return std::nullopt;
    if (marks == 2) return table;
    throw Error(
        "The table {} in ClickHouse lacks the columns _version UInt64 and _deleted UInt8, and a "
        "ReplacingMergeTree(_version) engine that uses them. Add them, or drop it so that rowcast makes it.",
        qualified(target_name));
  }

  [[nodiscard]] TableName target_name_of(const TableName& source) const override {
    return {!database_.empty()        ? database_
            : source.database.empty() ? "default"
                                      : source.database,
            source.table};
  }

  [[nodiscard]] std::string quote(std::string_view name) const override {
    std::string quoted = "`";
    for (const char c : name) quoted.append(c == '`' || c == '\\' ? "\\" : "").append(1, c);
    return quoted + '`';
  }

  // Adding a NOT NULL column leaves empty vectors, and an empty array stands for NULL.
  [[nodiscard]] Value stored(const ColumnPlan& column, const Cell& cell, const Column& target,
                             Buffer& scratch) const override {
    const Value value = Dialect::stored(column, cell, target, scratch);
    return value.text == "[]" && is_clickhouse_vector(target) ? Value{} : value;
  }

  void append_literal(const Value& value, const Column& target, Buffer& out) const override {
    constexpr std::uint32_t kDigitsOf128Bits = 38;
    if (is_clickhouse_vector(target))
      return out.append(fmt::format("CAST({} AS {})", clickhouse_array(value), target.target_type));
    if (value.kind == Value::Kind::kNull) return out.append("NULL");
    if (target.type == ColumnType::kDecimal && value.kind <= Value::Kind::kReal) {
      return out.append(fmt::format("toDecimal{}('{}',{})", target.length > kDigitsOf128Bits ? 256 : 128,
                                    value.text, target.scale.value_or(0)));
    }
    if (target.type == ColumnType::kLongText || value.kind > Value::Kind::kReal)
      return append_escaped_string(value.text, out);
    if (target.type != ColumnType::kDouble && target.type != ColumnType::kFloat)
      return out.append(value.text);
    out.append("reinterpretAsFloat64(unhex('");
    append_double_in_hex(value, out);
    out.append("'))");
  }

  // In a tuple, a decimal's digits are read exactly, and 18.16 takes no expression for one.
  void append_in_tuple(const Value& value, const Column& target, Buffer& out) const override {
    // An old server would misread the last digit of the entries there.
    if (is_clickhouse_vector(target) && types_.is_current()) return out.append(clickhouse_array(value));
    if (target.type == ColumnType::kDecimal && value.kind != Value::Kind::kNull &&
        value.kind <= Value::Kind::kReal)
      return out.append(value.text);
    const bool is_real = target.type == ColumnType::kDouble || target.type == ColumnType::kFloat;
    if (!is_real || !target.nullable || !types_.is_current() || value.kind > Value::Kind::kReal)
      return append_literal(value, target, out);
    // The server works out a whole column at once, but only while all of its rows have one form of
    // expression.
    out.append("reinterpretAsFloat64(unhex(nullIf('");
    if (value.kind != Value::Kind::kNull) append_double_in_hex(value, out);
    out.append("','')))");
  }

  // A literal has a type of its own, and some types have none in common.
  [[nodiscard]] std::string typed(const std::string& value, const Column& target) const override {
    return fmt::format("CAST({} AS {})", value, target.target_type);
  }

  [[nodiscard]] std::string is_same(const Column& target, const std::string& value) const override {
    return value == "NULL" ? fmt::format("isNull({})", quote(target.name))
                           : quote(target.name) + " = " + value;
  }

  [[nodiscard]] std::string readable(const Column& target) const override {
    if (is_clickhouse_vector(target)) return fmt::format("nullIf(toString({}), '[]')", quote(target.name));
    if (target.type == ColumnType::kTinyInt) return fmt::format("toUInt8({})", quote(target.name));
    return target.type == ColumnType::kFloat ? fmt::format("toFloat64({})", quote(target.name))
                                             : quote(target.name);
  }

  [[nodiscard]] std::unique_ptr<RowWriter> make_row_writer(const RowWriterSetup& setup) const override {
    // An old server interprets each expression in a tuple by itself, and exact floats need expressions.
    // RowBinary does not say its types, which another daemon may just have changed in a merged table.
    using enum ClickhouseRowWriter::Format;
    return std::make_unique<ClickhouseRowWriter>(
        *this, setup, types_.is_current() || setup.target->shard ? kValues : kRowBinary);
  }
  [[nodiscard]] std::unique_ptr<RowVersions> make_row_versions(TargetSession& session,
                                                               MetadataTable& metadata) const override {
    return std::make_unique<ClickhouseVersions>(session, metadata);
  }
  [[nodiscard]] std::unique_ptr<RowStatements> make_row_statements() const override {
    return std::make_unique<ClickhouseStatements>(*this);
  }

  [[nodiscard]] std::uint64_t highest_version(const TargetTable& target) override {
    const Rows rows = query(fmt::format("SELECT max({}) FROM {} WHERE {}", kUnmirroredVersion,
                                        qualified(target.shape.name), target.within("1 = 1")));
    return rows.empty() ? 0
                        : change_version(parse_integer<std::uint64_t>(rows[0][0].value_or("")).value_or(0));
  }

  [[nodiscard]] std::string plain_rows(const Table& target) const override {
    return fmt::format("{} FINAL WHERE {}", qualified(target.name),
                       target.row_key().empty() ? "1 = 1" : fmt::format("NOT {}", kDeletedColumn));
  }

  // Only a change has a version that is a multiple of the step. Those of a repair lie in between, and count.
  [[nodiscard]] std::string was_there_before(std::uint64_t version) const override {
    return fmt::format("({0} < {1} OR {0} % {2} > 1)", kUnmirroredVersion, old_row_version(version),
                       old_row_version(kVersionStep));
  }

  [[nodiscard]] std::string delete_by_key(const TableName& target_name, const KeyValues& key,
                                          std::uint64_t version) const override {
    return fmt::format("INSERT INTO {} ({}, {}, {}) VALUES ({}, {}, 1)", qualified(target_name),
                       fmt::join(key.columns, ", "), kVersionColumn, kDeletedColumn,
                       fmt::join(key.literals, ", "), old_row_version(version));
  }

  [[nodiscard]] std::string upsert_metadata(const MetadataRow& row) const override {
    return fmt::format("INSERT INTO {0} (name, value, turn, {1}) VALUES ({2}, {3}, {4}, {4})", row.table,
                       kVersionColumn, row.name, row.value, row.revision);
  }
  // ClickHouse has no conditional write, so it cannot notice a second writer.
  [[nodiscard]] std::string compare_and_set_metadata(const MetadataRow& row) const override {
    return upsert_metadata(row);
  }

  [[nodiscard]] std::string delete_all(const TableName& target_name) const override {
    return "TRUNCATE TABLE " + qualified(target_name);
  }

  [[nodiscard]] const TargetTypes& types() const override { return types_; }
  [[nodiscard]] std::unique_ptr<IndexEditor> make_index_editor() override {
    return make_clickhouse_index_editor(*this, types_);
  }

  [[nodiscard]] std::string create_namespace(const TableName& target_name) override {
    return "CREATE DATABASE IF NOT EXISTS " + quote(target_name.database);
  }

  [[nodiscard]] std::string create_table(const TableName& target_name, const Table& source) const override {
    std::vector<std::string> key;
    for (const std::size_t column : source.primary_key()) key.push_back(quote(source.columns[column].name));
    if (key.empty()) key.emplace_back(kVersionColumn);
    return fmt::format(
        "CREATE TABLE IF NOT EXISTS {0} ({1}, {2} UInt64, {3} UInt8) ENGINE = ReplacingMergeTree({2}) ORDER "
        "BY ({4}){5}",
        qualified(target_name), column_list(source), kVersionColumn, kDeletedColumn, fmt::join(key, ", "),
        table_settings_);
  }

  // Rows that are there already read a column's default.
  [[nodiscard]] std::vector<std::string> add_column(const TableName& target_name, const Column& column,
                                                    const std::string& fill) const override {
    return {fmt::format("ALTER TABLE {} ADD COLUMN {} {}{}", qualified(target_name), quote(column.name),
                        column_type(column, ColumnRole::kValue), fill == "NULL" ? "" : " DEFAULT " + fill)};
  }

  [[nodiscard]] std::unique_ptr<TableEditor> make_table_editor() override {
    return make_clickhouse_editor(*this);
  }

 private:
  std::string database_;
  ClickhouseConnection connection_;
  ClickhouseTypes types_;
  std::string table_settings_;
};

}  // namespace

const DialectKind& clickhouse_dialect() {
  static const DialectKind kind{
      .title = "ClickHouse",
      .schemes = {"clickhouse"},
      .default_port = 8123,
      .grants = "GRANT SELECT, INSERT, CREATE, ALTER, DROP, TRUNCATE ON {database}.* TO {user};",
      .connect = [](const Url& url) -> std::unique_ptr<Dialect> {
        return std::make_unique<ClickhouseDialect>(url);
      },
      .cutover_note =
          "ClickHouse has no constraints, so rowcast cutover only catches the copy up and verifies it. It "
          "adds no counters, defaults, NOT NULL, unique keys, foreign keys or checks.",
      .transactions = {},
      .ddl_commits = true,
      .needs_row_versions = true,
      .list_tables = "SELECT database, name FROM system.tables",
      .reserved_databases = {"system"},
      .reserved_columns = {"_row_exists", "_block_number", "_block_offset"},
      .has_names_in_files = true,
      .takes_reals_in_lists = false,
      .statement_bytes = std::size_t{8} << 20,  // Each statement makes a part, which the server must merge.
      .has_sparse_index = true,
      .merging_clause = " FINAL",
      .own_columns = {kVersionColumn, kDeletedColumn},
      .log_order_column = kVersionColumn,
      .cancel_mark = kDeletedColumn};
  return kind;
}

}  // namespace rowcast::sql
