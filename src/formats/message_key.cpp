#include "message_key.h"

#include "json_output.h"
#include "random_bytes.h"
#include "rowcast/formats/json_syntax.h"

namespace rowcast {

std::string message_opener(const TableName& table) {
  return "{\"database\":" + in_quotes(table.database) + ",\"table\":" + in_quotes(table.table) + ',';
}

KeyTemplate::KeyTemplate(KeyFormat format, const TableName& table, const std::vector<std::string>& columns) {
  const bool is_array = format == KeyFormat::kArray;
  const std::string opener = is_array ? '[' + in_quotes(table.database) + ',' + in_quotes(table.table) + ",["
                                      : message_opener(table);
  for (const std::string& column : columns) {
    const std::string joint = before_values_.empty() ? opener : is_array ? "}," : ",";
    const std::string name = fold_case(column);
    before_values_.push_back(joint + (is_array ? '{' + in_quotes(name) : in_quotes("pk." + name)) + ':');
  }
  if (columns.empty()) {
    end_ = opener + (is_array ? "]]" : R"("_uuid":")");
    ends_with_uuid_ = !is_array;
  } else {
    end_ = is_array ? "}]]" : "}";
  }
}

void KeyTemplate::append_end(Buffer& out) const {
  out.append(end_);
  if (!ends_with_uuid_) return;
  append_random_uuid(out);
  out.append("\"}");
}

std::vector<std::string_view> KeyTemplate::values_in(std::string_view key) const {
  std::vector<std::string_view> values;
  for (const std::string& before : before_values_) {
    if (!key.starts_with(before)) break;
    key.remove_prefix(before.size());
    const std::string_view value = take_json_value(key);
    if (value.empty()) break;
    values.push_back(value);
  }
  return values;
}

}  // namespace rowcast
