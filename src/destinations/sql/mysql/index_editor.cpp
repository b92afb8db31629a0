#include "index_editor.h"

#include <fmt/format.h>

namespace rowcast::sql {
namespace {

std::uint64_t character_bytes(const Column& column) {
  return !is_text(column.type) ? 1 : column.charset == nullptr ? 4 : column.charset->max_char_bytes();
}

class MysqlIndexEditor final : public IndexEditor {
 public:
  using IndexEditor::IndexEditor;

  [[nodiscard]] std::vector<IndexDefinition> definitions(const SourceIndex& index) const override {
    const auto is_on_text = [](const IndexPart& part) { return is_text(part.target->type); };
    if (index.type == IndexType::kFullText && std::ranges::all_of(index.parts, is_on_text))
      return {{fmt::format("FULLTEXT ({})", column_list(index.parts))}};
    if (index.type != IndexType::kOrdered || index.is_in_copy_key) return {};
    const std::vector<std::string> parts = parts_within_limit(index.parts);
    if (parts.empty()) return {};
    return {{fmt::format("INDEX ({})", fmt::join(parts, ", "))}};
  }

  std::vector<std::string> names(const TableName& table) override {
    return first_values("SELECT DISTINCT INDEX_NAME FROM information_schema.STATISTICS " + where(table));
  }

  // CREATE INDEX would take a privilege of its own.
  [[nodiscard]] std::vector<std::string> create(const TableName& table, const std::string& name,
                                                const std::string& definition) const override {
    const std::size_t blank = definition.find(' ');
    return {fmt::format("ALTER TABLE {} ADD {} {}{}", connection_.qualified(table),
                        definition.substr(0, blank), connection_.quote(name), definition.substr(blank))};
  }

  [[nodiscard]] std::string drop(const TableName& table, const std::string& name) const override {
    return fmt::format("ALTER TABLE {} DROP INDEX {}", connection_.qualified(table), connection_.quote(name));
  }

  // A column's comment changes only with its whole definition, of which users may have changed other parts.
  std::vector<std::string> set_comments(const TableName& table, const Comments& comments) override {
    const Comments changed = differing(
        comments, fmt::format("SELECT '', TABLE_COMMENT FROM information_schema.TABLES {0} UNION ALL SELECT "
                              "COLUMN_NAME, COLUMN_COMMENT FROM information_schema.COLUMNS {0}",
                              where(table)));
    if (changed.empty()) return {};
    const std::string definition =
        connection_.query("SHOW CREATE TABLE " + connection_.qualified(table)).at(0).at(1).value_or("");
    std::vector<std::string> clauses;
    for (const auto& [name, comment] : changed) {
      if (name.empty()) {
        clauses.push_back("COMMENT = " + text(comment));
      } else if (const std::string_view line = column_definition(definition, name); !line.empty()) {
        // Of two comments the last one counts, and MariaDB's CHECK comes after both.
        const std::size_t check = line.ends_with(')') ? line.rfind(" CHECK (") : std::string_view::npos;
        clauses.push_back(fmt::format("MODIFY {} COMMENT {}{}", line.substr(0, check), text(comment),
                                      line.substr(std::min(check, line.size()))));
      }
    }
    if (clauses.empty()) return {};
    return {fmt::format("ALTER TABLE {} {}", connection_.qualified(table), fmt::join(clauses, ", "))};
  }

 private:
  [[nodiscard]] std::string where(const TableName& table) const {
    return fmt::format("WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {}", text(table.database),
                       text(table.table));
  }

  // The result is empty for an ENUM or a SET with a label that the catalogue may have garbled.
  [[nodiscard]] std::string_view column_definition(std::string_view table, const std::string& name) const {
    const std::string start = fmt::format("\n  {} ", connection_.quote(name));
    const std::size_t found = table.find(start);
    if (found == std::string_view::npos) return {};
    std::string_view line = table.substr(found + 3, table.find('\n', found + start.size()) - found - 3);
    if (line.ends_with(',')) line.remove_suffix(1);
    const std::string_view type = line.substr(start.size() - 3);
    const bool is_doubtful =
        (type.starts_with("enum(") || type.starts_with("set(")) && type.find('?') < type.find("') ");
    return is_doubtful ? "" : line;
  }

  // InnoDB takes 16 parts and 3,072 bytes, which long strings share as prefixes.
  [[nodiscard]] std::vector<std::string> parts_within_limit(const std::vector<IndexPart>& all) const {
    constexpr std::size_t kMostParts = 16;
    constexpr std::uint64_t kMostBytes = 3072;
    constexpr std::uint64_t kOtherBytes = 32;
    const auto end = std::ranges::find_if(all, [](const IndexPart& part) {
      const ColumnType type = part.target->type;
      return type == ColumnType::kJson || type == ColumnType::kVector || is_spatial(type) ||
             (is_text_or_bytes(type) && part.target->length == 0U);
    });
    const std::span parts(all.begin(), std::min<std::size_t>(end - all.begin(), kMostParts));
    const auto bytes_of_part = [&](const IndexPart& part) {
      const Column& column = *part.target;
      if (!is_text_or_bytes(column.type)) return kOtherBytes;
      const std::uint64_t whole = is_large_object(column.type)
                                      ? std::min(large_object_capacity(column.type), kMostBytes)
                                      : column.length.value_or(1) * character_bytes(column);
      return part.prefix == 0 ? whole : std::min(whole, part.prefix * character_bytes(column));
    };
    std::uint64_t total = 0;
    for (const IndexPart& part : parts) total += bytes_of_part(part);
    std::vector<std::string> texts;
    for (const IndexPart& part : parts) {
      const Column& column = *part.target;
      const std::uint64_t length =
          std::min(bytes_of_part(part), total > kMostBytes ? kMostBytes / parts.size() : kMostBytes) /
          character_bytes(column);
      const bool has_prefix =
          is_large_object(column.type) || (is_text_or_bytes(column.type) && length < column.length);
      texts.push_back(connection_.quote(column.name) + (has_prefix ? fmt::format("({})", length) : "") +
                      (part.descends ? " DESC" : ""));
    }
    return texts;
  }
};

}  // namespace

std::unique_ptr<IndexEditor> make_mysql_index_editor(Dialect& connection) {
  return std::make_unique<MysqlIndexEditor>(connection);
}

}  // namespace rowcast::sql
