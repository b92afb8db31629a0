#include "rowcast/transform/reshaper.h"

#include <fmt/format.h>

#include "packed_type.h"
#include "rowcast/binlog/position.h"

namespace rowcast {

Reshaper::Reshaper(std::shared_ptr<const Projection> projection, Output output)
    : projection_(std::move(projection)),
      table_(projection_->table()),
      output_(output),
      view_(*projection_->plan, false),
      own_types_(table_.columns.size()) {}

Reshaper::~Reshaper() = default;

const std::shared_ptr<const Projection>& Reshaper::apply(const MapEdits& data, const MapEdits& old_data,
                                                         RowMap& row) {
  static const MapEdits kNoEdits;
  gather(data, row.kind == RowKind::kUpdate && output_ == Output::kMessages ? old_data : kNoEdits);
  if (touches_.empty()) return projection_;
  std::size_t columns = table_.columns.size();
  for (const Touch& touch : touches_) columns = std::max(columns, touch.column + 1);
  before_.assign(row.before.begin(), row.before.end());
  after_.assign(row.after.begin(), row.after.end());
  before_.resize(row.before.empty() ? 0 : columns);
  after_.resize(row.after.empty() ? 0 : columns);
  bytes_.reset(kKeptScratchBytes);
  starts_.clear();
  for (Touch& touch : touches_) touch.is_removed ? remove(touch) : store(touch, row);
  for (const auto& [cell, start] : starts_) cell->data = bytes_.bytes().data() + start;
  const std::shared_ptr<const Projection>& projection = shape();
  row.plan = projection->plan.get();
  row.before = before_;
  row.after = after_;
  return projection;
}

Reshaper::Touch& Reshaper::touch_of(std::size_t column, std::string_view name) {
  const auto found = std::ranges::find(touches_, column, &Touch::column);
  return found != touches_.end() ? *found : touches_.emplace_back(Touch{column, name});
}

void Reshaper::gather(const MapEdits& data, const MapEdits& old_data) {
  touches_.clear();
  for (const MapEdits::Edit& edit : data.edits) {
    touches_.push_back({.column = edit.column,
                        .name = table_.columns[edit.column].name,
                        .value = edit.value ? &*edit.value : nullptr,
                        .is_removed = !edit.value});
  }
  // A name is new to a map if the image lacks that column.
  std::size_t next_column = table_.columns.size();
  for (const ScriptMember& member : data.added) {
    const auto own = output_ == Output::kCopy ? table_.find_column_in_any_case(member.name)
                                              : table_.find_column(member.name);
    Touch& touch = touch_of(own ? *own : next_column++, member.name);
    touch.value = &member.value;
    touch.is_removed = false;
  }
  for (const MapEdits::Edit& edit : old_data.edits) {
    Touch& touch = touch_of(edit.column, table_.columns[edit.column].name);
    touch.old_value = edit.value ? &*edit.value : nullptr;
    touch.is_old_removed = !edit.value;
  }
  for (const ScriptMember& member : old_data.added) {
    if (const auto found = std::ranges::find(touches_, member.name, &Touch::name); found != touches_.end()) {
      found->old_value = &member.value;
    } else if (const auto own = table_.find_column(member.name)) {
      touch_of(*own, member.name).old_value = &member.value;
    }
  }
}

void Reshaper::remove(const Touch& touch) {
  for (std::vector<Cell>* const image : {&before_, &after_}) {
    if (!image->empty() && (*image)[touch.column].state != Cell::State::kAbsent)
      (*image)[touch.column] = {.state = Cell::State::kNull};
  }
}

std::optional<ScriptValue> Reshaper::old_value_of(const Touch& touch, const RowMap& row,
                                                  const ScriptValue& value) {
  if (row.kind != RowKind::kUpdate || output_ == Output::kCopy) return std::nullopt;
  if (touch.old_value != nullptr) return *touch.old_value;
  if (touch.column >= table_.columns.size()) return value;
  if (row.before[touch.column].state == Cell::State::kAbsent) return std::nullopt;
  const Cell* const changed = touch.is_old_removed ? nullptr : view_.in_old_data(row, touch.column);
  return changed != nullptr ? script_value_of(row.plan->columns[touch.column], *changed) : value;
}

const PackedType* Reshaper::usual_type_of(const Touch& touch, const ScriptValue& value) {
  if (touch.column < table_.columns.size()) {
    std::unique_ptr<PackedType>& own = own_types_[touch.column];
    if (!own) own = std::make_unique<PackedType>(table_.columns[touch.column]);
    return own.get();
  }
  if (added_types_.size() > kMaxColumns) added_types_.clear();
  const PackedType*& last = added_types_[std::string(touch.name)];
  const bool is_whole_real = value.kind == ScriptValue::Kind::kInteger && value.text.size() < 16 &&
                             last != nullptr && last->plan().encoding == Encoding::kDouble;
  if (last == nullptr || (value.kind != ScriptValue::Kind::kNull && !is_whole_real))
    last = &PackedType::of(value);
  return last;
}

bool Reshaper::pack(const PackedType& type, const ScriptValue& value, Cell& cell) {
  const std::size_t start = bytes_.size();
  if (!type.pack(value, bytes_)) return false;
  cell.state = value.kind == ScriptValue::Kind::kNull ? Cell::State::kNull : Cell::State::kValue;
  cell.size = static_cast<std::uint32_t>(bytes_.size() - start);
  starts_.emplace_back(&cell, start);
  return true;
}

void Reshaper::store(Touch& touch, const RowMap& row) {
  const std::size_t column = touch.column;
  const ScriptValue own = touch.value != nullptr
                              ? ScriptValue()
                              : script_value_of(row.plan->columns[column], data_cell(row, column));
  const ScriptValue& value = touch.value != nullptr ? *touch.value : own;
  const std::optional<ScriptValue> old = old_value_of(touch, row, value);
  touch.has_null = value.kind == ScriptValue::Kind::kNull || (old && old->kind == ScriptValue::Kind::kNull);
  if (row.kind == RowKind::kUpdate) before_[column] = {};
  Cell& cell = row.kind == RowKind::kDelete ? before_[column] : after_[column];
  const auto fits = [&](const PackedType& type) {
    touch.type = &type;
    return pack(type, value, cell) && (!old || pack(type, *old, before_[column]));
  };
  if (fits(*usual_type_of(touch, value))) return;
  if (output_ == Output::kCopy) {
    throw Undeliverable(
        "The script has given {} of {} a value that its type, {}, cannot hold. Store the value under a new "
        "name, or "
        "mend the script.",
        quote_identifier(touch.name), table_.name.quoted(), type_text(touch.type->column()));
  }
  if (!fits(PackedType::of(value)) && !(old && fits(PackedType::of(*old)))) fits(PackedType::of({}));
}

const std::shared_ptr<const Projection>& Reshaper::shape() {
  shape_key_.clear();
  for (const Touch& touch : touches_) {
    const std::array<std::uintptr_t, 4> facts{touch.column, reinterpret_cast<std::uintptr_t>(touch.type),
                                              touch.has_null ? 1U : 0U, touch.name.size()};
    shape_key_.append(reinterpret_cast<const char*>(facts.data()), sizeof facts).append(touch.name);
  }
  if (const auto known = shapes_.find(shape_key_); known != shapes_.end()) return known->second;
  if (shapes_.size() >= kMostShapes) shapes_.clear();
  return shapes_.emplace(shape_key_, make_shape()).first->second;
}

std::shared_ptr<const Projection> Reshaper::make_shape() const {
  auto table = std::make_shared<Table>(table_);
  auto plan = std::make_shared<Plan>(*projection_->plan);
  table->columns.resize(std::max(before_.size(), after_.size()));
  plan->columns.resize(table->columns.size());
  for (const Touch& touch : touches_) {
    Column& column = table->columns[touch.column];
    const bool is_added = touch.column >= table_.columns.size();
    if (touch.type != nullptr) {
      column = touch.type->column();
      column.name = is_added ? touch.name : table_.columns[touch.column].name;
      plan->columns[touch.column] = touch.type->plan();
    }
    // A consumer's converter would put a default in the null's place.
    if (touch.is_removed || touch.has_null) {
      column.nullable = true;
      column.default_kind = DefaultKind::kNone;
    }
  }
  for (std::size_t i = 0; i < plan->columns.size(); ++i) plan->columns[i].column = &table->columns[i];
  plan->table = std::move(table);
  auto projection = std::make_shared<Projection>(*projection_->transforms.project(std::move(plan)));
  for (const Touch& touch : touches_) {
    if (!touch.is_removed) continue;
    projection->columns[touch.column] = {.in_row = ColumnAction::InRow::kDrop};
    std::erase(projection->kept_columns, touch.column);
  }
  return projection;
}

}  // namespace rowcast
