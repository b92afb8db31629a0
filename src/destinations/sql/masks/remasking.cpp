#include "remasking.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/row/byte_text.h"

namespace rowcast::sql {
namespace {

// No target can make these hashes without being given the secret. So the rows pass through rowcast into a
// work table, and from there back into the emptied table, which keeps what users have added to it.
class Remasking {
 public:
  Remasking(const CopyConfig& config, TargetSession& session, Tables& tables, const TargetTable& target,
            const MaskFinder& mask_of)
      : config_(config),
        session_(session),
        dialect_(session.dialect()),
        tables_(tables),
        present_(target.keep == Keep::kCurrent ? target.shape : target.stored_shape),
        work_table_(work_table_for(present_.name, "masked")),
        before_(present_) {
    std::erase_if(before_.keys, [](const Key& key) { return key.kind != KeyKind::kPrimary; });
    std::erase_if(before_.columns, [&](const Column& column) {
      const ColumnMask* const mask = mask_of(column.name);
      const bool is_dropped = mask != nullptr && mask->kind == ColumnMask::Kind::kDrop;
      if (is_dropped) dropped_.push_back(column.name);
      return is_dropped || column.generated;
    });
    after_ = before_;
    for (Column& column : after_.columns) {
      const ColumnMask* const mask =
          masks_.emplace_back(target.shape.find_column(column.name) ? mask_of(column.name) : nullptr);
      if (mask != nullptr && mask->gives_text()) column = mask->applied_to(column);
      names_.push_back(dialect_.quote(column.name));
    }
    names_.insert(names_.end(), dialect_.kind().own_columns.begin(), dialect_.kind().own_columns.end());
    const std::vector<std::size_t> key = after_.primary_key();
    for (std::size_t i = 0; i < key.size(); ++i) {
      has_masked_key_ |= masks_[key[i]] != nullptr;
      if (masks_[key[i]] != nullptr && !after_.keys[0].prefixes.empty()) after_.keys[0].prefixes[i] = 0;
    }
  }

  // Fills the work table, and adds the steps that put its rows in the place of the table's.
  void plan(DdlSteps& steps) {
    if (dropped_.empty() && std::ranges::count(masks_, nullptr) == std::ssize(masks_)) return;
    const TableName& table = present_.name;
    for (const std::string& column : dropped_) {
      if (!tables_.tools().editor.is_in_use(present_, column)) continue;
      throw Error(
          "mask drops {} of {}, but a view or something else in {} uses it. Change that first, or mask it "
          "with null.",
          dialect_.quote(column), dialect_.qualified(table), config_.url.shown());
    }
    log::info("Replacing the clear values of {} with masked ones.", dialect_.qualified(table));
    fill_work_table();
    TableEdit edit = stored_edit(dialect_, before_, after_);
    edit.present = present_;
    edit.dropped = dropped_;
    if (has_masked_key_) edit.key_change = KeyChange::kFits;
    steps.push_back({dialect_.delete_all(table), table});
    append_steps(tables_.tools().editor.alter(edit), steps);
    const auto [lenient, strict] = dialect_.leniency();
    steps.push_back(
        {.text = fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", dialect_.qualified(table),
                             fmt::join(names_, ", "), dialect_.qualified(work_table_)),
         .target_name = table,
         .before = {dialect_.delete_all(table), lenient},
         .after = strict});
    steps.push_back({"DROP TABLE IF EXISTS " + dialect_.qualified(work_table_), work_table_});
  }

 private:
  void fill_work_table() {
    const std::string work = dialect_.qualified(work_table_);
    tables_.run("", {{"DROP TABLE IF EXISTS " + work, work_table_},
                     {dialect_.create_table(work_table_, after_), work_table_}});
    const Table shape = session_.idle().describe(work_table_).value_or(TargetTable()).shape;
    std::vector<std::string> selected;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      selected.push_back(fmt::format(
          "{} AS rowcast_{}", i < masks_.size() ? dialect_.readable(before_.columns[i]) : names_[i], i));
    }
    Buffer tuples;
    const auto [lenient, strict] = dialect_.leniency();
    const std::string insert = fmt::format("INSERT INTO {} ({}) VALUES ", work, fmt::join(names_, ","));
    const auto send = [&] {
      if (!tuples.empty()) session_.submit({{insert + std::string(tuples.text()), present_.name}});
      tuples.clear();
    };
    session_.run_beside({lenient});
    connect(config_.url)
        ->stream(fmt::format("SELECT {} FROM {}{}", fmt::join(selected, ", "),
                             dialect_.qualified(present_.name), dialect_.kind().merging_clause),
                 [&](Rows::value_type& row) {
                   append_tuple(row, shape, tuples);
                   if (tuples.size() >= dialect_.kind().statement_bytes) send();
                 });
    send();
    if (dialect_.kind().ddl_commits) session_.commit({}).get();
    session_.run_beside({strict});
  }

  void append_tuple(Rows::value_type& row, const Table& shape, Buffer& out) {
    out.append(out.empty() ? "(" : ",(");
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (i > 0) out.append(',');
      if (i < masks_.size()) {
        dialect_.append_in_tuple(value_of(i, row[i]), shape.columns.at(i), out);
      } else {
        out.append(row[i].value_or("0"));
      }
    }
    out.append(')');
  }

  Value value_of(std::size_t index, std::optional<std::string>& text) {
    const Column& column = before_.columns[index];
    const ColumnMask* const mask = masks_[index];
    if (!text || (mask != nullptr && !mask->gives_text())) return {};
    if (is_binary_type(column.type)) text = decode_hex(*text);
    if (mask == nullptr) return {stored_kind(column, column), *text};
    clear_.clear();
    is_binary_type(column.type) ? append_base64(as_bytes(*text), clear_) : clear_.append(*text);
    (void)clear_.room(1);  // Even an empty text needs an address.
    masked_.clear();
    mask->append(ColumnMask::text_plan(after_.columns[index]),
                 {clear_.bytes().data(), static_cast<std::uint32_t>(clear_.size()), Cell::State::kValue},
                 masked_);
    return {Value::Kind::kText, masked_.text()};
  }

  const CopyConfig& config_;
  TargetSession& session_;
  const Dialect& dialect_;
  Tables& tables_;
  Table present_;
  TableName work_table_;
  Table before_;  // These two have the columns that the work table gets.
  Table after_;
  std::vector<const ColumnMask*> masks_;  // There is one for each of those, which may be null.
  std::vector<std::string> names_;        // They are in quotes, and end with the dialect's own columns.
  std::vector<std::string> dropped_;
  bool has_masked_key_ = false;
  Buffer clear_;
  Buffer masked_;
};

}  // namespace

void plan_remasking(const CopyConfig& config, TargetSession& session, Tables& tables,
                    const TargetTable& target, const MaskFinder& mask_of, DdlSteps& steps) {
  Remasking(config, session, tables, target, mask_of).plan(steps);
}

}  // namespace rowcast::sql
