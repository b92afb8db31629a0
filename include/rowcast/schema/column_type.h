#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rowcast {

// Declared types, with aliases resolved. A string type with the binary charset is its binary twin.
// Their order means nothing: ask traits_of(), or one of the functions below.
enum class ColumnType : std::uint8_t {
  // clang-format off
  kTinyInt, kSmallInt, kMediumInt, kInt, kBigInt, kDecimal, kFloat, kDouble, kBit,
  kDate, kTime, kDateTime, kTimestamp, kYear,
  kChar, kVarChar, kTinyText, kText, kMediumText, kLongText,
  kBinary, kVarBinary, kTinyBlob, kBlob, kMediumBlob, kLongBlob,
  kEnum, kSet,
  kJson,  // On MariaDB: text with a json_valid check, which keeps its charset.
  kGeometry, kPoint, kLineString, kPolygon, kMultiPoint, kMultiLineString, kMultiPolygon, kGeometryCollection,
  kVector, kUuid, kInet4, kInet6,
  // clang-format on
};

enum class TypeFamily : std::uint8_t {
  // clang-format off
  kInteger, kDecimal, kReal, kBit, kDateOrTime, kYear, kText, kBytes, kLabels, kJson, kSpatial, kVector,
  kAddress,  // MariaDB's UUID, INET4 and INET6.
  // clang-format on
};

struct TypeTraits {
  ColumnType type;
  std::string_view name;  // It is in lower case, as information_schema's DATA_TYPE.
  TypeFamily family;
  std::uint8_t fixed_bytes;  // What a stored value takes, less fractions of a second. It is 0 if that varies.
  std::uint8_t length_bytes;  // What the length of a TEXT or BLOB takes. It is 0 for other types.
  std::uint8_t mysql_code;    // The type's number in MySQL's client protocol.
  // The constants of java.sql.Types that those two programs give it.
  std::int16_t debezium_jdbc_code;
  std::int16_t canal_jdbc_code;
};

inline constexpr auto kTypeTraits = [] {
  using enum ColumnType;
  using Family = TypeFamily;
  auto rows = std::to_array<TypeTraits>({
      // clang-format off
      {kTinyInt,            "tinyint",            Family::kInteger,     1, 0,   1,   -6,   -6},
      {kSmallInt,           "smallint",           Family::kInteger,     2, 0,   2,    5,    5},
      {kMediumInt,          "mediumint",          Family::kInteger,     3, 0,   9,    4,    4},
      {kInt,                "int",                Family::kInteger,     4, 0,   3,    4,    4},
      {kBigInt,             "bigint",             Family::kInteger,     8, 0,   8,   -5,   -5},
      {kDecimal,            "decimal",            Family::kDecimal,     0, 0, 246,    3,    3},
      {kFloat,              "float",              Family::kReal,        4, 0,   4,    6,    7},
      {kDouble,             "double",             Family::kReal,        8, 0,   5,    8,    8},
      {kBit,                "bit",                Family::kBit,         0, 0,  16,   -7,   -7},
      {kDate,               "date",               Family::kDateOrTime,  3, 0,  10,   91,   91},
      {kTime,               "time",               Family::kDateOrTime,  3, 0,  11,   92,   92},
      {kDateTime,           "datetime",           Family::kDateOrTime,  5, 0,  12,   93,   93},
      {kTimestamp,          "timestamp",          Family::kDateOrTime,  4, 0,   7, 2014,   93},
      {kYear,               "year",               Family::kYear,        1, 0,  13,    4,   12},
      {kChar,               "char",               Family::kText,        0, 0, 254,    1,    1},
      {kVarChar,            "varchar",            Family::kText,        0, 0,  15,   12,   12},
      {kTinyText,           "tinytext",           Family::kText,        0, 1, 249,   12, 2005},
      {kText,               "text",               Family::kText,        0, 2, 252,   12, 2005},
      {kMediumText,         "mediumtext",         Family::kText,        0, 3, 250,   12, 2005},
      {kLongText,           "longtext",           Family::kText,        0, 4, 251,   12, 2005},
      {kBinary,             "binary",             Family::kBytes,       0, 0, 254,   -2, 2004},
      {kVarBinary,          "varbinary",          Family::kBytes,       0, 0,  15,   -3, 2004},
      {kTinyBlob,           "tinyblob",           Family::kBytes,       0, 1, 249, 2004, 2004},
      {kBlob,               "blob",               Family::kBytes,       0, 2, 252, 2004, 2004},
      {kMediumBlob,         "mediumblob",         Family::kBytes,       0, 3, 250, 2004, 2004},
      {kLongBlob,           "longblob",           Family::kBytes,       0, 4, 251, 2004, 2004},
      {kEnum,               "enum",               Family::kLabels,      0, 0, 247,    1,    4},
      {kSet,                "set",                Family::kLabels,      0, 0, 248,    1,   -7},
      {kJson,               "json",               Family::kJson,        0, 0, 245, 1111,   12},
      {kGeometry,           "geometry",           Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kPoint,              "point",              Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kLineString,         "linestring",         Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kPolygon,            "polygon",            Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kMultiPoint,         "multipoint",         Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kMultiLineString,    "multilinestring",    Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kMultiPolygon,       "multipolygon",       Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kGeometryCollection, "geometrycollection", Family::kSpatial,     0, 0, 255, 1111, 2004},
      {kVector,             "vector",             Family::kVector,      0, 0, 242, 1111, 2004},
      {kUuid,               "uuid",               Family::kAddress,    16, 0, 254, 1111,   12},
      {kInet4,              "inet4",              Family::kAddress,     4, 0, 254, 1111,   12},
      {kInet6,              "inet6",              Family::kAddress,    16, 0, 254, 1111,   12},
      // clang-format on
  });
  // Each row goes to its type's index. A gap in the rows fails to compile here.
  decltype(rows) indexed{};
  for (const TypeTraits& row : rows) indexed.at(static_cast<std::size_t>(row.type)) = row;
  return indexed;
}();

constexpr const TypeTraits& traits_of(ColumnType type) {
  return kTypeTraits.at(static_cast<std::size_t>(type));
}
constexpr std::string_view type_name(ColumnType type) { return traits_of(type).name; }
constexpr TypeFamily family_of(ColumnType type) { return traits_of(type).family; }

constexpr std::optional<ColumnType> type_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTypeTraits, name, &TypeTraits::name);
  return found == kTypeTraits.end() ? std::nullopt : std::optional(found->type);
}

constexpr bool is_integer(ColumnType type) { return family_of(type) == TypeFamily::kInteger; }
constexpr bool is_real(ColumnType type) { return family_of(type) == TypeFamily::kReal; }
constexpr bool is_exact_number(ColumnType type) { return is_integer(type) || type == ColumnType::kDecimal; }
// Whether its values are written as numbers, which those of BIT and YEAR are too.
constexpr bool is_numeric(ColumnType type) {
  return is_exact_number(type) || is_real(type) || type == ColumnType::kBit || type == ColumnType::kYear;
}
// YEAR does not count.
constexpr bool is_date_or_time(ColumnType type) { return family_of(type) == TypeFamily::kDateOrTime; }
constexpr bool has_time_of_day(ColumnType type) { return is_date_or_time(type) && type != ColumnType::kDate; }
constexpr bool is_text(ColumnType type) { return family_of(type) == TypeFamily::kText; }
constexpr bool is_binary_string(ColumnType type) { return family_of(type) == TypeFamily::kBytes; }
constexpr bool is_text_or_bytes(ColumnType type) { return is_text(type) || is_binary_string(type); }
// Whether it is any size of TEXT or BLOB.
constexpr bool is_large_object(ColumnType type) { return traits_of(type).length_bytes != 0; }
constexpr bool has_labels(ColumnType type) { return family_of(type) == TypeFamily::kLabels; }
// Whether it has a charset, as text, bytes, ENUM and SET do.
constexpr bool is_string(ColumnType type) { return is_text_or_bytes(type) || has_labels(type); }
constexpr bool is_spatial(ColumnType type) { return family_of(type) == TypeFamily::kSpatial; }
constexpr bool is_address(ColumnType type) { return family_of(type) == TypeFamily::kAddress; }
// Whether its values are bytes.
constexpr bool is_binary_type(ColumnType type) {
  return is_binary_string(type) || is_spatial(type) || type == ColumnType::kVector;
}

// Returns the most bytes that a TEXT or BLOB of this size holds.
constexpr std::uint64_t large_object_capacity(ColumnType type) {
  return (std::uint64_t{1} << 8 * traits_of(type).length_bytes) - 1;
}

// Returns the TEXT (for kText) or BLOB (for kBytes) whose length takes that many bytes, from 1 to 4.
constexpr ColumnType large_object_type(TypeFamily family, std::size_t length_bytes) {
  for (const TypeTraits& traits : kTypeTraits) {
    if (traits.family == family && traits.length_bytes == length_bytes) return traits.type;
  }
  return family == TypeFamily::kText ? ColumnType::kLongText : ColumnType::kLongBlob;
}

// These two turn a string of bytes into the text type of the same size, and back. Other types stay as they
// are.
constexpr ColumnType text_twin(ColumnType type) {
  if (!is_binary_string(type)) return type;
  if (is_large_object(type)) return large_object_type(TypeFamily::kText, traits_of(type).length_bytes);
  return type == ColumnType::kBinary ? ColumnType::kChar : ColumnType::kVarChar;
}
constexpr ColumnType binary_twin(ColumnType type) {
  if (!is_text(type)) return type;
  if (is_large_object(type)) return large_object_type(TypeFamily::kBytes, traits_of(type).length_bytes);
  return type == ColumnType::kChar ? ColumnType::kBinary : ColumnType::kVarBinary;
}

// Returns the narrowest signed type that holds every unsigned value of an integer type.
constexpr ColumnType signed_holder_of(ColumnType type) {
  using enum ColumnType;
  for (const ColumnType wider : {kSmallInt, kMediumInt, kInt, kBigInt}) {
    if (traits_of(wider).fixed_bytes > traits_of(type).fixed_bytes) return wider;
  }
  return kDecimal;
}

// Returns the bits of the machine integer that holds an integer type, which are 32 for MEDIUMINT.
constexpr unsigned machine_bits_of(ColumnType type) {
  return 8 * std::bit_ceil(unsigned{traits_of(type).fixed_bytes});
}

}  // namespace rowcast
