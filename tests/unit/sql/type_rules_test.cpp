#include "rowcast/destinations/sql/type_rules.h"

#include <gtest/gtest.h>

#include "rowcast/destinations/sql/canonical_text.h"

namespace rowcast::sql {
namespace {

TEST(TypeRules, GiveEachColumnItsMostSpecificRule) {
  const TypeRules rules(
      "d.t.ID = own, *.*.id = any, bigint unsigned = numeric(20, 0), bigint = wide, bool = boolean, tinyint "
      "= "
      "small, datetime(3) = fine, decimal(5,2) = price, d./^t$/./_ip$|,/ = inet, d.t.`a.b` = enum('=', "
      "','),");
  const std::pair<Column, std::string> cases[] = {
      {{.name = "id", .type = ColumnType::kBigInt}, "own"},
      {{.name = "a", .type = ColumnType::kBigInt, .is_unsigned = true}, "numeric(20, 0)"},
      {{.name = "a", .type = ColumnType::kBigInt}, "wide"},
      {{.name = "a", .type = ColumnType::kTinyInt, .length = 1}, "boolean"},
      {{.name = "a", .type = ColumnType::kTinyInt, .length = 4}, "small"},
      {{.name = "a", .type = ColumnType::kDateTime, .scale = 3}, "fine"},
      {{.name = "a", .type = ColumnType::kDateTime, .scale = 0}, ""},
      {{.name = "a", .type = ColumnType::kDecimal, .length = 5, .scale = 2}, "price"},
      {{.name = "a", .type = ColumnType::kDecimal, .length = 5, .scale = 1}, ""},
      {{.name = "Last_IP", .type = ColumnType::kBigInt}, "inet"},
      {{.name = "a.b"}, "enum('=', ',')"}};
  for (const auto& [column, type] : cases) {
    const TypeRule* const rule = rules.find({"d", "t"}, column);
    EXPECT_EQ(rule == nullptr ? "" : rule->target_type, type) << column.name << ' ' << type_text(column);
  }
}

TEST(CanonicalText, IsOneForEachTargetsSpelling) {
  using enum Value::Kind;
  EXPECT_EQ(canonical_text(kJson, "[1.2345678901234567e19, -1e18, 1.0, -0.0]"),
            canonical_text(kJson, "[12345678901234567000, -1000000000000000000, 1, 0]"));
  EXPECT_NE(canonical_text(kJson, "9007199254740993"), canonical_text(kJson, "9007199254740992"));
  EXPECT_EQ(canonical_text(kAddress, "1::2:3:4:5:6:7"), canonical_text(kAddress, "1:0:2:3:4:5:6:7"));
  EXPECT_EQ(canonical_text(kVector, "[1.0, 1.0E-5, NaN]"), canonical_text(kVector, "[1,0.00001,nan]"));
}

}  // namespace
}  // namespace rowcast::sql
