#include "rowcast/formats/readers.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "rowcast/base/error.h"
#include "rowcast/schema/statement.h"

namespace rowcast::readers {

UntypedValue UntypedValue::of_json(std::string_view json) {
  if (json.empty() || json == "null") return {Kind::kNull};
  if (json == "true" || json == "false") return {Kind::kNumber, json == "true" ? "1" : "0", json};
  if (json.front() == '"') return {Kind::kString, unquoted(json), json};
  return {json.front() == '{' || json.front() == '[' ? Kind::kComposite : Kind::kNumber, std::string(json),
          json};
}

UntypedColumn& UntypedChange::column(std::string_view name, std::size_t hint) {
  if (hint < columns.size() && columns[hint].name == name) return columns[hint];
  const auto found = std::ranges::find(columns, name, &UntypedColumn::name);
  if (found != columns.end()) return *found;
  if (columns.size() == kMaxColumns) throw DecodeError("it has more than {} columns", kMaxColumns);
  return columns.emplace_back(UntypedColumn{std::string(name)});
}

void UntypedChange::take_image(std::string_view object, UntypedValue UntypedColumn::*side) {
  if (object.empty()) return;
  const JsonObject image(object);
  std::size_t index = 0;
  for (const auto& [name, value] : image.members())
    column(unquoted(name), index++).*side = UntypedValue::of_json(value);
}

JsonObject::JsonObject(std::string_view text) {
  if (!split_json_object(text, members_))
    throw DecodeError("it is not a whole JSON object where one belongs");
}

bool JsonObject::has(std::string_view name) const { return !find_member(members_, name).empty(); }

std::string_view JsonObject::raw(std::string_view name) const {
  for (const auto& member : members_) {
    if (bare_name(member) == name && member.second != "null") return member.second;
  }
  return {};
}

std::string JsonObject::text(std::string_view name) const { return UntypedValue::of_json(raw(name)).text; }

std::vector<std::string_view> JsonObject::items(std::string_view name) const {
  std::vector<std::string_view> items;
  if (!raw(name).empty() && !split_json_array(raw(name), items))
    throw DecodeError("its {} is not an array", name);
  return items;
}

std::vector<std::string> JsonObject::texts(std::string_view name) const {
  std::vector<std::string> texts;
  for (const std::string_view item : items(name)) texts.push_back(UntypedValue::of_json(item).text);
  return texts;
}

std::string unquoted(std::string_view json_string) {
  if (json_string.find('\\') == std::string_view::npos)
    return std::string(json_string.substr(1, json_string.size() - 2));
  auto parsed = nlohmann::json::parse(json_string, nullptr, false);
  if (!parsed.is_string()) throw DecodeError("a string in it is not valid Unicode");
  return std::move(parsed.get_ref<std::string&>());
}

Column column_of_type(std::string_view type) {
  constexpr std::size_t kMostRemembered = 10000;
  thread_local std::map<std::string, Column, std::less<>> known;
  if (const auto found = known.find(type); found != known.end()) return found->second;
  Schema scratch;
  scratch.put(Database{"d", &Charset::utf8mb4()});
  const DdlOutcome outcome =
      apply(parse_statement(fmt::format("CREATE TABLE d.t (c {} NULL)", type), {.server = {false, 90000}}),
            scratch);
  if (outcome.changes.empty() || !outcome.changes[0].after)
    throw DecodeError("a column has the unknown type {:.100}", type);
  if (known.size() == kMostRemembered) known.clear();
  return known[std::string(type)] = outcome.changes[0].after->columns.at(0);
}

}  // namespace rowcast::readers
