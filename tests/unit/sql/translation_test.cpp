#include "destinations/sql/cutover/translation.h"

#include <gtest/gtest.h>

#include "destinations/sql/postgres/functions.h"
#include "destinations/sql/sqlite/functions.h"
#include "rowcast/io/sqlite.h"

namespace rowcast::sql {
namespace {

constexpr ServerVersion kServer{.number = 80402};

std::optional<Term> term_of(const std::string& name) {
  using enum ColumnType;
  static const Table table{.columns = {{.name = "n", .type = kInt},
                                       {.name = "nothing", .type = kInt},
                                       {.name = "price", .type = kDecimal},
                                       {.name = "name", .type = kVarChar, .collation = "utf8mb4_0900_ai_ci"},
                                       {.name = "code", .type = kVarChar, .collation = "utf8mb4_bin"},
                                       {.name = "day", .type = kDate},
                                       {.name = "at", .type = kDateTime},
                                       {.name = "doc", .type = kJson}}};
  const auto index = table.find_column(name);
  return index ? std::optional(column_term(table.columns[*index], '"' + name + '"')) : std::nullopt;
}

std::string condition_in(const FunctionForms& forms, std::string_view text) {
  const auto term = translate_condition(parse_expression(text, kServer), forms, term_of);
  return term ? term->sql : "untranslated";
}

// The expected values are what MySQL 8.4 gives for this row.
TEST(Translation, GivesTheSourcesVerdictInSqlite) {
  const std::pair<const char*, const char*> cases[] = {
      {"`n` + 2 * 3 = 13", "1"},
      {"`n` - 2 - 3 = 2", "1"},
      {"`n` / 2 = 3.5", "1"},
      {"`n` DIV 2 = 3 and `n` MOD 2 = 1 and -(`n`) % 2 = -1", "1"},
      {"`n` / 0 > 1", "NULL"},
      {"`price` + 0.2 = 0.3", "1"},
      {"`price` + `nothing` = 0", "NULL"},
      {"`n`", "1"},
      {"(`n` > 1) + (`n` > 2) = 2", "1"},
      {"not `n` = 7 or `n` < 0", "0"},
      {"!(`n` is null) xor `nothing` is not null", "1"},
      {"`nothing` <=> NULL", "1"},
      {"(`nothing` > 0) is not true", "1"},
      {"`n` not between 1 and 7", "0"},
      {"`n` = '7'", "1"},
      {"`name` in (_utf8mb4'x',_utf8mb4'it\\'s')", "1"},
      {"`code` = 'ab'", "0"},
      {"`name` like 'it_s' and `name` not like 'it\\\\_s'", "1"},
      {"char_length(concat(`code`,'é',`n`)) = 4 and length('é') = 2", "1"},
      {"concat(`code`,`nothing`) is null", "1"},
      {"greatest(`n`,`nothing`) is null and least(`n`,9,3) = 3", "1"},
      {"case `n` when 1 then 'a' when 7 then 'b' end = 'b'", "1"},
      {"if(`nothing`,1,ifnull(`nothing`,nullif(`n`,7))) is null", "1"},
      {"`at` = `day` and `at` >= '2024-02-29' and year(`day`) = 2024", "1"},
      {"`at` + interval 1 week = '2024-03-07 00:00:00'", "1"},
      {"json_unquote(json_extract(`doc`,_utf8mb4'$.a.b')) = 'true'", "1"},
      {"left(`code`,1) = 'A' and substr(`code`,2) = 'b'", "1"}};
  SqliteConnection sqlite(":memory:", SqliteConnection::Access::kReadWrite);
  sqlite.run(
      R"(CREATE TABLE t AS SELECT 7 AS n, NULL AS "nothing", 0.1 AS price, 'IT''S' AS name, 'Ab' AS code,
                '2024-02-29' AS day, '2024-02-29 00:00:00.000' AS at, '{"a":{"b":true}}' AS doc)");
  for (const auto& [text, verdict] : cases) {
    SCOPED_TRACE(text);
    std::string found;
    sqlite.run("SELECT " + condition_in(sqlite_functions(), text) + " FROM t",
               [&](SqliteConnection::Row& row) { found = row[0].value_or("NULL"); });
    EXPECT_EQ(found, verdict);
  }
}

TEST(Translation, SpellsOutWhatPostgresDoesNotConvert) {
  const std::pair<const char*, const char*> cases[] = {
      {"`n`", R"(("n" <> 0))"},
      {"(`n` > 0) = 1", R"((CAST(("n" > 0) AS integer) = 1))"},
      {"`n` * `n` > 0", R"(((CAST("n" AS numeric) * "n") > 0))"},
      {"`name` <> 'a''; --'", R"((lower("name") <> lower('a''; --')))"},
      {"`code` like '{0}%'", R"(("code" LIKE '{0}%'))"},
      {"regexp_like(`name`,_utf8mb4'^\\\\d+$')", R"(("name" ~* '^\d+$'))"}};
  for (const auto& [text, sql] : cases) EXPECT_EQ(condition_in(postgres_functions(), text), sql) << text;
}

TEST(Translation, LeavesOutWhatCouldMeanSomethingElse) {
  for (const std::string& text :
       std::initializer_list<std::string>{"`name` < 'm'",
                                          "`name` = 0",
                                          "`name`",
                                          "`n` & 1",
                                          "`excluded` > 0",
                                          "crc32(`name`) > 0",
                                          "substr(`name`,-(1)) = 'a'",
                                          "`day` > '0000-00-00'",
                                          "`name` like `code`",
                                          "`name` regexp '\\\\bx'",
                                          "`name` = 'a' collate utf8mb4_bin",
                                          "`name` = _latin1'é'",
                                          "`doc` = '1'",
                                          "`name` = 'a\\0'",
                                          "coalesce()",
                                          "`n` in ()",
                                          "`n` >",
                                          "'",
                                          "",
                                          std::string(5000, '(') + '1' + std::string(5000, ')')}) {
    EXPECT_EQ(condition_in(postgres_functions(), text), "untranslated") << text;
    EXPECT_EQ(condition_in(sqlite_functions(), text), "untranslated") << text;
  }
}

TEST(TableExtras, ComeFromTheServersText) {
  const TableExtras extras = parse_table_extras(
      "CREATE TABLE `t(` (`a` int DEFAULT (1 + 1) COMMENT 'CHECK (x)' CHECK (`a` > 0), `b` int GENERATED "
      "ALWAYS AS "
      "((`a` * 2)) STORED, UNIQUE KEY `k` (`a`,(abs(`b`)) DESC), CONSTRAINT `off` CHECK ((`b` > 9)) /*!80016 "
      "NOT "
      "ENFORCED */) ENGINE=InnoDB AUTO_INCREMENT=18446744073709551615 /*!50100 PARTITION BY HASH (`a`) */",
      kServer);
  ASSERT_EQ(extras.checks.size(), 1U);
  EXPECT_EQ(extras.checks[0].name + extras.checks[0].condition.text, "a(`a` > 0)");
  EXPECT_EQ(extras.generations.at("b").columns, std::vector<std::string>{"a"});
  EXPECT_EQ(extras.key_parts.at("k").at(0).text, "(abs(`b`))");
  EXPECT_EQ(extras.next_id, UINT64_MAX);
  EXPECT_TRUE(extras.is_partitioned);
}

}  // namespace
}  // namespace rowcast::sql
