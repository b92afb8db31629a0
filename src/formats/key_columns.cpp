#include "key_columns.h"

#include <nlohmann/json.hpp>

#include "rowcast/binlog/position.h"
#include "rowcast/formats/keyed_hash.h"

namespace rowcast {

KeyHash::KeyHash(const Plan& plan, std::size_t column, const OutputConfig& config)
    : plan_(&plan),
      column_(column),
      secret_(config.mask_key.empty() && config.encrypt != Encryption::kNone ? config.secret_key
                                                                             : config.mask_key) {}

void KeyHash::append(const Cell& cell, Buffer& out) const {
  const std::size_t start = out.size();
  append_value_text(plan_->columns[column_], cell, out);
  const std::string text(out.text().substr(start));
  out.truncate(start);
  append_of_text(text, out);
}

void KeyHash::append_of_text(std::string_view text, Buffer& out) const {
  if (secret_.empty()) {
    throw Undeliverable(
        "exclude_columns hides the column {} of {}, which its messages' key needs. Set mask_key to a secret, "
        "and keys "
        "hold a hash of the value; or set clear_keys=true, and they hold the value itself.",
        quote_identifier(plan_->table->columns[column_].name), plan_->table->name.quoted());
  }
  out.append('"' + keyed_hash(secret_, text) + '"');
}

KeyColumns::KeyColumns(const Plan& plan, const OutputConfig& config, const ExcludedColumns& excluded,
                       Place place, Buffer& scratch)
    : table_(plan.table.get()) {
  const bool hides_all =
      config.encrypt == Encryption::kData || (config.encrypt == Encryption::kAll && place == Place::kKey);
  for (const std::size_t column : table_->primary_key()) {
    parts_.push_back({column, ValueWriter(plan.columns[column], config, scratch)});
    if (!config.clear_keys && (hides_all || excluded.contains(table_->name, table_->columns[column].name)))
      parts_.back().hash.emplace(plan, column, config);
  }
}

void KeyColumns::append_json(std::size_t part, std::string_view value, Buffer& out) const {
  const std::optional<KeyHash>& hash = parts_[part].hash;
  if (!hash || value == "null") return out.append(value);
  const auto parsed = nlohmann::json::parse(value, nullptr, /*allow_exceptions=*/false);
  hash->append_of_text(parsed.is_string() ? parsed.get_ref<const std::string&>() : value, out);
}

}  // namespace rowcast
