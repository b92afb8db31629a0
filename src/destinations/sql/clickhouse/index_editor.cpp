#include "index_editor.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

// ClickHouse has no B-trees. Its indexes let a query skip the blocks that cannot have a value.
class ClickhouseIndexEditor final : public IndexEditor {
 public:
  ClickhouseIndexEditor(Dialect& connection, const ClickhouseTypes& types)
      : IndexEditor(connection), is_current_(types.is_current()) {}

  [[nodiscard]] bool finds_keyless_rows() const override { return false; }

  [[nodiscard]] std::vector<IndexDefinition> definitions(const SourceIndex& index) const override {
    std::vector<IndexDefinition> found;
    if (!is_current_ || index.type != IndexType::kOrdered || index.is_in_copy_key) return found;
    for (const IndexPart& part : index.parts) {
      const ColumnType type = part.target->type;
      const bool is_for_ranges = is_date_or_time(type) || is_real(type) || type == ColumnType::kDecimal;
      found.push_back({fmt::format("{} TYPE {} GRANULARITY 1", connection_.quote(part.target->name),
                                   is_for_ranges ? "minmax" : "bloom_filter")});
    }
    return found;
  }

  std::vector<std::string> names(const TableName& table) override {
    if (!is_current_) return {};
    return first_values(
        fmt::format("SELECT name FROM system.data_skipping_indices WHERE database = {} AND table = {}",
                    text(table.database), text(table.table)));
  }

  [[nodiscard]] std::vector<std::string> create(const TableName& table, const std::string& name,
                                                const std::string& definition) const override {
    return {alter(table, fmt::format("ADD INDEX {} {}", connection_.quote(name), definition)),
            alter(table,
                  fmt::format("MATERIALIZE INDEX {} SETTINGS mutations_sync = 1", connection_.quote(name)))};
  }

  [[nodiscard]] std::string drop(const TableName& table, const std::string& name) const override {
    return alter(table,
                 fmt::format("DROP INDEX IF EXISTS {} SETTINGS mutations_sync = 1", connection_.quote(name)));
  }

  std::vector<std::string> set_comments(const TableName& table, const Comments& comments) override {
    const std::string database = text(table.database);
    std::string query =
        fmt::format("SELECT name, comment FROM system.columns WHERE database = {} AND table = {}", database,
                    text(table.table));
    if (is_current_) {
      query = fmt::format(
          "SELECT * FROM ({} UNION ALL SELECT '' AS no_name, comment FROM system.tables WHERE database = {} "
          "AND name = {})",
          query, database, text(table.table));
    }
    std::vector<std::string> statements;
    for (const auto& [name, comment] : differing(comments, query)) {
      statements.push_back(alter(
          table, name.empty() ? "MODIFY COMMENT " + text(comment)
                              : fmt::format("COMMENT COLUMN {} {}", connection_.quote(name), text(comment))));
    }
    return statements;
  }

  [[nodiscard]] std::string shortfall() const override {
    return is_current_ ? "" : "gets no secondary indexes or comments on tables before version 23";
  }

 private:
  [[nodiscard]] std::string alter(const TableName& table, const std::string& clause) const {
    return fmt::format("ALTER TABLE {} {}", connection_.qualified(table), clause);
  }

  bool is_current_;
};

}  // namespace

std::unique_ptr<IndexEditor> make_clickhouse_index_editor(Dialect& connection, const ClickhouseTypes& types) {
  return std::make_unique<ClickhouseIndexEditor>(connection, types);
}

}  // namespace rowcast::sql
