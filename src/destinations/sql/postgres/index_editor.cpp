#include "index_editor.h"

#include <fmt/format.h>

#include "folding_domain.h"

namespace rowcast::sql {
namespace {

// Returns the most that a value takes in an index.
std::uint64_t btree_bytes(const IndexPart& part) {
  constexpr std::uint64_t kShortBytes = 48;
  constexpr std::uint64_t kHeaderBytes = 8;
  const Column& source = *part.source;
  if (!is_text(part.target->type) && !is_binary_type(part.target->type) &&
      part.target->type != ColumnType::kJson)
    return kShortBytes;
  if (has_labels(source.type)) {
    std::uint64_t bytes = 0;
    for (const std::string& label : source.labels)
      bytes =
          source.type == ColumnType::kSet ? bytes + 3 * label.size() + 1 : std::max(bytes, 3 * label.size());
    return bytes + kHeaderBytes;
  }
  if (!is_text_or_bytes(source.type))
    return is_binary_type(source.type) || source.type == ColumnType::kJson ? UINT32_MAX : 2 * kShortBytes;
  const std::uint64_t length =
      is_large_object(source.type) ? large_object_capacity(source.type) : source.length.value_or(UINT32_MAX);
  return length * (is_text(source.type) ? 4 : 1) + kHeaderBytes;
}

// A B-tree refuses a row of more than 2,704 bytes, so it gets only the columns that cannot reach that.
std::span<const IndexPart> btree_parts(const std::vector<IndexPart>& parts) {
  constexpr std::uint64_t kMostBytes = 2680;
  std::uint64_t bytes = 0;
  return {parts.begin(), std::ranges::find_if(parts, [&](const IndexPart& part) {
            return (bytes += btree_bytes(part)) > kMostBytes;
          })};
}

class PostgresIndexEditor final : public IndexEditor {
 public:
  using IndexEditor::IndexEditor;

  [[nodiscard]] std::vector<IndexDefinition> definitions(const SourceIndex& index) const override {
    std::vector<IndexDefinition> found;
    if (index.type != IndexType::kOrdered) return found;
    if (std::ranges::any_of(btree_parts(index.parts),
                            [](const IndexPart& part) { return is_folding_domain(*part.target); }))
      found.push_back({folded_index(index.parts, &IndexPart::target), index.is_in_copy_key});
    if (index.is_in_copy_key) return found;
    const Column& first = *index.parts[0].target;
    if (const auto parts = btree_parts(index.parts); !parts.empty()) {
      found.push_back({fmt::format("({})", column_list(parts))});
    } else if (first.target_type != "json") {
      // SP-GiST is quicker with many equal values, but its time and memory grow with the square of a length.
      constexpr std::uint64_t kMostSpgistBytes = 300'000;
      const bool suits_spgist =
          first.target_type == "text" && btree_bytes(index.parts[0]) <= kMostSpgistBytes;
      found.push_back(
          {fmt::format("USING {} ({})", suits_spgist ? "spgist" : "hash", connection_.quote(first.name))});
    }
    return found;
  }

  [[nodiscard]] std::string parent_definition(const std::vector<IndexPart>& parts) const override {
    const auto folds = [](const IndexPart& part) { return is_folding_domain(*part.source); };
    if (std::ranges::none_of(btree_parts(parts), folds)) return "";
    // The parent's column may be longer than the child's.
    return (parts.size() == 1 ? "USING hash " : "") + folded_index(parts, &IndexPart::source);
  }

  std::vector<std::string> names(const TableName& table) override {
    return first_values(
        fmt::format("SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = {}",
                    relation(table)));
  }

  bool is_name_taken(const TableName& table, const std::string& name) override {
    return !connection_.query(fmt::format("SELECT 1 WHERE {} IS NOT NULL", relation({table.database, name})))
                .empty();
  }

  [[nodiscard]] std::vector<std::string> create(const TableName& table, const std::string& name,
                                                const std::string& definition) const override {
    return {fmt::format("CREATE INDEX {} ON {} {}", connection_.quote(name), connection_.qualified(table),
                        definition)};
  }

  [[nodiscard]] std::string drop(const TableName& table, const std::string& name) const override {
    return "DROP INDEX IF EXISTS " + connection_.qualified({table.database, name});
  }

  std::vector<std::string> set_comments(const TableName& table, const Comments& comments) override {
    std::vector<std::string> statements;
    for (auto [name, comment] :
         differing(comments,
                   fmt::format("SELECT '', obj_description({0}, 'pg_class') UNION ALL SELECT attname::text, "
                               "col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = {0}",
                               relation(table)))) {
      std::ranges::replace(comment, '\0', ' ');
      statements.push_back(fmt::format("COMMENT ON {} {}{} IS {}", name.empty() ? "TABLE" : "COLUMN",
                                       connection_.qualified(table),
                                       name.empty() ? "" : '.' + connection_.quote(name), text(comment)));
    }
    return statements;
  }

 private:
  [[nodiscard]] std::string relation(const TableName& name) const {
    return fmt::format("to_regclass({})", text(connection_.qualified(name)));
  }

  // `typed` is the side of each part whose type says whether it folds.
  [[nodiscard]] std::string folded_index(const std::vector<IndexPart>& parts,
                                         const Column* IndexPart::*typed) const {
    std::vector<std::string> expressions;
    for (const IndexPart& part : btree_parts(parts)) {
      const std::string name = connection_.quote(part.target->name);
      expressions.push_back(is_folding_domain(*(part.*typed)) ? FoldingDomain(*part.source).folded(name)
                                                              : name);
    }
    return fmt::format("({})", fmt::join(expressions, ", "));
  }
};

}  // namespace

std::unique_ptr<IndexEditor> make_postgres_index_editor(Dialect& connection) {
  return std::make_unique<PostgresIndexEditor>(connection);
}

}  // namespace rowcast::sql
