#include "rowcast/transform/table_names.h"

#include <gtest/gtest.h>

#include <random>

namespace rowcast {
namespace {

TEST(TableNames, TheMostExactRuleHolds) {
  const TableNames names(
      "*.* = all.*, shop.* = store.*, shop.users = crm.`a$1*`, /^(e)u/./^t(\\d)/ = $2.x_$1_*", "", "c");
  EXPECT_EQ(names.of({"Shop", "USERS"}), (TableName{"crm", "a$1*"}));
  EXPECT_EQ(names.of({"shop", "orders"}), (TableName{"store", "orders"}));
  EXPECT_EQ(names.of({"eu", "t7"}), (TableName{"all", "t7"}));
  EXPECT_EQ(TableNames("/^(e)u/./^t(\\d)/ = $2.x_$1_*", "", "c").of({"eu", "t7"}),
            (TableName{"7", "x_e_t7"}));
}

TEST(TableNames, AStatementGetsTheNewNamesButNotThoseOfShards) {
  const TableNames names("a.t = b.u", "a./^s/ = b.all", "c");
  const auto told = [&](const char* sql) { return names.statement(sql, {.database = "a"}); };
  EXPECT_EQ(told("ALTER TABLE c ADD t INT COMMENT 't', ADD FOREIGN KEY (t) REFERENCES `t` (t)"),
            "ALTER TABLE `a`.`c` ADD t INT COMMENT 't', ADD FOREIGN KEY (t) REFERENCES `b`.`u` (t)");
  EXPECT_EQ(told("DROP TABLE s1, a . t"), "DROP TABLE `a`.`s1`, `b`.`u`");
  EXPECT_EQ(told("DROP TABLE s1, c"), "DROP TABLE s1, c");
}

TEST(TableNames, AnyShardIdComesBackFromItsRemoval) {
  constexpr std::string_view kLetters = "a'\\`/. \"";
  std::mt19937 random(20);
  const TableName merged{"d'", "t`"};
  for (int round = 0; round < 1000; ++round) {
    std::string id(random() % 8, ' ');
    for (char& letter : id) letter = kLetters[random() % kLetters.size()];
    EXPECT_EQ(shard_in_removal(merged, shard_removal(merged, id)), id);
  }
  EXPECT_EQ(shard_in_removal(merged, "DELETE FROM t"), std::nullopt);
}

}  // namespace
}  // namespace rowcast
