#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/base/error.h"
#include "rowcast/schema/table.h"

namespace rowcast {
namespace {

using Json = nlohmann::json;

// These names are stored. Each list is in the order of its enum.
constexpr std::array<std::string_view, 5> kDefaultKinds = {"none", "null", "literal", "current_timestamp",
                                                           "expression"};
constexpr std::array<std::string_view, 3> kPeriodRoles = {"none", "row_start", "row_end"};
constexpr std::array<std::string_view, 3> kKeyKinds = {"primary", "unique", "index"};
constexpr std::array<std::string_view, 4> kIndexTypes = {"ordered", "fulltext", "spatial", "vector"};
constexpr std::array<std::string_view, 3> kReferentialActions = {"restrict", "cascade", "set_null"};
constexpr std::array<std::string_view, 3> kDetails = {"unknown", "overdue", "known"};

constexpr const auto& names_of(DefaultKind /*unused*/) { return kDefaultKinds; }
constexpr const auto& names_of(PeriodRole /*unused*/) { return kPeriodRoles; }
constexpr const auto& names_of(KeyKind /*unused*/) { return kKeyKinds; }
constexpr const auto& names_of(IndexType /*unused*/) { return kIndexTypes; }
constexpr const auto& names_of(ReferentialAction /*unused*/) { return kReferentialActions; }
constexpr const auto& names_of(Details /*unused*/) { return kDetails; }

// Each of these calls `visit` with the stored name and the member of every field.
template <typename Visit>
void for_each_field(const Column* /*unused*/, const Visit& visit) {
  visit("name", &Column::name);
  visit("type", &Column::type);
  visit("length", &Column::length);
  visit("scale", &Column::scale);
  visit("charset", &Column::charset);
  visit("labels", &Column::labels);
  visit("unconfirmed_labels", &Column::unconfirmed_labels);
  visit("unsigned", &Column::is_unsigned);
  visit("zerofill", &Column::zerofill);
  visit("nullable", &Column::nullable);
  visit("auto_increment", &Column::auto_increment);
  visit("on_update", &Column::on_update);
  visit("generated", &Column::generated);
  visit("invisible", &Column::invisible);
  visit("compressed", &Column::compressed);
  visit("boolean", &Column::boolean);
  visit("alias", &Column::alias);
  visit("period_role", &Column::period_role);
  visit("default_kind", &Column::default_kind);
  visit("default", &Column::default_text);
  visit("collation", &Column::collation);
  visit("comment", &Column::comment);
  visit("generated_from", &Column::generated_from);
}

template <typename Visit>
void for_each_field(const Key* /*unused*/, const Visit& visit) {
  visit("name", &Key::name);
  visit("kind", &Key::kind);
  visit("columns", &Key::columns);
  visit("prefixes", &Key::prefixes);
  visit("expressions", &Key::expressions);
  visit("hidden_columns", &Key::hidden_columns);
  visit("hashed", &Key::hashed);
  visit("for_foreign_key", &Key::for_foreign_key);
  visit("index_type", &Key::type);
  visit("descending", &Key::descending);
}

template <typename Visit>
void for_each_field(const TableName* /*unused*/, const Visit& visit) {
  visit("database", &TableName::database);
  visit("table", &TableName::table);
}

template <typename Visit>
void for_each_field(const ForeignKey* /*unused*/, const Visit& visit) {
  visit("name", &ForeignKey::name);
  visit("columns", &ForeignKey::columns);
  visit("parent", &ForeignKey::parent);
  visit("parent_columns", &ForeignKey::parent_columns);
  visit("on_delete", &ForeignKey::on_delete);
  visit("on_update", &ForeignKey::on_update);
}

template <typename Visit>
void for_each_field(const Table* /*unused*/, const Visit& visit) {
  visit("charset", &Table::charset);
  visit("engine", &Table::engine);
  visit("columns", &Table::columns);
  visit("keys", &Table::keys);
  visit("system_versioned", &Table::system_versioned);
  visit("sequence", &Table::sequence);
  visit("period_columns", &Table::period_columns);
  visit("foreign_key_names", &Table::foreign_key_names);
  visit("foreign_keys", &Table::foreign_keys);
  visit("collation", &Table::collation);
  visit("comment", &Table::comment);
  visit("details", &Table::details);
}

// Text that is not UTF-8 is stored as an array of bytes.
Json write(const std::string& text) {
  if (Charset::utf8mb4().to_utf8(text) == text) return text;
  return std::vector<std::uint8_t>(text.begin(), text.end());
}

void read(const Json& json, std::string& text) {
  if (json.is_string()) {
    json.get_to(text);
  } else {
    for (const std::uint8_t byte : json.get<std::vector<std::uint8_t>>()) text += static_cast<char>(byte);
  }
}

void read(const Json& json, std::vector<bool>& flags) { json.get_to(flags); }

const std::string& name_in(const Json& json) { return json.get_ref<const std::string&>(); }

[[noreturn]] void fail_unknown(const Json& json) {
  throw Error("A stored table definition has the unknown value {}. Use the version of rowcast that wrote it.",
              json.dump());
}

Json write(const Charset* charset) { return charset->name(); }

void read(const Json& json, const Charset*& charset) {
  charset = Charset::named(name_in(json));
  if (charset == nullptr) fail_unknown(json);
}

Json write(ColumnType type) { return type_name(type); }

void read(const Json& json, ColumnType& type) {
  const std::optional<ColumnType> named = type_named(name_in(json));
  if (!named) fail_unknown(json);
  type = *named;
}

template <typename T>
Json write(const std::optional<T>& number) {
  return number.value_or(0);
}

template <typename T>
void read(const Json& json, std::optional<T>& number) {
  number = json.get<T>();
}

template <typename T>
constexpr bool kIsList = requires(T list) {
  list.emplace_back();
};

template <typename T>
Json write(const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (kIsList<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    static const T defaults;
    Json object = Json::object();
    for_each_field(&value, [&](std::string_view name, auto member) {
      if (value.*member != defaults.*member || name == "type" || name == "kind")
        object[name] = write(value.*member);
    });
    return object;
  }
}

template <typename T>
void read(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto& names = names_of(value);
    const auto* found = std::ranges::find(names, name_in(json));
    if (found == names.end()) fail_unknown(json);
    value = static_cast<T>(found - names.begin());
  } else if constexpr (kIsList<T>) {
    const auto& items = json.get_ref<const Json::array_t&>();
    value.reserve(items.size());
    for (const Json& item : items) read(item, value.emplace_back());
  } else {
    for (const auto& field : json.get_ref<const Json::object_t&>()) {
      for_each_field(&value, [&](std::string_view name, auto member) {
        if (field.first == name) read(field.second, value.*member);
      });
    }
  }
}

}  // namespace

std::string serialize(const Table& table) {
  Json json = write(table);
  json["database"] = write(table.name.database);
  json["table"] = write(table.name.table);
  return compact_json(json);
}

Table deserialize_table(std::string_view stored) {
  try {
    const Json json = Json::parse(stored);
    Table table;
    read(json, table);
    read(json.at("database"), table.name.database);
    read(json.at("table"), table.name.table);
    return table;
  } catch (const Json::exception& error) {
    throw Error("A stored table definition is damaged ({}). Start once with recapture_schema.", error.what());
  }
}

}  // namespace rowcast
