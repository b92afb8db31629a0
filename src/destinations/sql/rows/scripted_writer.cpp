#include "scripted_writer.h"

#include <nlohmann/json.hpp>

#include "rowcast/binlog/position.h"
#include "rowcast/transform/reshaper.h"

namespace rowcast::sql {
namespace {

constexpr const char* kScriptColumnsEntry = "script-columns";

// These find rows in the copy, also where no script runs: in a cascade, and at the end of a snapshot.
std::vector<bool> identifying_columns(const Table& table) {
  std::vector<bool> identifies(table.columns.size());
  for (const std::size_t column : table.row_key()) identifies[column] = true;
  for (const ForeignKey& key : table.foreign_keys) {
    for (const std::string& name : key.columns) {
      if (const auto column = table.find_column_in_any_case(name); column && key.cascades())
        identifies[*column] = true;
    }
  }
  return identifies;
}

class ScriptedWriter final : public TableWriter {
 public:
  ScriptedWriter(Copy& copy, Script& script, ScriptColumns& columns,
                 std::shared_ptr<const Projection> projection)
      : copy_(copy),
        script_columns_(columns),
        projection_(std::move(projection)),
        table_(projection_->table()),
        identifies_(identifying_columns(table_)),
        has_key_(!table_.row_key().empty()),
        plain_(copy.open(projection_->plan)),
        script_(script.compile(projection_->plan)),
        reshaper_(projection_, Reshaper::Output::kCopy) {}

  void write(const RowMap& given, Moment moment, Mode mode) override {
    const ScriptResult& result = script_->process(given);
    if (result.is_suppressed) return;
    (void)stored_version(moment.version);  // It prepares the table as the source defines it.
    gather_edits(result.data, given.kind);
    RowMap row = given;
    writer_for(reshaper_.apply(edits_, {}, row)).write(row, moment, mode);
  }

  std::uint64_t stored_version(std::uint64_t version) override { return plain_->stored_version(version); }

 private:
  void gather_edits(const MapEdits& data, RowKind kind) {
    edits_.edits = data.edits;
    for (const MapEdits::Edit& edit : data.edits) require_changeable(edit.column, edit.value.has_value());
    if (!has_found_columns_) find_script_columns();
    for (ScriptMember& member : edits_.added) member.value = {};
    for (const ScriptMember& member : data.added) {
      if (const auto own = table_.find_column_in_any_case(member.name)) {
        require_changeable(*own, true);
        std::erase_if(edits_.edits, [&](const MapEdits::Edit& edit) { return edit.column == *own; });
        edits_.edits.push_back({*own, member.value});
      } else if (const auto known = std::ranges::find(edits_.added, member.name, &ScriptMember::name);
                 known != edits_.added.end()) {
        known->value = member.value;
      } else if (member.value.kind != ScriptValue::Kind::kNull && kind != RowKind::kDelete) {
        // Its first value gives the column a type.
        if (!has_key_) refuse_without_key(member.name);
        script_columns_.add(member.name);
        edits_.added.push_back(member);
      }
    }
  }

  void find_script_columns() {
    has_found_columns_ = true;
    const auto target = has_key_ && !script_columns_.names().empty() ? copy_.find(table_.name) : nullptr;
    for (const std::string& name : script_columns_.names()) {
      if (target && !table_.find_column_in_any_case(name) && column_in(*target, name) != nullptr)
        edits_.added.push_back({name});
    }
  }

  [[nodiscard]] const Column* column_in(const TargetTable& target, const std::string& name) const {
    const auto place = target.shape.find_column_in_any_case(copy_.session().dialect().column_name(name));
    return place ? &target.shape.columns[*place] : nullptr;
  }

  void require_changeable(std::size_t column, bool has_value) const {
    const std::string& name = table_.columns[column].name;
    if (has_value && !has_key_) refuse_without_key(name);
    if (!identifies_[column]) return;
    throw Undeliverable(
        "The script has changed or removed {} of {}, by which the copy finds rows, since it is part of a key "
        "or of "
        "a foreign key that cascades. Leave it alone; exclude_columns with mask_key can hide a key.",
        quote_identifier(name), table_.name.quoted());
  }

  [[noreturn]] void refuse_without_key(std::string_view name) const {
    throw Undeliverable(
        "The script has set {} of {}, which has no key, so the copy could not find the row again by its "
        "values. Give "
        "the table a primary key, or have the script only remove its columns.",
        quote_identifier(name), table_.name.quoted());
  }

  // Some targets would round the value, or store a 0 for it.
  void require_fit(const Table& shape) const {
    const auto target = copy_.find(table_.name);
    for (std::size_t i = table_.columns.size(); target && i < shape.columns.size(); ++i) {
      const Column& added = shape.columns[i];
      const Column* const present = column_in(*target, added.name);
      const ScriptValue& value = edits_.added[i - table_.columns.size()].value;
      if (present == nullptr || value.kind == ScriptValue::Kind::kNull) continue;
      const bool is_number = is_exact_number(added.type) || added.type == ColumnType::kDouble;
      const bool takes_numbers = is_exact_number(present->type) || present->type == ColumnType::kDouble ||
                                 present->type == ColumnType::kFloat;
      if (is_integer(present->type) ? is_integer(added.type) : is_number || !takes_numbers) continue;
      throw Undeliverable(
          "The script has given {} of {} a value of the type {}, which that column of the copy cannot hold. "
          "Change "
          "the column's type there, or mend the script.",
          quote_identifier(added.name), table_.name.quoted(), type_text(added));
    }
  }

  TableWriter& writer_for(const std::shared_ptr<const Projection>& shape) {
    if (const auto known = writers_.find(shape); known != writers_.end()) return *known->second;
    require_fit(shape->table());
    if (writers_.size() >= Reshaper::kMostShapes) writers_.clear();
    return *writers_.emplace(shape, copy_.open(shape->plan, {}, TypeOrigin::kScript)).first->second;
  }

  Copy& copy_;
  ScriptColumns& script_columns_;
  std::shared_ptr<const Projection> projection_;
  const Table& table_;
  std::vector<bool> identifies_;
  bool has_key_;
  std::unique_ptr<TableWriter> plain_;
  std::unique_ptr<TableScript> script_;
  Reshaper reshaper_;
  MapEdits edits_;  // Its added members are all the script's columns of this table, whatever a row has.
  bool has_found_columns_ = false;
  std::unordered_map<std::shared_ptr<const Projection>, std::unique_ptr<TableWriter>> writers_;
};

}  // namespace

ScriptColumns::ScriptColumns(MetadataTable& metadata) : metadata_(metadata) {
  if (const std::string stored = metadata.read(kScriptColumnsEntry); !stored.empty())
    names_ = nlohmann::json::parse(stored).get<std::set<std::string>>();
}

void ScriptColumns::save(std::vector<TargetStatement>& metadata_writes) {
  if (std::exchange(is_changed_, false))
    metadata_writes.push_back(metadata_.upsert(kScriptColumnsEntry, nlohmann::json(names_).dump()));
}

std::unique_ptr<TableWriter> make_scripted_writer(Copy& copy, Script& script, ScriptColumns& columns,
                                                  std::shared_ptr<const Projection> projection) {
  return std::make_unique<ScriptedWriter>(copy, script, columns, std::move(projection));
}

}  // namespace rowcast::sql
