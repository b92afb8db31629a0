#include "types.h"

#include <fmt/format.h>

#include "../tables/describing.h"
#include "../types/folding.h"
#include "folding_domain.h"
#include "jsonb.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/target_session.h"

namespace rowcast::sql {

std::string PostgresTypes::plain_type(const Column& source, ColumnRole role) const {
  using enum ColumnType;
  if (is_integer(source.type)) {
    const ColumnType holder = source.lacks_sign() ? signed_holder_of(source.type) : source.type;
    if (holder == kDecimal) return "numeric(20,0)";
    return holder == kBigInt ? "bigint" : machine_bits_of(holder) == 32 ? "integer" : "smallint";
  }
  if (is_binary_string(source.type)) return "bytea";
  switch (source.type) {
    case kDecimal:
      return source.length ? fmt::format("numeric({},{})", *source.length, source.scale.value_or(0))
                           : "numeric";
    case kFloat:
      return "real";
    case kDouble:
      return "double precision";
    case kBit:
      return source.length == 64U ? "numeric(20,0)" : "bigint";
    case kDate:
      return "date";
    case kTime:
      return "interval";
    case kDateTime:
      return fmt::format("timestamp({}) without time zone", source.scale.value_or(0));
    case kTimestamp:
      return fmt::format("timestamp({}) with time zone", source.scale.value_or(0));
    case kYear:
      return "smallint";
    case kJson:
      return role == ColumnRole::kKey ? "text" : "json";
    case kUuid:
      return "uuid";
    default:
      return "text";
  }
}

std::string PostgresTypes::native_type(const Column& source, ColumnRole role) const {
  if (source.type == ColumnType::kInet4 || source.type == ColumnType::kInet6) return "inet";
  return source.type == ColumnType::kJson && role == ColumnRole::kValue ? "jsonb" : plain_type(source, role);
}

Column PostgresTypes::described(std::string_view type) const {
  using enum ColumnType;
  constexpr std::pair<std::string_view, ColumnType> kTypes[] = {{"smallint", kBigInt},
                                                                {"integer", kBigInt},
                                                                {"bigint", kBigInt},
                                                                {"boolean", kTinyInt},
                                                                {"numeric", kDecimal},
                                                                {"real", kFloat},
                                                                {"double precision", kDouble},
                                                                {"date", kDate},
                                                                {"interval", kTime},
                                                                {"time without time zone", kTime},
                                                                {"timestamp without time zone", kDateTime},
                                                                {"timestamp with time zone", kTimestamp},
                                                                {"bytea", kLongBlob},
                                                                {"json", kJson},
                                                                {"jsonb", kJson},
                                                                {"uuid", kUuid},
                                                                {"inet", kInet6}};
  std::string name;
  const Column sizes = sized_column(type, name);
  const auto* const known = std::ranges::find(kTypes, name, [](const auto& entry) { return entry.first; });
  Column column{.type = known == std::end(kTypes) ? kLongText : known->second,
                .boolean = name == "boolean",
                .alias = name,
                .target_type = with_domain_schema(type)};
  if (column.type == kDecimal && sizes.length <= 65U && sizes.scale <= 30)
    std::tie(column.length, column.scale) = std::tie(sizes.length, sizes.scale);
  if (has_time_of_day(column.type)) {
    column.scale = static_cast<std::uint8_t>(sizes.length.value_or(6));
    if (!sizes.length) column.alias = kUnknownScale;
  }
  return column;
}

// The plan shows the type as the catalogue spells it, and asking for one needs no privilege.
std::string PostgresTypes::named_type(std::string_view name, Dialect& connection) const {
  const std::string output =
      connection.query(fmt::format("EXPLAIN (VERBOSE, COSTS OFF) SELECT CAST(NULL AS {})", name))
          .at(1)
          .at(0)
          .value_or("");
  std::string type = output.substr(output.rfind("::") + 2);
  if (type == "money" || type.starts_with("character(") || type.starts_with("bit") || type.ends_with("[]") ||
      (type.starts_with("time") && !type.starts_with("timestamp") && type.ends_with("with time zone")))
    throw Error("{} would not give the values back as they are", type);
  return type;
}

bool PostgresTypes::is_narrow(const Column& target) const { return target.target_type == "jsonb"; }

bool PostgresTypes::holds(const Value& value, const Column& target) const {
  return !is_narrow(target) || jsonb_keeps(value.text);
}

IntegerRange PostgresTypes::range_of(const Column& target) const {
  if (target.target_type == "boolean") return {0, 1};
  return IntegerRange::of({.type = target.target_type == "smallint"  ? ColumnType::kSmallInt
                                   : target.target_type == "integer" ? ColumnType::kInt
                                                                     : ColumnType::kBigInt});
}

std::string PostgresTypes::referring_type(const Column& source, TargetSession& session) const {
  if (!Folding(source).ignores_anything()) return "";
  const FoldingDomain domain(source);
  if (domain.exists(session.idle())) return domain.name();
  if (!FoldingDomain::can_be_made(session.idle())) return "";
  for (std::string& text : domain.creation()) session.run_beside({std::move(text)});
  return domain.name();
}

std::string PostgresTypes::join_shortfall(const Column& source, Dialect& connection) const {
  if (!Folding(source).ignores_anything() || FoldingDomain(source).exists(connection) ||
      FoldingDomain::can_be_made(connection))
    return "";
  return "compares bytes, unless it is version 13 or later with ICU, the database is in UTF8, and the "
         "account "
         "may create in the schema public";
}

}  // namespace rowcast::sql
