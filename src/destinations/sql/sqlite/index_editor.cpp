#include "index_editor.h"

#include <fmt/format.h>

#include "types.h"

namespace rowcast::sql {
namespace {

class SqliteIndexEditor final : public IndexEditor {
 public:
  using IndexEditor::IndexEditor;

  // The primary key compares bytes, so it cannot serve a query on a column that ignores case.
  [[nodiscard]] std::vector<IndexDefinition> definitions(const SourceIndex& index) const override {
    const bool ignores_case = std::ranges::any_of(index.parts, [](const IndexPart& part) {
      return part.target->target_type == SqliteTypes::kNocaseType;
    });
    if (index.type != IndexType::kOrdered || (index.is_in_copy_key && !ignores_case)) return {};
    std::vector<IndexDefinition> found = {{column_list(index.parts), index.is_in_copy_key}};
    if (!ignores_case || !index.serves_cascades || index.is_in_copy_key) return found;
    std::vector<std::string> names;
    for (const IndexPart& part : index.parts) names.push_back(connection_.exact(*part.target));
    found.push_back({fmt::format("{}", fmt::join(names, ", "))});
    return found;
  }

  std::vector<std::string> names(const TableName& table) override {
    return first_values(fmt::format("SELECT name FROM pragma_index_list({})", text(table.table)));
  }

  bool is_name_taken(const TableName& /*table*/, const std::string& name) override {
    return !connection_
                .query(fmt::format("SELECT 1 FROM sqlite_master WHERE name = {} COLLATE NOCASE", text(name)))
                .empty();
  }

  [[nodiscard]] std::vector<std::string> create(const TableName& table, const std::string& name,
                                                const std::string& definition) const override {
    return {fmt::format("CREATE INDEX {} ON {} ({})", connection_.quote(name), connection_.qualified(table),
                        definition)};
  }

  [[nodiscard]] std::string drop(const TableName& /*table*/, const std::string& name) const override {
    return "DROP INDEX IF EXISTS " + connection_.quote(name);
  }

  std::vector<std::string> set_comments(const TableName& /*table*/, const Comments& /*comments*/) override {
    return {};
  }

  [[nodiscard]] std::string shortfall() const override { return "has no comments on tables or columns"; }
};

}  // namespace

std::unique_ptr<IndexEditor> make_sqlite_index_editor(Dialect& connection) {
  return std::make_unique<SqliteIndexEditor>(connection);
}

}  // namespace rowcast::sql
