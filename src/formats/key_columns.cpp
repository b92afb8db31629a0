#include "key_columns.h"

#include "rowcast/binlog/position.h"

namespace rowcast {

void KeyHash::append(const Cell& cell, Buffer& out) const {
  const std::size_t start = out.size();
  append_value_text(projection_->plan->columns[column_], cell, out);
  const std::string text(out.text().substr(start));
  out.truncate(start);
  append_of_text(text, out);
}

void KeyHash::append_of_text(std::string_view text, Buffer& out) const {
  if (!projection_->transforms.has_key_secret()) {
    throw Undeliverable(
        "exclude_columns hides the column {} of {}, which its messages' key needs. Set mask_key to a secret, "
        "and keys hold a hash of the value; or set clear_keys=true, and they hold the value itself.",
        quote_identifier(projection_->table().columns[column_].name), projection_->name.quoted());
  }
  out.append('"' + projection_->transforms.key_hash(text) + '"');
}

KeyColumns::KeyColumns(const Projection& projection, const OutputConfig& config, Exposure exposure,
                       Buffer& scratch)
    : table_(&projection.table()) {
  using enum ColumnAction::InKey;
  for (const std::size_t column : table_->primary_key()) {
    parts_.push_back({column, ValueWriter(projection.plan->columns[column], config, scratch)});
    const ColumnAction::InKey action = projection.columns[column].in_key;
    if (action == kHash || (action == kHashUnlessEncrypted && exposure == Exposure::kReadable))
      parts_.back().hash.emplace(projection, column);
  }
}

void KeyColumns::append(std::size_t part, const RowMap& row, const MapEdits& edits, Buffer& out) const {
  const Part& each = parts_[part];
  const MapEdits::Edit* const edit = edits.of(each.column);
  if (edit == nullptr) return append(part, row, out);
  if (!edit->value || edit->value->kind == ScriptValue::Kind::kNull) return out.append("null");
  each.hash ? each.hash->append_of_text(edit->value->text, out) : append_script_value(*edit->value, out);
}

}  // namespace rowcast
