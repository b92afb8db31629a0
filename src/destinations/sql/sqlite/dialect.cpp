#include <fmt/format.h>

#include "../in_place_dialect.h"
#include "../tables/describing.h"
#include "constraints.h"
#include "index_editor.h"
#include "rowcast/base/text.h"
#include "rowcast/io/sqlite.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"
#include "table_editor.h"
#include "types.h"

namespace rowcast::sql {
namespace {

bool is_nocase(const Column& target) { return target.target_type == SqliteTypes::kNocaseType; }

SqliteConnection open_sqlite_copy(const Url& url) {
  try {
    return {url.database, SqliteConnection::Access::kReadWrite};
  } catch (const SqliteError& failure) {
    throw Error("Cannot open {}: {}. Check that its directory exists and is writable.", url.shown(),
                failure.what());
  }
}

[[noreturn]] void fail_in_sqlite_copy(const SqliteError& failure) {
  using enum SqliteError::Cause;
  switch (failure.cause()) {
    case kBusy:
      throw TargetBusy("SQLite: {}.", failure.what());
    case kDiskFull:
    case kInputOutput:
      throw TargetBusy("SQLite cannot write the copy: {}. Free some space, or check the disk.",
                       failure.what());
    case kNotWritable:
      throw TargetBusy("SQLite cannot write the copy: {}. Make its file and its directory writable.",
                       failure.what());
    case kCorrupt:
      throw Error("SQLite cannot read the copy: {}. Check sql_url, or make the copy anew.", failure.what());
    default:
      throw TargetRefused("{}", failure.what());
  }
}

class SqliteDialect final : public InPlaceDialect {
 public:
  explicit SqliteDialect(const Url& url) : InPlaceDialect(*url.dialect), connection_(open_sqlite_copy(url)) {
    connection_.define_real_parser("rowcast_real");
    run("PRAGMA journal_mode = WAL");  // Readers and the writer then do not wait for each other.
    run("PRAGMA synchronous = FULL");
  }

  std::uint64_t execute(const std::string& statement) override {
    run(statement);
    return connection_.changed_rows();
  }
  Rows query(const std::string& statement) override { return run(statement); }

  void stream(const std::string& statement, const RowVisitor& visit) override {
    try {
      connection_.run(statement, visit);
    } catch (const SqliteError& failure) {
      fail_in_sqlite_copy(failure);
    }
  }

  std::optional<TargetTable> describe(const TableName& target_name) override {
    const std::string name = literal({Value::Kind::kText, target_name.table});
    TargetTable table{{.name = target_name}};
    for (const auto& row : run(fmt::format(
             "SELECT name, type, \"notnull\", dflt_value, hidden, pk FROM pragma_table_xinfo({})", name))) {
      Column& column = table.shape.columns.emplace_back(types_.described(row[1].value_or("")));
      column.name = row[0].value_or("");
      column.nullable = row[2] == "0" && row[5] == "0";
      if (row[3]) column.default_kind = DefaultKind::kExpression;
      column.generated = row[4] != "0";
    }
    if (table.shape.columns.empty()) return std::nullopt;
    for (const auto& row :
         run(fmt::format("SELECT name FROM pragma_table_info({}) WHERE pk > 0 ORDER BY pk", name)))
      add_key_column(table.shape, row[0].value_or(""));
    table.has_constraints =
        !run(fmt::format("SELECT 1 FROM pragma_index_list({}) WHERE \"unique\" AND origin <> 'pk'", name))
             .empty();
    return table;
  }

  [[nodiscard]] TableName target_name_of(const TableName& source) const override {
    return {"", source.table};
  }

  void append_literal(const Value& value, const Column& target, Buffer& out) const override {
    using enum Value::Kind;
    if (value.kind == kNull) return out.append("NULL");
    if (value.kind == kNumber && target.type != ColumnType::kDecimal &&
        parse_integer<std::int64_t>(value.text))
      return out.append(value.text);
    // The primary key compares bytes, and serves only a comparison that does too.
    const bool is_for_key = !target.nullable && is_nocase(target);
    if (is_for_key) out.append('(');
    const bool in_hex = value.kind == kBytes || value.text.find('\0') != std::string_view::npos;
    if (value.kind == kReal || (in_hex && value.kind != kBytes))
      out.append(in_hex ? "CAST(" : "rowcast_real(");
    if (in_hex) {
      out.append("X'");
      append_hex(as_bytes(value.text), out);
      out.append(value.kind == kBytes ? "'" : "' AS TEXT)");
    } else {
      append_standard_string(value.text, out);
      if (value.kind == kReal) out.append(')');
    }
    if (is_for_key) out.append(" COLLATE BINARY)");
  }

  [[nodiscard]] std::string exact(const Column& target) const override {
    return quote(target.name) + (is_nocase(target) ? " COLLATE BINARY" : "");
  }

  // The second test can use an index on the column.
  [[nodiscard]] std::string is_same(const Column& target, const std::string& value) const override {
    const std::string test = exact(target) + " IS " + value;
    return is_nocase(target) ? fmt::format("({} AND {} IS {})", test, quote(target.name), value) : test;
  }

  [[nodiscard]] std::string readable(const Column& target) const override {
    return target.type == ColumnType::kLongBlob
               ? fmt::format("iif({0} IS NULL, NULL, hex({0}))", quote(target.name))
               : quote(target.name);
  }

  [[nodiscard]] std::string delete_one(const Table& target, const std::string& condition) const override {
    for (const char* const row_id : {"_rowid_", "rowid", "oid"}) {
      if (!target.find_column_in_any_case(row_id)) {
        return fmt::format("DELETE FROM {0} WHERE {2} = (SELECT {2} FROM {0} WHERE {1} LIMIT 1)",
                           qualified(target.name), condition, row_id);
      }
    }
    // Columns hide every name of the row's id, so all the equal rows go, and all but one come back.
    std::vector<std::string> names;
    for (const Column& column : target.columns) {
      if (!column.generated) names.push_back(quote(column.name));
    }
    return fmt::format(
        "CREATE TEMP TABLE rowcast_equal AS SELECT {2} FROM {0} WHERE {1} LIMIT -1 OFFSET 1; DELETE FROM {0} "
        "WHERE {1}; INSERT INTO {0} ({2}) SELECT * FROM rowcast_equal; DROP TABLE rowcast_equal",
        qualified(target.name), condition, fmt::join(names, ","));
  }

  [[nodiscard]] const TargetTypes& types() const override { return types_; }
  [[nodiscard]] std::unique_ptr<IndexEditor> make_index_editor() override {
    return make_sqlite_index_editor(*this);
  }

  // NOCASE ends at a NUL, so under it two keys of the source could merge.
  [[nodiscard]] std::string key_part(const Column& column, std::uint32_t /*prefix*/) const override {
    Column target = shape_of(column, ColumnRole::kKey);
    target.name = column_name(column.name);
    return exact(target);
  }

  [[nodiscard]] std::string create_namespace(const TableName& /*target_name*/) override { return ""; }

  // SQLite takes names that differ only in case for one, so such a table passes through a third name.
  [[nodiscard]] std::vector<std::string> rename_table(const TableName& from,
                                                      const TableName& to) const override {
    if (!equals_ignoring_case(from.table, to.table))
      return {fmt::format("ALTER TABLE {} RENAME TO {}", qualified(from), qualified(to))};
    return {fmt::format("ALTER TABLE {} RENAME TO rowcast_moving", qualified(from)),
            "ALTER TABLE rowcast_moving RENAME TO " + qualified(to)};
  }

  [[nodiscard]] std::unique_ptr<TableEditor> make_table_editor() override {
    return make_sqlite_editor(*this);
  }

 private:
  Rows run(const std::string& sql) {
    Rows rows;
    stream(sql, [&](SqliteConnection::Row& row) { rows.push_back(std::move(row)); });
    return rows;
  }

  SqliteConnection connection_;
  SqliteTypes types_;
};

}  // namespace

const DialectKind& sqlite_dialect() {
  static const DialectKind kind{
      .title = "SQLite",
      .schemes = {"sqlite"},
      .is_file = true,
      .connect = [](const Url& url) -> std::unique_ptr<Dialect> {
        return std::make_unique<SqliteDialect>(url);
      },
      .constraint_writer = sqlite_constraint_writer,
      .cutover_note =
          "SQLite enforces foreign keys only in a session that has run PRAGMA foreign_keys = ON, and its "
          "keys ignore the case of A to Z only.",
      .transactions = standard_transactions("BEGIN IMMEDIATE"),
      .list_tables = "SELECT '', name FROM sqlite_master WHERE type = 'table'",
      .reserved_tables = {"sqlite_*"},
      .most_columns = 2000,
      .scratch_database = ":memory:",
      .ignores_case_of_tables = true,
      // There is no round trip to save, and a small statement's parse tree stays in the processor's cache.
      .statement_bytes = std::size_t{8} << 10};
  return kind;
}

}  // namespace rowcast::sql
