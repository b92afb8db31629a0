#include <gtest/gtest.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>

#include "row/row_samples.h"
#include "row/shortest.h"
#include "rowcast/base/error.h"
#include "rowcast/row/digits.h"
#include "rowcast/row/geometry.h"
#include "rowcast/row/json_string.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/temporal.h"
#include "rowcast/row/unknown_label.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

using samples::from_hex;
using enum Encoding;

template <typename Write>
std::string written(Write write) {
  char text[512];
  return {text, write(text)};
}

std::string text_of(ColumnPlan column, Bytes bytes) {
  const Column labelled{.labels = {"a", "b", "c"}};
  column.column = &labelled;
  const Cell cell{bytes.data(), static_cast<std::uint32_t>(bytes.size()), Cell::State::kValue};
  if (column.width == 0) column.width = cell.size;
  Buffer out;
  append_value_text(column, cell, out);
  return std::string(out.text());
}

struct ValueCase {
  ColumnPlan column;
  std::string hex;
  const char* text = "";
};

const std::string kPoint = "01 01000000 000000000000f03f 00000000000004c0";

TEST(ValueText, IsTheServersText) {
  const ValueCase cases[] = {
      {{kSigned}, "000080", "-8388608"},
      {{kSigned}, "0000000000000080", "-9223372036854775808"},
      {{kUnsigned}, "ffffffffffffffff", "18446744073709551615"},
      {{kBit}, "0100000000", "4294967296"},
      {{kYear}, "00", "0"},
      {{kYear}, "ff", "2155"},
      {{.encoding = kDecimal, .precision = 14, .scale = 4}, "7ef204c72dfb2d", "-1234567890.1234"},
      {{.encoding = kDecimal, .precision = 4, .scale = 4}, "8000", "0.0000"},
      {{kDate}, "5fca0f", "2021-02-31"},
      {{kDate}, "000000", "0000-00-00"},
      {{.encoding = kTime, .scale = 1}, "7fffffce", "-00:00:00.5"},
      {{kTime}, "b46efb", "838:59:59"},
      {{.encoding = kDateTime, .scale = 3}, "99b2420000 000a", "2024-01-01 00:00:00.001"},
      {{.encoding = kTimestamp, .scale = 6}, "ffffffff0f423f", "2106-02-07 06:28:15.999999"},
      {{.encoding = kTimestamp, .scale = 2}, "0000000000", "0000-00-00 00:00:00.00"},
      {{kOldTime}, "25d8ff", "-01:02:03"},
      {{kOldDateTime}, "45ece7335f120000", "2020-01-02 03:04:05"},
      {{kOldTimestamp}, "a55d0d5e", "2020-01-02 03:04:05"},
      {{.encoding = kMariadbTime, .scale = 3}, "00b3ced494", "-01:02:03.500"},
      {{.encoding = kMariadbDateTime, .scale = 2}, "069a810a468d", "2020-01-02 03:04:05.25"},
      {{.encoding = kMariadbTimestamp, .scale = 4}, "5e0d5da509c4", "2020-01-02 03:04:05.2500"},
      {{.encoding = kPaddedBytes, .width = 4}, "01", "AQAAAA=="},
      {{kUuid}, "123e4567e89b12d3a4564266141740", "123e4567-e89b-12d3-a456-426614174000"},
      {{kInet4}, "0a", "10.0.0.0"},
      {{kInet6}, "", "::"},
      {{kInet6}, "0001 0000 0002 0003 0004 0005 0006 0007", "1::2:3:4:5:6:7"},
      {{kInet6}, "0001 0000 0000 0002 0003 0000 0000 0007", "1::2:3:0:0:7"},
      {{kInet6}, "0000 0000 0000 0000 0000 ffff", "::ffff:0.0.0.0"},
      {{kInet6}, "0000 0000 0000 0000 0000 0000 0001", "::0.1.0.0"},
      {{kInet6}, "0000 0000 0000 0000 0000 0000 0000 0102", "::102"},
      {{kEnum}, "00", ""},
      {{kEnum}, "03", "c"},
      {{kSet}, "05", "[a, c]"},
      {{kVector}, "0000c03f 000000c0", "[1.5, -2.0]"},
      {{kSet}, "0100000000000080", "[a]"},
      {{kVector}, "616263", "YWJj"},
      {{kGeometry}, "e6100000" + kPoint, "POINT (1 -2.5)"},
      {{kGeometry}, "00000000 00 00000001 3ff0000000000000 4000000000000000", "POINT (1 2)"},
      {{kGeometry}, "00000000 01 04000000 02000000" + kPoint + kPoint, "MULTIPOINT ((1 -2.5), (1 -2.5))"},
      {{kGeometry},
       "00000000 01 07000000 03000000 01 07000000 00000000 01 07000000 01000000" + kPoint + kPoint,
       "GEOMETRYCOLLECTION (GEOMETRYCOLLECTION EMPTY, GEOMETRYCOLLECTION (POINT (1 -2.5)), POINT (1 -2.5))"},
  };
  for (const ValueCase& c : cases) EXPECT_EQ(text_of(c.column, from_hex(c.hex).bytes()), c.text) << c.hex;
}

TEST(ValueText, RefusesWhatNoServerStores) {
  const ValueCase cases[] = {
      {{.encoding = kDecimal, .precision = 2}, "e4"},
      {{.encoding = kDecimal, .precision = 12, .scale = 2}, "803b9aca0000"},
      {{.encoding = kDecimal, .precision = 12, .scale = 2}, "8a0000000000"},
      {{.encoding = kDecimal, .precision = 12, .scale = 2}, "800000000064"},
      {{kDate}, "ffffff"},
      {{kTime}, "800fff"},
      {{kDateTime}, "0000000000"},
      {{.encoding = kTimestamp, .scale = 2}, "00000001ff"},
      {{.encoding = kPaddedBytes, .width = 1}, "0102"},
      {{kInet4}, "0102030405"},
      {{kGeometry}, "00000000 01 02000000 ffffffff"},
      {{kGeometry}, "00000000 01 09000000"},
      {{kGeometry}, "00000000 01 05000000 01000000" + kPoint},
  };
  for (const ValueCase& c : cases)
    EXPECT_THROW(text_of(c.column, from_hex(c.hex).bytes()), DecodeError) << c.hex;
}

TEST(ValueText, TellsAnUnknownLabelFromDamage) {
  EXPECT_THROW(text_of({kEnum}, from_hex("04").bytes()), UnknownLabel);
  EXPECT_THROW(text_of({kSet}, from_hex("08").bytes()), UnknownLabel);
}

TEST(Geometry, NestsUpToItsLimit) {
  const auto nested = [](std::size_t depth) {
    Buffer stored = from_hex("00000000");
    const Buffer collection = from_hex("01 07000000 01000000");
    for (std::size_t i = 0; i < depth; ++i) stored.append(collection.text());
    stored.append(from_hex(kPoint).text());
    return text_of({kGeometry}, stored.bytes());
  };
  EXPECT_TRUE(nested(kMaxGeometryDepth).ends_with("(1 -2.5" + std::string(kMaxGeometryDepth + 1, ')')));
  EXPECT_THROW(nested(kMaxGeometryDepth + 1), DecodeError);
}

TEST(Digits, EqualTheStandardLibrarys) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> values;
  for (const std::uint64_t power : kPowersOfTen) values.insert(values.end(), {power - 1, power, power + 1});
  for (int i = 0; i < 20000; ++i) values.push_back(random() >> random() % 64);
  for (const std::uint64_t value : values) {
    ASSERT_EQ(written([&](char* out) { return write_unsigned(value, out); }), std::to_string(value));
    const std::string digits = std::to_string(value);
    const std::size_t count = digits.size() + random() % (21 - digits.size());
    ASSERT_EQ(written([&](char* out) { return write_padded(value, count, out); }),
              std::string(count - digits.size(), '0') + digits);
    const auto negated = static_cast<std::int64_t>(0 - value);
    ASSERT_EQ(written([&](char* out) { return write_signed(negated, out); }), std::to_string(negated));
  }
}

// The stored form of a decimal's digits.
Buffer pack_decimal(const std::string& whole, const std::string& fraction, bool negative) {
  std::vector<std::string> groups{whole.substr(0, whole.size() % 9)};
  for (std::size_t i = whole.size() % 9; i < whole.size(); i += 9) groups.push_back(whole.substr(i, 9));
  for (std::size_t i = 0; i < fraction.size(); i += 9) groups.push_back(fraction.substr(i, 9));
  Buffer bytes;
  for (const std::string& group : groups) {
    for (std::size_t left = std::min<std::size_t>((group.size() + 1) / 2, 4); left > 0; --left) {
      bytes.append(static_cast<char>(std::stoul(group) >> 8 * (left - 1) ^ (negative ? 0xFF : 0) ^
                                     (bytes.empty() ? 0x80 : 0)));
    }
  }
  return bytes;
}

TEST(Decimal, ReadsBackEveryPrecisionAndScale) {
  std::mt19937_64 random(2);
  for (std::uint8_t precision = 1; precision <= 65; ++precision) {
    for (std::uint8_t scale = 0; scale <= precision; ++scale) {
      std::string digits(random() % precision, '0');
      while (digits.size() < precision) digits += static_cast<char>('0' + random() % 10);
      const std::string whole = digits.substr(0, precision - scale);
      const std::string fraction = digits.substr(whole.size());
      const bool negative = random() % 2 == 0;
      const Buffer bytes = pack_decimal(whole, fraction, negative);
      const std::size_t first = whole.find_first_not_of('0');
      ASSERT_EQ(bytes.size(), decimal_bytes(precision, scale));
      ASSERT_EQ(text_of({.encoding = kDecimal, .precision = precision, .scale = scale}, bytes.bytes()),
                (negative ? "-" : "") + (first == std::string::npos ? "0" : whole.substr(first)) +
                    (scale > 0 ? "." : "") + fraction);
    }
  }
}

TEST(Real, HasEachNotation) {
  const struct {
    double value;
    const char* java;
    const char* mysql;
    const char* plain;
  } cases[] = {
      {0.0, "0.0", "0.0", "0"},
      {-0.0, "-0.0", "-0.0", "-0"},
      {0.001, "0.001", "0.001", "0.001"},
      {9.9e-4, "9.9E-4", "0.00099", "0.00099"},
      {9999999, "9999999.0", "9999999.0", "9999999"},
      {1e7, "1.0E7", "10000000.0", "10000000"},
      {1e14, "1.0E14", "100000000000000.0", "100000000000000"},
      {1e15, "1.0E15", "1e15", "1000000000000000"},
      {1234567890123456.5, "1.2345678901234565E15", "1234567890123456.5", "1234567890123456.5"},
      {2e23, "2.0E23", "2e23", "200000000000000000000000"},
      {1e-15, "1.0E-15", "0.000000000000001", "0.000000000000001"},
      {-1.5e-16, "-1.5E-16", "-1.5e-16", "-0.00000000000000015"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(written([&](char* out) { return write_java_real(c.value, out); }), c.java);
    EXPECT_EQ(written([&](char* out) { return write_mysql_real(c.value, out); }), c.mysql);
    EXPECT_EQ(written([&](char* out) { return write_plain_real(c.value, out); }), c.plain);
  }
  EXPECT_EQ(written([](char* out) { return write_java_real(5e-324, out); }), "4.9E-324");
  EXPECT_EQ(written([](char* out) { return write_java_real(-1e-323, out); }), "-9.9E-324");
  EXPECT_EQ(written([](char* out) { return write_java_real(1e-45F, out); }), "1.4E-45");
}

std::string significant_digits(std::string text) {
  text = text.substr(0, text.find_first_of("eE"));
  std::erase_if(text, [](char c) { return c == '.' || c == '-'; });
  const std::size_t first = text.find_first_not_of('0');
  return text.substr(first, text.find_last_not_of('0') + 1 - first);
}

TEST(Real, HasTheShortestDigitsThatReadBack) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 10000; ++i) {
    const double value =
        i % 2 == 0 ? std::bit_cast<double>(random()) : static_cast<double>(random() >> random() % 64) / 997;
    if (!std::isnormal(value)) continue;
    const std::string shortest = written(
        [&](char* out) { return std::to_chars(out, out + 32, value, std::chars_format::scientific).ptr; });
    for (char* (*write)(double, char*) : std::initializer_list<char* (*)(double, char*)>{
             write_java_real, write_mysql_real, write_plain_real}) {
      const std::string text = written([&](char* out) { return write(value, out); });
      ASSERT_EQ(std::stod(text), value) << text;
      ASSERT_EQ(significant_digits(text), significant_digits(shortest));
    }
  }
}

TEST(Real, HasTheDigitsOfTheGeneralMethod) {
  std::mt19937_64 random(5);
  for (int i = 0; i < 20000; ++i) {
    const std::uint64_t exponent = (985 + random() % 95) << 52;
    const std::uint64_t fraction = random() >> 12;
    const std::uint64_t zeros = random() % 53;
    const double decimal =
        static_cast<double>(1 + (random() >> (1 + random() % 63))) / std::pow(10, random() % 25);
    for (const double value : {std::bit_cast<double>(exponent | fraction),
                               std::bit_cast<double>(exponent | fraction >> zeros << zeros), decimal,
                               std::nextafter(decimal, 0), std::nextafter(decimal, 1e300)}) {
      ASSERT_EQ(shortest(value), shortest_of_any(value)) << value;
    }
  }
}

TEST(Real, PutsThePointWhereTheStandardLibraryDoes) {
  for (int count = 1; count <= 17; ++count) {
    for (int exponent = -20; exponent < 16; ++exponent) {
      const double value = std::stod(fmt::format("0.{:.{}}e{}", "12345678901234567", count, exponent));
      ASSERT_EQ(written([&](char* out) { return write_plain_real(value, out); }), written([&](char* out) {
                  return std::to_chars(out, out + 64, value, std::chars_format::fixed).ptr;
                }));
    }
  }
}

TEST(Timestamp, HasTheCalendarsDateOnEveryDay) {
  using namespace std::chrono;
  std::mt19937_64 random(6);
  for (std::uint32_t index = 1; index < UINT32_MAX / 86'400; ++index) {
    const auto second = static_cast<std::uint32_t>(random() % 86'400);
    const std::uint64_t stored = std::uint64_t{index} * 86'400 + second;
    const year_month_day date{sys_days{days{index}}};
    const Temporal expected{static_cast<std::uint32_t>(int{date.year()}),
                            unsigned{date.month()},
                            unsigned{date.day()},
                            second / 3600,
                            second / 60 % 60,
                            second % 60};
    ASSERT_EQ(read_date_time({kOldTimestamp}, reinterpret_cast<const std::uint8_t*>(&stored)), expected)
        << index;
  }
}

std::string escape_plainly(std::string_view text, JsonEscapes escapes) {
  const std::string valid = Charset::utf8mb4().to_utf8(text);
  const auto unit = [&](unsigned code) {
    return escapes.lower_case_hex ? fmt::format("\\u{:04x}", code) : fmt::format("\\u{:04X}", code);
  };
  std::string out = "\"";
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(valid[i]);
    if (const std::size_t found = std::string_view("\"\\\b\f\n\r\t").find(valid[i]);
        found != std::string::npos) {
      out += {'\\', "\"\\bfnrt"[found]};
    } else if (byte < 0x20) {
      out += unit(byte);
    } else if (byte >= 0xF0 && escapes.surrogate_pairs) {
      unsigned code = byte & 7U;
      for (int left = 3; left > 0; --left) code = code << 6 | (valid[++i] & 0x3FU);
      out += unit(0xD800 + (code - 0x10000) / 0x400) + unit(0xDC00 + code % 0x400);
    } else {
      out += valid[i];
    }
  }
  return out + '"';
}

TEST(JsonString, EqualsThePlainVersion) {
  const std::string_view valid[] = {
      "a", "0123456789",       "é",  "雪", "ࠀ",  "\xed\x9f\xbf", "Привет", "请放在门口",
      "📦", "\xf4\x8f\xbf\xbf", "\"", "\\", "\n", "\x1b",         "\x7f",   {"\0", 1}};
  const std::string_view broken[] = {
      "\x80",     "\xc0\x80",         "\xc1\xbf",         "\xc3",         "\xe0\x9f\xbf", "\xed\xa0\x80",
      "\xe9\x9b", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf0\x9f\x93", "\xff"};
  std::mt19937_64 random(4);
  for (int i = 0; i < 20000; ++i) {
    Buffer text;
    const std::size_t variety = 1 + random() % std::size(valid);
    for (std::size_t pieces = random() % (i % 500 == 0 ? 5000 : 16); pieces > 0; --pieces) {
      text.append(i % 3 == 1 && random() % 8 == 0 ? broken[random() % std::size(broken)]
                                                  : valid[random() % variety]);
    }
    // The bytes past the end must not count, even where they would complete a character.
    const std::string_view cut = text.text().substr(0, text.size() - random() % 3);
    const JsonEscapes escapes{random() % 2 == 0, random() % 2 == 0};
    Buffer out;
    append_json_string(cut, escapes, out);
    ASSERT_EQ(out.text(), escape_plainly(cut, escapes));
  }
}

TEST(JsonString, TreatsEveryByteAsThePlainVersionDoes) {
  for (int byte = 0; byte <= 0xFF; ++byte) {
    const std::string text = std::string(byte % 20, 'a') + static_cast<char>(byte) + 'b';
    ASSERT_EQ(json_string(text, {}), escape_plainly(text, {}));
  }
}

TEST(JsonString, ReservesLittleMoreThanALargeValueNeeds) {
  Buffer text;
  for (int i = 0; i < 100'000; ++i) text.append("0123456789012345678\n");
  Buffer out;
  append_json_string(text.text(), {}, out);
  EXPECT_LT(out.capacity(), 2 * out.size());
}

TEST(Cells, DifferOnlyByTheirOwnBytes) {
  for (std::uint32_t size = 0; size < 150; ++size) {
    for (std::size_t changed = 0; changed < size + 20; ++changed) {
      const std::vector<std::uint8_t> a(size + Buffer::kSlack, 7);
      std::vector<std::uint8_t> b = a;
      b[changed] = 8;
      ASSERT_EQ(has_same_bytes({a.data(), size, Cell::State::kValue}, {b.data(), size, Cell::State::kValue}),
                changed >= size);
    }
  }
}

TEST(ByteBlock, CountsLeadingLanesOnEveryProcessor) {
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    ByteBlock lanes{};
    for (int i = 0; i < 16; ++i) lanes[i] = (bits >> i & 1) != 0 ? -1 : 0;
    const auto count = static_cast<std::size_t>(std::countr_one(bits));
    ASSERT_EQ(count_leading(lanes), count);
    ASSERT_EQ(count_leading_portably(lanes), count);
  }
}

}  // namespace
}  // namespace rowcast
