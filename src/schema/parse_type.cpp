#include <algorithm>
#include <array>

#include "column_rules.h"
#include "grammar.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using enum ColumnType;

struct Alias {
  std::string_view name;
  ColumnType type;
};

// The last four are MariaDB's, in ORACLE mode.
constexpr auto kAliases = std::to_array<Alias>({
    // clang-format off
    {"int1", kTinyInt}, {"int2", kSmallInt}, {"int3", kMediumInt}, {"middleint", kMediumInt}, {"int4", kInt},
    {"integer", kInt}, {"int8", kBigInt}, {"dec", kDecimal}, {"numeric", kDecimal}, {"fixed", kDecimal},
    {"float4", kFloat}, {"float8", kDouble}, {"character", kChar}, {"varcharacter", kVarChar}, {"nchar", kChar},
    {"nvarchar", kVarChar}, {"geomcollection", kGeometryCollection}, {"sql_tsi_year", kYear},
    {"bool", kTinyInt}, {"boolean", kTinyInt}, {"serial", kBigInt}, {"xmltype", kLongText},
    {"varchar2", kVarChar}, {"raw", kVarBinary}, {"clob", kLongText}, {"number", kDecimal},
    // clang-format on
});

// Whose meanings a type's name has: MariaDB lets a prefix overrule sql_mode.
struct Dialect {
  bool oracle;
  bool maxdb;
};

Dialect parse_dialect(Parser& parser) {
  if (parser.at(".", 1)) {
    const std::string prefix = to_ascii_lower(parser.name());
    parser.next();
    return {.oracle = prefix == "oracle_schema", .maxdb = prefix == "maxdb_schema"};
  }
  const bool oracle = parser.mariadb() && parser.has_mode(sql_mode::kOracle);
  const bool has_maxdb_mode = parser.mariadb() || parser.context().server.number < 80000;
  return {.oracle = oracle, .maxdb = !oracle && has_maxdb_mode && parser.has_mode(sql_mode::kMaxdb)};
}

ColumnType parse_long_type(Parser& parser) {
  if (parser.accept("VARBINARY")) return kMediumBlob;
  parser.accept_any({"VARCHAR", "VARCHARACTER", "CHAR VARYING", "CHARACTER VARYING"});
  return kMediumText;
}

// `word` is the first word of the name, already taken.
ColumnType parse_type_name(Parser& parser, std::string_view word) {
  if (word == "long") return parse_long_type(parser);
  if (word == "real") return parser.has_mode(sql_mode::kRealAsFloat) ? kFloat : kDouble;
  const auto* alias = std::ranges::find(kAliases, word, &Alias::name);
  const std::optional<ColumnType> type = alias == kAliases.end() ? type_named(word) : alias->type;
  if (!type) throw Error("unknown type {}", quote_identifier(word));
  if (type == kDouble) parser.accept("PRECISION");
  if (type == kChar && parser.accept_any({"VARYING", "VARCHAR", "VARCHARACTER"})) return kVarChar;
  return *type;
}

void parse_arguments(Parser& parser, ColumnSpec& spec) {
  if (!parser.accept("(")) return;
  if (has_labels(spec.column.type)) {
    do {
      spec.labels.push_back(parse_literal(parser));
    } while (parser.accept(","));
  } else {
    spec.column.length = parser.number();
    if (parser.accept(",")) spec.column.scale = static_cast<std::uint8_t>(parser.number());
  }
  parser.expect(")");
}

void settle_floating_size(Column& column) {
  constexpr std::uint32_t kFloatBits = 24;
  if (column.length && !column.scale) {
    if (*column.length > kFloatBits) column.type = kDouble;
    column.length.reset();
  } else if (column.length == 0U) {
    column.length.reset();
    column.scale.reset();
  }
}

// Gives the numbers in parentheses their meaning, and supplies those that are implied.
void settle_size(Column& column) {
  constexpr std::uint32_t kDecimalDigits = 10;
  constexpr std::uint32_t kVectorEntries = 2048;
  const std::uint32_t length = column.length.value_or(0);
  switch (column.type) {
    case kDecimal:
      column.length = length == 0 ? kDecimalDigits : length;
      column.scale = column.scale.value_or(0);
      break;
    case kFloat:
    case kDouble:
      settle_floating_size(column);
      break;
    case kTime:
    case kDateTime:
    case kTimestamp:
      column.scale = static_cast<std::uint8_t>(length);
      column.length.reset();
      break;
    case kYear:
      if (length != 2) column.length.reset();
      break;
    case kBit:
      column.length = std::max(length, 1U);
      break;
    case kChar:
    case kBinary:
      column.length = column.length.value_or(1);
      break;
    case kVector:
      column.length = column.length.value_or(kVectorEntries);
      break;
    default:
      if (!is_string(column.type) && !(is_integer(column.type) && length != 0)) column.length.reset();
  }
}

}  // namespace

void parse_type(Parser& parser, ColumnSpec& spec) {
  Column& column = spec.column;
  const Dialect dialect = parse_dialect(parser);
  const bool national = parser.accept("NATIONAL");
  const std::string word = to_ascii_lower(parser.name());
  column.type = parse_type_name(parser, word);
  parse_arguments(parser, spec);

  if (national || word == "nchar" || word == "nvarchar") column.charset = Charset::named("utf8");
  if (is_binary_string(column.type)) column.charset = &Charset::binary();
  if (column.type == kJson && parser.mariadb()) column.charset = &Charset::utf8mb4();
  if (word == "bool" || word == "boolean") {
    column.boolean = true;
    column.length = 1;
  }
  constexpr std::string_view kKeptAliases[] = {"integer", "numeric", "dec",     "fixed",
                                               "real",    "nchar",   "nvarchar"};
  if (std::ranges::count(kKeptAliases, word) > 0) column.alias = word;
  if (word == "number" && !column.length) column.type = kDouble;
  if (dialect.oracle && column.type == kDate) column.type = kDateTime;
  if (dialect.maxdb && column.type == kTimestamp) column.type = kDateTime;
  // Unlike DATE, BLOB is told apart by the server's lexer, so a prefix makes no difference.
  if (column.type == kBlob && !column.length && parser.mariadb() && parser.has_mode(sql_mode::kOracle)) {
    column.type = kLongBlob;
  }
  settle_size(column);
}

}  // namespace rowcast
