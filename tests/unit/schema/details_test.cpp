#include "rowcast/schema/details.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "session.h"

namespace rowcast::test {
namespace {

constexpr ServerVersion kMysql9{false, 90600};
constexpr ServerVersion kMariadb118{true, 110803};

std::string foreign_keys_of(const Table& table) {
  constexpr std::string_view kActions[] = {"", " cascade", " null"};
  std::vector<std::string> keys;
  for (const ForeignKey& key : table.foreign_keys) {
    keys.push_back(fmt::format("{}({}) {}({}){}", key.name, fmt::join(key.columns, ","), plain(key.parent),
                               fmt::join(key.parent_columns, ","),
                               kActions[static_cast<int>(key.on_delete)]));
  }
  return fmt::format("{}{}", fmt::join(keys, "; "), table.details == Details::kKnown ? "" : "?");
}

TEST(Details, ForeignKeysFollowDdl) {
  struct ForeignKeyCase {
    ServerVersion server;
    std::string_view sql;
    std::string_view table;
    std::string_view want;
  };
  const ForeignKeyCase cases[] = {
      {kMysql84, "ALTER TABLE c COMMENT ''", "c", "c_ibfk_1(a) d.p(id) cascade"},
      {kMysql84, "CREATE TABLE t LIKE c", "t", ""},
      {kMysql84, "CREATE TABLE t (a INT REFERENCES p (id))", "t", ""},
      {kMariadb, "CREATE TABLE t (a INT REFERENCES p (ID) ON DELETE SET NULL)", "t",
       "t_ibfk_1(a) d.p(id) null"},
      {kMariadb, "CREATE TABLE t (id INT REFERENCES p)", "t", "t_ibfk_1(id) d.p(id)"},
      {kMysql9, "CREATE TABLE t (a INT REFERENCES p)", "t", "t_ibfk_1(a) d.p(id)"},
      {kMysql9, "CREATE TABLE t (a INT REFERENCES absent)", "t", "?"},
      {kMysql84, "CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES p (id)) ENGINE MyISAM", "t", ""},
      {kMysql84, "ALTER TABLE c DROP FOREIGN KEY c_ibfk_1, ADD FOREIGN KEY i (a) REFERENCES o.p (x)", "c",
       "c_ibfk_2(a) o.p(x)"},
      {kMariadb, "ALTER TABLE c DROP CONSTRAINT C_IBFK_1, ADD FOREIGN KEY i (a) REFERENCES p (id)", "c",
       "i(a) d.p(id)"},
      {kMysql84, "ALTER TABLE c DROP FOREIGN KEY other", "c", "c_ibfk_1(a) d.p(id) cascade?"},
      {kMysql84, "RENAME TABLE c TO t; ALTER TABLE t RENAME COLUMN a TO b", "t",
       "t_ibfk_1(b) d.p(id) cascade"},
      {kMysql84, "ALTER TABLE p CHANGE id n INT, RENAME o.q", "c", "c_ibfk_1(a) o.q(n) cascade"},
      // These are the two ways in which pt-online-schema-change swaps a parent.
      {kMysql84, "CREATE TABLE _new LIKE p; RENAME TABLE p TO _old, _new TO p", "c",
       "c_ibfk_1(a) d._old(id) cascade"},
      {kMysql84, "CREATE TABLE _new LIKE p; DROP TABLE p; RENAME TABLE _new TO p", "c",
       "c_ibfk_1(a) d.p(id) cascade"},
      {kMysql84,
       "ALTER TABLE p ADD up INT, ADD FOREIGN KEY (up) REFERENCES p (id); ALTER TABLE p CHANGE id n INT, "
       "RENAME t",
       "t", "t_ibfk_1(up) d.t(n)"},
  };
  for (const ForeignKeyCase& c : cases) {
    Session session(context_for(c.server));
    session.run("CREATE TABLE p (id INT PRIMARY KEY)");
    session.run("CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE)");
    session.run(c.sql);
    const auto table = session.schema.find({"d", std::string(c.table)});
    ASSERT_TRUE(table) << c.sql;
    EXPECT_EQ(foreign_keys_of(*table), c.want) << c.sql;
    EXPECT_TRUE(deserialize_table(serialize(*table)) == *table) << c.sql;
  }
}

TEST(Details, ChildrenAreToldOfOnceAndRollBack) {
  Session session;
  session.run(
      "CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE c (a INT, FOREIGN KEY (a) REFERENCES p (id))");
  session.schema.commit();
  const DdlOutcome outcome = session.run("RENAME TABLE p TO q, q TO r");
  ASSERT_EQ(outcome.followers.size(), 1U);
  EXPECT_EQ(foreign_keys_of(*outcome.followers[0].before), "c_ibfk_1(a) d.p(id)");
  EXPECT_EQ(session.schema.children_of({"d", "r"}), std::vector{outcome.followers[0].after});
  EXPECT_TRUE(session.schema.children_of({"d", "p"}).empty());
  session.schema.rollback();
  EXPECT_EQ(session.schema.children_of({"d", "p"}), std::vector{outcome.followers[0].before});
  EXPECT_TRUE(session.schema.children_of({"d", "r"}).empty());
}

TEST(Details, CollationsAreInherited) {
  struct CollationCase {
    ServerVersion server;
    std::string_view sql;
    std::string_view want;
  };
  const CollationCase cases[] = {
      {kMysql84, "CREATE TABLE t (a CHAR(1))", "latin1_swedish_ci"},
      {kMysql84, "CREATE TABLE t (a CHAR(1) BINARY)", "latin1_bin"},
      {kMysql84, "CREATE TABLE t (a BINARY(1))", ""},
      {kMysql84, "ALTER DATABASE d COLLATE utf8_Unicode_ci; CREATE TABLE t (a TEXT)", "utf8mb3_unicode_ci"},
      {kMysql84, "CREATE TABLE t (a TEXT CHARSET utf8mb4) COLLATE utf8mb4_bin", "utf8mb4_0900_ai_ci"},
      {kMysql57, "CREATE TABLE t (a TEXT) CHARSET utf8mb4", "utf8mb4_general_ci"},
      {kMariadb118, "CREATE TABLE t (a TEXT) CHARSET utf8mb4", "utf8mb4_uca1400_ai_ci"},
      {kMariadb, "CREATE TABLE t (a TEXT COLLATE uca1400_as_cs) CHARSET utf16", "utf16_uca1400_as_cs"},
      {kMariadb, "CREATE TABLE t (a JSON)", "utf8mb4_bin"},
      {kMysql84, "CREATE TABLE t (a TEXT); ALTER TABLE t CONVERT TO CHARSET gbk COLLATE gbk_bin", "gbk_bin"},
  };
  for (const CollationCase& c : cases) {
    Session session(context_for(c.server));
    session.run(c.sql);
    EXPECT_EQ(session.schema.find({"d", "t"})->columns[0].collation, c.want) << c.sql;
  }
}

TEST(Details, KeepTheirStoredFormat) {
  constexpr std::string_view kStored =
      R"({"charset":"latin1","collation":"latin1_swedish_ci","columns":[{"comment":"c","name":"a","type":"int"},)"
      R"({"charset":"latin1","collation":"latin1_bin","generated":true,"generated_from":["a"],"name":"b",)"
      R"("type":"text"}],"comment":"t","database":"d","details":"known","foreign_keys":[{"columns":["a"],)"
      R"("name":"f","on_update":"set_null","parent":{"database":"d","table":"p"},"parent_columns":["id"]}],)"
      R"("keys":[{"columns":["a"],"descending":[true],"kind":"index","name":"a"},)"
      R"({"columns":["b"],"index_type":"fulltext","kind":"index","name":"b"}],"table":"t"})";
  Session session;
  session.run(
      "CREATE TABLE t (a INT COMMENT 'c', b TEXT BINARY AS (HEX(A)) STORED, KEY (a DESC), FULLTEXT (b),"
      " CONSTRAINT f FOREIGN KEY (a) REFERENCES p (id) ON UPDATE SET NULL) COMMENT 't'");
  const Table& table = *session.schema.find({"d", "t"});
  EXPECT_EQ(serialize(table), kStored);
  EXPECT_TRUE(deserialize_table(kStored) == table);

  Table earlier = without_details(table);
  take_details(earlier, table);
  EXPECT_TRUE(earlier == table);
}

TEST(Details, LeaveOutSpidersSettings) {
  Session session(context_for(kMariadb));
  session.run("CREATE TABLE t (a INT) ENGINE SPIDER COMMENT 'wrapper \"mysql\", password \"x\"'");
  EXPECT_EQ(session.schema.find({"d", "t"})->comment, "");
}

}  // namespace
}  // namespace rowcast::test
