#include "rowcast/transform/projection.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "rowcast/binlog/position.h"
#include "rowcast/row/packed_rows.h"
#include "rowcast/schema/statement.h"
#include "rowcast/transform/keyed_hash.h"
#include "rowcast/transform/query_text.h"
#include "transform/excluded_columns.h"

namespace rowcast {
namespace {

using InKey = ColumnAction::InKey;
using InRow = ColumnAction::InRow;
using testing::ElementsAre;

const TableName kUsers{"shop", "users"};

// The first column is a number, and the others hold text.
std::shared_ptr<const Plan> plan_with(const std::vector<std::string>& names) {
  Table table{.name = kUsers};
  for (const std::string& name : names) {
    table.columns.push_back(
        table.columns.empty()
            ? Column{.name = name}
            : Column{.name = name, .type = ColumnType::kText, .charset = &Charset::utf8mb4()});
  }
  return plan_for_packing(std::make_shared<const Table>(table), true);
}

NamePatterns column(const std::string& name) { return {{Pattern::exact("shop.users." + name)}}; }

TEST(Projection, HasAnActionForEachColumn) {
  const Transforms transforms({.exclude_columns = "users.SSN",
                               .value_rules = {.columns = {.exclude = column("pin")},
                                               .masks = {{column("mail"), {Mask::Kind::kTruncate, 3}},
                                                         {column("mail"), {Mask::Kind::kAsterisks, 5}},
                                                         {column("mail"), {Mask::Kind::kAsterisks, 6}}}}});
  const auto projection = transforms.project(plan_with({"id", "ssn", "pin", "mail", "city"}));
  std::vector<std::pair<InRow, InKey>> actions;
  for (const ColumnAction& action : projection->columns) actions.emplace_back(action.in_row, action.in_key);
  using testing::Pair;
  EXPECT_THAT(actions, ElementsAre(Pair(InRow::kKeep, InKey::kKeep), Pair(InRow::kDrop, InKey::kHash),
                                   Pair(InRow::kDrop, InKey::kKeep), Pair(InRow::kMask, InKey::kKeep),
                                   Pair(InRow::kKeep, InKey::kKeep)));
  EXPECT_THAT(projection->kept_columns, ElementsAre(0, 4));
  EXPECT_EQ(projection->columns[3].mask->characters, 5U);
  EXPECT_EQ(projection->name, kUsers);
}

TEST(Projection, HashesWhatAKeyWouldGiveAway) {
  TransformConfig config{.exclude_columns = "ssn", .encrypts_rows = true};
  EXPECT_EQ(Transforms(config).action_of(kUsers, "ssn").in_key, InKey::kHash);
  EXPECT_EQ(Transforms(config).action_of(kUsers, "id").in_key, InKey::kHashUnlessEncrypted);
  config.clear_keys = true;
  EXPECT_EQ(Transforms(config).action_of(kUsers, "ssn").in_key, InKey::kKeep);
  EXPECT_EQ(Transforms(config).action_of(kUsers, "id").in_key, InKey::kKeep);
}

TEST(Projection, RefusesWhatItCannotHide) {
  const auto numbered = plan_with({"@1", "@2"});
  EXPECT_THROW((void)Transforms({.exclude_columns = "ssn"}).project(numbered), Undeliverable);
  EXPECT_THAT(Transforms({.exclude_columns = "ssn, @2"}).project(numbered)->kept_columns, ElementsAre(0));
  EXPECT_THAT(Transforms({.exclude_columns = "orders.ssn"}).project(numbered)->kept_columns,
              ElementsAre(0, 1));
  const Transforms masks_a_number({.value_rules = {.masks = {{column("id"), {Mask::Kind::kAsterisks, 3}}}}});
  EXPECT_THROW((void)masks_a_number.project(plan_with({"id"})), Undeliverable);
}

// The digest is that of "abc" in FIPS 180.
TEST(Mask, ReplacesText) {
  const std::tuple<Mask, const char*, const char*> cases[] = {
      {{Mask::Kind::kAsterisks, 3}, "secret", "***"},
      {{Mask::Kind::kTruncate, 2}, "größe", "gr"},
      {{Mask::Kind::kTruncate, 3}, "größe", "grö"},
      {{Mask::Kind::kSaltedHash, 0, "SHA-1", "a"}, "bc", "a9993e364706816aba3e25717850c26c9cd0d89d"}};
  for (const auto& [mask, text, masked] : cases) {
    Buffer out;
    mask.append(text, out);
    EXPECT_EQ(out.text(), masked);
  }
}

TEST(QueryText, IsHiddenWhereItCouldShowAHiddenValue) {
  Schema schema;
  schema.put(Database{"shop", &Charset::utf8mb4()});
  for (const char* sql : {"CREATE TABLE shop.users (id INT, ssn TEXT)", "CREATE TABLE shop.orders (id INT)"})
    apply(parse_statement(sql, {.server = {false, 80400}}), schema);
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"INSERT INTO users VALUES (1, 'x')", "users", true},
      {"INSERT INTO orders VALUES (1)", "orders", false},
      {"INSERT INTO `users` VALUES (1, 'by a trigger')", "orders", true},
      {"INSERT INTO orders SELECT id FROM a_view WHERE ssn = 'x'", "orders", true}};
  for (const auto& [query, table, is_hidden] : cases) {
    const TableName written[] = {{"shop", table}};
    EXPECT_EQ(may_show_hidden(query, written, schema, Filter(), Transforms({.exclude_columns = "ssn"})),
              is_hidden)
        << query;
    EXPECT_FALSE(may_show_hidden(query, written, schema, Filter(), Transforms())) << query;
  }
}

TEST(ExcludedColumns, MatchInAnyCaseAndByTable) {
  for (const char* list : {"größe_é", "GRÖßE_É", "/gr.*_é/", "Shop.T.Größe_É", "t.größe_é", "*./t|u/.*",
                           "`shop`.'t'./.*É/", "x, *", "/(?!größe).*/"})
    EXPECT_TRUE(ExcludedColumns(list).contains({"shop", "t"}, "Größe_É")) << list;
  for (const char* list : {"", "größe", "shop.u.größe_é", "other.*.*", "/gr/"})
    EXPECT_FALSE(ExcludedColumns(list).contains({"shop", "t"}, "Größe_É")) << list;
  for (const char* list : {"a.b", "`a.b`", "/a\\.b/"})
    EXPECT_TRUE(ExcludedColumns(list).contains({"d", "t"}, "a.b")) << list;
  for (const char* list :
       {"/(/", "/a", "tmp_*", "ssn # private", "ssn;pin", "ssn\npin", "a.b.c.d", "a..b", "\"a,b\""})
    EXPECT_THROW(ExcludedColumns{list}, Error) << list;
}

// RFC 4231, test case 2.
TEST(KeyedHash, IsHmacSha256) {
  EXPECT_EQ(keyed_hash("Jefe", "what do ya want for nothing?"),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

}  // namespace
}  // namespace rowcast
