#include "edited_columns.h"

#include "member_name.h"

namespace rowcast {
namespace {

// Makes an object of the members from `start` on, each of which begins with a comma.
void enclose_members(std::size_t start, Buffer& out) {
  if (out.size() == start) out.append(',');
  out.data()[start] = '{';
  out.append('}');
}

}  // namespace

void EditedColumns::append(const RowMap& row, const ScriptResult& result, Buffer& out) {
  if (result.data.empty() && result.old_data.empty()) return columns_.append(row, out);
  append_data(row, result.data, out);
  if (row.kind == RowKind::kUpdate || !result.old_data.empty()) append_old(row, result.old_data, out);
}

void EditedColumns::append_data(const RowMap& row, const MapEdits& edits, Buffer& out) {
  out.append(R"("data":)");
  const std::size_t start = out.size();
  const std::vector<std::size_t>& kept = projection_.kept_columns;
  const std::span<const Cell> image = row.kind == RowKind::kDelete ? row.before : row.after;
  bool lacks_columns = false;
  for (std::size_t place = 0; place < kept.size(); ++place) {
    lacks_columns |= image[kept[place]].state == Cell::State::kAbsent;
    append_column(place, image[kept[place]], edits, out);
  }
  for (std::size_t place = 0; lacks_columns && row.kind == RowKind::kUpdate && place < kept.size(); ++place) {
    if (image[kept[place]].state == Cell::State::kAbsent)
      append_column(place, row.before[kept[place]], edits, out);
  }
  append_added(edits, out);
  enclose_members(start, out);
}

void EditedColumns::append_old(const RowMap& row, const MapEdits& edits, Buffer& out) {
  const std::size_t data_end = out.size();
  out.append(R"(,"old":)");
  const std::size_t start = out.size();
  bool has_members = false;
  for (std::size_t place = 0; place < projection_.kept_columns.size(); ++place) {
    if (const Cell* const cell = view_.in_old_data(row, projection_.kept_columns[place]))
      has_members |= append_column(place, *cell, edits, out);
  }
  has_members |= append_added(edits, out);
  has_members ? enclose_members(start, out) : out.truncate(data_end);
}

bool EditedColumns::append_column(std::size_t place, const Cell& cell, const MapEdits& edits,
                                  Buffer& out) const {
  if (cell.state == Cell::State::kAbsent) return false;
  const MapEdits::Edit* const edit = edits.of(projection_.kept_columns[place]);
  if (edit == nullptr) {
    columns_.append_member(place, cell, out);
    return true;
  }
  if (edit->value) append_stored(columns_.comma_and_name(place), *edit->value, out);
  return edit->value.has_value();
}

bool EditedColumns::append_added(const MapEdits& edits, Buffer& out) {
  bool has_members = false;
  for (const ScriptMember& member : edits.added) {
    const std::string& name = comma_and_name(member.name);
    if (name.empty()) continue;
    has_members = true;
    append_stored(name, member.value, out);
  }
  return has_members;
}

void EditedColumns::append_stored(std::string_view comma_and_name, const ScriptValue& value,
                                  Buffer& out) const {
  if (!config_.nulls && value.kind == ScriptValue::Kind::kNull) return;
  out.append(comma_and_name);
  append_script_value(value, out);
}

const std::string& EditedColumns::comma_and_name(const std::string& added) {
  constexpr std::size_t kMostNames = 4096;  // A script may make names of values.
  if (const auto known = added_names_.find(added); known != added_names_.end()) return known->second;
  if (added_names_.size() >= kMostNames) added_names_.clear();
  const bool is_hidden = projection_.transforms.action_of(projection_.table().name, added).is_hidden();
  return added_names_[added] = is_hidden ? "" : ',' + member_name(added, config_);
}

}  // namespace rowcast
