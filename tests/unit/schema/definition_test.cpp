// What statements make of the table d.t.
#include <gtest/gtest.h>

#include <random>

#include "rowcast/base/error.h"
#include "rowcast/schema/details.h"
#include "schema/lexer.h"
#include "session.h"

namespace rowcast::test {
namespace {

struct Case {
  std::string_view sql;
  std::string_view want;
  ServerVersion server = kMysql84;
  std::uint64_t mode = 0;
  std::string_view client = "utf8mb4";
};

// clang-format off
constexpr Case kCases[] = {
    // Lexing.
    {"/**/CREATE/* a /* b */TABLE t (a INT, # b INT,\n c INT -- , d INT\n) /*+ hint */;", "a int, c int"},
    {"CREATE TABLE t (a INT /*!50100 , b INT /* c */ */ /*!99999 , c INT /* d */ */ /*M! , d INT */ /*!, e INT*/)", "a int, b int, e int"},
    {"CREATE TABLE t (a INT /*!080400 , b INT */ /*!100000 , c INT */)", "a int, b int"},
    {"CREATE TABLE t (a INT /*!50701 , b INT */ /*M!50701 , c INT */ /*!100100 , d INT */ /*M!110000 , e INT */)", "a int, c int, d int", kMariadb},
    {R"(CREATE TABLE "t" ("say ""hi""" INT, `a``b` INT, "c\" INT))", R"(say "hi" int, a`b int, c\ int)", kMysql84, sql_mode::kAnsiQuotes},
    {"CREATE TABLE [t] ([a]]b] INT)", "a]b int", kMariadb, sql_mode::kMssql},
    {R"(CREATE TABLE t (e ENUM('it''s', 'it\'s2', "q""", 'a\\b', 'a\tb', '\%', 'pad  ')))", "e enum[it's][it's2][q\"][a\\b][a\tb][\\%][pad]"},
    {R"(CREATE TABLE t (e ENUM('a\', 'b\n')))", R"(e enum[a\][b\n])", kMysql84, sql_mode::kNoBackslashEscapes},
    {"CREATE TABLE t (`\x83\x60` ENUM('\x95\x5c', 'b') CHARSET utf8mb4, \x95\x5c INT)", "チ enum[表][b] utf8mb4, 表 int", kMysql84, 0, "sjis"},
    {"CREATE TABLE t (e ENUM('\xb3\x5c') CHARSET big5)", "e enum[許] big5", kMysql84, 0, "big5"},
    {"CREATE TABLE t (e ENUM('\xd5\x5c') CHARSET gbk)", "e enum[誠] gbk", kMysql84, 0, "gbk"},
    {"CREATE TABLE t (\xe9\xa0" "ENUM('\xe9'))", "é enum[é]", kMysql84, 0, "latin1"},
    {"CREATE TABLE t (é ENUM('\xe9'))", "é enum[é]", kMysql84, 0, "binary"},
    {"CREATE TABLE t (1a INT, 1e INT, 0x INT, 0b2 INT, $ INT)", "1a int, 1e int, 0x int, 0b2 int, $ int"},
    {"CREATE TABLE .t (t.key INT, d.t.1 INT, .c INT); ALTER TABLE d . t CHANGE d.t.c t.e BIT", "key int, 1 int, e bit(1)", kMysql57},
    {"CREATE TABLE t (period INT, system INT, vector CHAR(2), first INT); ALTER TABLE t DROP system, ADD after INT AFTER period", "period int, after int, vector char(2), first int", kMariadb},
    // What the server wrote itself is UTF-8 with escapes, whatever the session was.
    {"CREATE TABLE `t` (\n  `é` enum('é','a\\\\b')\n)", "é enum[é][a\\b]", kMysql57, sql_mode::kNoBackslashEscapes, "latin1"},
    {"CREATE TABLE `t` (\n  `é` int\n) ENGINE=InnoDB DEFAULT CHARSET=latin1", "é int", kMysql57, 0, "latin1"},
    {"CREATE TABLE `t` (\n  `\xe9` enum('?')\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4", "é enum[?] utf8mb4", kMysql57, 0, "latin1"},
    {"CREATE TABLE `t` (\n  `e` enum('?')\n) START TRANSACTION ENGINE=InnoDB DEFAULT CHARSET=utf8mb4", "unknown"},
    {"CREATE TABLE `t` (\n  `e` enum('?') CHARACTER SET utf8mb4\n) START TRANSACTION", "unknown"},

    // Types.
    {"CREATE TABLE t (a INT1, b INT2, c MIDDLEINT, d INTEGER(5) ZEROFILL, e INT8 SIGNED, f BOOL)", "a tinyint, b smallint, c mediumint, d int(5) unsigned zerofill, e bigint, f tinyint(1) boolean"},
    {"CREATE TABLE t (a DEC, b FIXED(6,3), c NUMERIC(4), d FLOAT(24), e FLOAT(25), f REAL, g DOUBLE PRECISION(5,2))", "a decimal(10,0), b decimal(6,3), c decimal(4,0), d float, e double, f double, g double(5,2)"},
    {"CREATE TABLE t (a REAL)", "a float", kMysql84, sql_mode::kRealAsFloat},
    {"CREATE TABLE t (a SERIAL); ALTER TABLE t ADD b INT SERIAL DEFAULT VALUE", "a bigint unsigned required auto, b int required auto; unique a: a; unique b: b"},
    {"CREATE TABLE t (a CHAR, b NCHAR VARYING(9), c NATIONAL CHAR(2), d CHAR(2) BYTE, e CHARACTER VARYING(3) UNICODE BINARY)", "a char(1), b varchar(9) utf8, c char(2) utf8, d binary(2) binary, e varchar(3) ucs2"},
    {"CREATE TABLE t (a LONG, b LONG VARBINARY, c LONG CHAR VARYING CHAR SET binary, d TEXT COLLATE gbk_bin)", "a mediumtext, b mediumblob binary, c mediumblob binary, d text gbk"},
    {"CREATE TABLE t (a TEXT(255), b TEXT(64) CHARSET utf8mb4, c BLOB(65536), d TEXT(0))", "a tinytext, b text utf8mb4, c mediumblob binary, d tinytext"},
    {"CREATE TABLE t (a TEXT(0), b VARCHAR(65533), c VARCHAR(16384) CHARSET utf8mb4)", "a text, b text, c mediumtext utf8mb4", kMariadb},
    {"CREATE TABLE t (a TIME(3), b YEAR(4), c GEOMCOLLECTION SRID 4326, d VECTOR, e JSON)", "a time(,3), b year, c geometrycollection, d vector(2048), e json"},
    {"CREATE TABLE t (a NUMBER, b NUMBER(5), c VARCHAR2(9), d RAW(4), e CLOB, f BLOB, g DATE, h mariadb_schema.date)", "a double, b decimal(5,0), c varchar(9), d varbinary(4) binary, e longtext, f longblob binary, g datetime, h date", kMariadb, sql_mode::kOracle},
    {"CREATE TABLE t (a TIMESTAMP)", "a datetime", kMysql57, sql_mode::kMaxdb},
    {"CREATE TABLE t (a JSON, b LONGTEXT CHECK (json_valid(`B`)), c JSON CHECK (c > 1), d UUID, e TEXT /*M!100301 COMPRESSED*/ COLLATE uca1400_ai_ci)", "a json utf8mb4, b json, c longtext utf8mb4, d uuid, e text compressed", kMariadb},
    {"CREATE TABLE t (a LONGTEXT CHECK (json_valid(a))) CHARSET gbk", "a json gbk", kMariadb},
    {"CREATE TABLE t (a ENUM(x'e9', 0x796F, b'1000001', '雪'), b SET(0x41, '😀') CHARSET ucs2, c ENUM('a ') CHARSET binary, d ENUM('雪한') CHARSET sjis)", "a enum[é][yo][A][?], b set[A][?] ucs2, c enum[a ] binary, d enum[雪?] sjis"},

    // Defaults and attributes.
    {"CREATE TABLE t (a DOUBLE DEFAULT -1.5e-3, b INT DEFAULT TRUE, c BIT(9) DEFAULT b'100000001', d INT DEFAULT 0x10)", "a double ='-1.5e-3', b int ='1', c bit(9) ='257', d int ='16'"},
    {"CREATE TABLE t (a CHAR(3) DEFAULT _utf8 x'c3a9', b CHAR(3) DEFAULT N'a' 'b', c DATE DEFAULT DATE '2020-01-02', d BINARY DEFAULT x'ff')", "a char(3) ='é', b char(3) ='ab', c date ='2020-01-02', d binary(1) binary ='\xff'"},
    {"CREATE TABLE t (a DATETIME DEFAULT LOCALTIME ON UPDATE NOW(), b INT DEFAULT (1) NOT NULL, c INT AS (b + ')') STORED INVISIBLE)", "a datetime =now, b int required =(1), c int generated invisible"},
    {"CREATE TABLE t (a INT DEFAULT (1), b INT DEFAULT t.a, c INT DEFAULT NEXT VALUE FOR d.s, d INT DEFAULT CASE a WHEN 1 THEN 2 END NOT NULL, e TEXT DEFAULT uuid() x=1)", "a int ='1', b int =t.a, c int =NEXT VALUE FOR d.s, d int required =CASE a WHEN 1 THEN 2 END, e text =uuid()", kMariadb},
    {"CREATE TABLE t (a INT CONSTRAINT c CHECK (a > 0) NOT ENFORCED NOT NULL COMMENT 'KEY' COLUMN_FORMAT FIXED NOT SECONDARY REFERENCES o (a) ON DELETE SET NULL)", "a int required"},
    {"CREATE TABLE t (a CHAR) ENGINE MyISAM, CHECKSUM 1 AUTOEXTEND_SIZE=4M COMMENT 'CHARSET big5' UNION=(a,b) DEFAULT COLLATE = 'gbk_bin' PARTITION BY LIST (a) (PARTITION p VALUES IN (1))", "a char(1) gbk"},
    {"CREATE TABLE t (a INT AUTO_INCREMENT, b INT AS (1)); ALTER TABLE t ALTER a SET DEFAULT 1, ALTER b SET DEFAULT 1", "a int required auto, b int generated"},
    {"CREATE TABLE t (a SET('x','y','1') DEFAULT 3, b ENUM('x','1') DEFAULT 1, c ENUM('x','1') DEFAULT '1', d ENUM('x') DEFAULT '1')", "a set[x][y][1] ='x,y', b enum[x][1] ='x', c enum[x][1] ='1', d enum[x] ='x'"},
    {"CREATE TABLE t (a DATETIME ON UPDATE NOW(), b DATETIME NOT NULL ON UPDATE NOW(), PRIMARY KEY (a))", "a datetime required ='0000-00-00 00:00:00', b datetime required ='0000-00-00 00:00:00'; PRIMARY: a", kMariadb},

    // Keys.
    {"CREATE TABLE t (c INT, FOREIGN KEY (c) REFERENCES o (a)); ALTER TABLE t MODIFY c SERIAL", "c bigint unsigned required auto; unique c: c"},
    {"CREATE TABLE t (a INT, b INT, `primary` INT UNIQUE, KEY (A), UNIQUE (a, b), CONSTRAINT c UNIQUE (b), CONSTRAINT x PRIMARY KEY y (B DESC))", "a int, b int required, primary int; PRIMARY: b; unique c: b; unique primary_2: primary; unique a_2: a b; a: a"},
    {"CREATE TABLE t (a INT KEY, b INT, FOREIGN KEY (a) REFERENCES o (a), FOREIGN KEY (b) REFERENCES o (a)); ALTER TABLE t ADD UNIQUE (b, a)", "a int required, b int; PRIMARY: a; unique b: b a"},
    {"CREATE TABLE t (a INT, UNIQUE (a, (a + 1)))", "a int; unique functional_index: a"},
    {"CREATE TABLE t (a INT, KEY k ((a + 1), (a + 2)))", "a int; k:; hidden 2", {false, 80017}},
    {"CREATE TABLE t (a INT, b INT); CREATE UNIQUE INDEX u USING BTREE ON t (a) LOCK=NONE; CREATE INDEX v ON t (b); DROP INDEX V ON t", "a int, b int; unique u: a"},
    {"CREATE TABLE t (a INT, b INT, UNIQUE u (a)); CREATE OR REPLACE UNIQUE INDEX U ON t (b)", "a int, b int; unique U: b", kMariadb},
    {"CREATE TABLE t (a INT KEY, b INT UNIQUE); ALTER TABLE t DROP PRIMARY KEY, RENAME KEY b TO c; ALTER TABLE t DROP CONSTRAINT c", "a int required, b int"},
    {"CREATE TABLE t (a TEXT UNIQUE, b VARCHAR(3072) UNIQUE, c VARCHAR(3073) UNIQUE, UNIQUE p (a(9)))", "a text, b varchar(3072), c varchar(3073); unique b: b; unique p: a; unique a: a; unique c: c; hidden 2", kMariadb},
    {"CREATE TABLE t (a INT, b INT); ALTER TABLE t ADD KEY (a), ADD UNIQUE IF NOT EXISTS (a, b), ADD UNIQUE IF NOT EXISTS (a)", "a int, b int; unique a_2: a b; a: a", kMariadb},
    {"CREATE TABLE t (a TEXT); ALTER TABLE t ADD FULLTEXT (a), ADD KEY IF NOT EXISTS (a(3)), ADD fulltext IF NOT EXISTS (a)", "a text; a: a; a_2: a", kMariadb},
    {"CREATE TABLE t (a INT, `primary` INT); ALTER TABLE t ADD PRIMARY KEY (a), ADD UNIQUE IF NOT EXISTS (`primary`)", "a int required, primary int; PRIMARY: a; unique primary_2: primary", kMariadb},
    {"CREATE TABLE t (a INT, UNIQUE (a) USING HASH); ALTER TABLE t DISABLE KEYS", "a int; unique a: a; hidden 1", kMariadb},
    {"CREATE TABLE t (a INT, UNIQUE (a) USING HASH); ALTER TABLE t COMMENT ''", "a int; unique a: a", kMariadb},
    {"CREATE TABLE t (a INT, UNIQUE (a) USING HASH); ALTER TABLE t ADD UNIQUE KEY IF NOT EXISTS (a), DROP IF EXISTS b; DROP INDEX IF EXISTS k ON t", "a int; unique a: a; hidden 1", kMariadb},
    {"CREATE TABLE t (a INT, UNIQUE (a) USING HASH) ENGINE=HEAP", "a int; unique a: a", kMariadb},
    {"CREATE TABLE t (a INT, UNIQUE (a) USING HASH) ENGINE=MEMORY; ALTER TABLE t ENGINE=InnoDB", "a int; unique a: a; hidden 1", kMariadb},
    {"CREATE TABLE t (a INT, s DATE, e DATE, PERIOD FOR p (s, e), UNIQUE (a, p WITHOUT OVERLAPS))", "a int, s date required, e date required; unique a: a e s", kMariadb},

    // System versioning.
    {"CREATE TABLE t (a INT WITH SYSTEM VERSIONING)", "a int; implicit period", kMariadb},
    {"CREATE TABLE t (a INT) WITH SYSTEM VERSIONING; ALTER TABLE t DROP SYSTEM VERSIONING", "a int", kMariadb},
    {"CREATE TABLE t (a INT KEY); ALTER TABLE t ADD s TIMESTAMP(6) AS ROW START, ADD e TIMESTAMP(6) AS ROW END, ADD PERIOD FOR SYSTEM_TIME (s, e), ADD SYSTEM VERSIONING", "a int required, s timestamp(,6) required generated, e timestamp(,6) required generated; PRIMARY: a e", kMariadb},
    {"CREATE TABLE t (a INT KEY, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END) WITH SYSTEM VERSIONING; ALTER TABLE t DROP s, DROP e", "a int required; PRIMARY: a; implicit period", kMariadb},

    // ALTER is not sequential.
    {"CREATE TABLE t (a INT KEY, b BIT); ALTER TABLE t RENAME COLUMN a TO b, CHANGE b a DATE", "b int required, a date; PRIMARY: b"},
    {"CREATE TABLE t (a INT, b INT, c INT); ALTER TABLE t ADD d INT AFTER z, CHANGE c z INT FIRST", "z int, a int, b int, d int"},
    {"CREATE TABLE t (a INT KEY, b INT, c INT, UNIQUE (b, c)); ALTER TABLE t ADD a BIT, DROP a, DROP b RESTRICT, CHANGE c b INT", "b int, a bit(1) required; PRIMARY: a; unique b: b"},
    {"CREATE TABLE t (É INT, e INT); ALTER TABLE t DROP é, ALTER E SET DEFAULT 4, ALTER e SET INVISIBLE", "e int invisible ='4'"},
    {"CREATE TABLE t (a CHAR, b CHAR); ALTER TABLE t ADD (c CHAR, KEY (c)), MODIFY b CHAR, ENGINE=InnoDB CHARSET gbk", "a char(1), b char(1) gbk, c char(1) gbk; c: c"},
    {"CREATE TABLE t (a TINYTEXT, b VARCHAR(20000), c BLOB, z TEXT); ALTER TABLE t CONVERT TO CHARSET utf8mb4, ADD d CHAR CHARSET gbk, MODIFY z TEXT", "a text utf8mb4, b mediumtext utf8mb4, c blob binary, z text utf8mb4, d char(1) utf8mb4", kMysql57},
    {"CREATE TABLE t (z TEXT); ALTER TABLE t CONVERT TO CHARSET utf8mb4, MODIFY z TEXT", "z mediumtext utf8mb4"},
    {"CREATE TABLE t (a INT, b TEXT, c DECIMAL(62,2)); ALTER TABLE t CONVERT TO CHARSET utf8mb4, MODIFY a LONGTEXT, MODIFY b TEXT(9), MODIFY c MEDIUMTEXT", "a longtext utf8mb4, b tinytext utf8mb4, c text utf8mb4"},
    {"CREATE TABLE t (my_row_id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE KEY, a INT); ALTER TABLE t ADD b INT FIRST, MODIFY a INT FIRST", "my_row_id bigint unsigned required auto invisible, a int, b int; PRIMARY: my_row_id"},
    {"CREATE TABLE t (my_row_id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE KEY, a INT); ALTER TABLE t ADD b INT FIRST, ENGINE=MyISAM", "b int, my_row_id bigint unsigned required auto invisible, a int; PRIMARY: my_row_id"},
    {"CREATE TABLE t (my_row_id BIGINT UNSIGNED AUTO_INCREMENT KEY); ALTER TABLE t ADD b INT FIRST", "b int, my_row_id bigint unsigned required auto; PRIMARY: my_row_id"},
    {"CREATE TABLE t (a CHAR(2), b TEXT) CHARSET utf8; ALTER TABLE t CONVERT TO CHARACTER SET binary", "a binary(2) binary, b blob binary"},
    {R"(CREATE TABLE t (e ENUM('a\\')) CHARSET sjis; ALTER TABLE t CONVERT TO CHARSET latin1)", "e enum[a\xc2\x81_]"},
    {"CREATE TABLE t (a VARCHAR(2) DEFAULT 'é'); ALTER TABLE t CONVERT TO CHARSET binary", "a varbinary(2) binary ='\xe9'"},
    {"CREATE TABLE t (a VARCHAR(2)) CHARSET ucs2; ALTER TABLE t CONVERT TO CHARSET binary, ALTER a SET DEFAULT '1'", "a varbinary(2) binary ='1'", kMariadb},
    {"CREATE TABLE t (a CHAR); ALTER TABLE t CONVERT TO CHARSET utf8mb4, ALTER a SET DEFAULT '雪'", "a char(1) utf8mb4 ='雪'"},
    {"CREATE TABLE t (e ENUM('é')) CHARSET utf8; ALTER TABLE t CONVERT TO CHARSET DEFAULT", "e enum[Ã©]"},
    {"CREATE TABLE t (a INT, b INT); ALTER TABLE t DROP b, ADD IF NOT EXISTS b BIT, ADD IF NOT EXISTS (c INT, c BIT), CHANGE IF EXISTS x y INT, DROP IF EXISTS x", "a int, c int", kMariadb},
    {"CREATE TABLE t (a INT); SET STATEMENT x=(1), y='FOR' FOR ALTER ONLINE TABLE t WAIT 1 ADD b INT, MODIFY b BIT FIRST, ADD c INT, ALTER c SET DEFAULT 1", "b bit(1), a int, c int ='1'", kMariadb},
    {"CREATE TABLE t (a INT); ALTER TABLE t ALGORITHM=COPY, ALTER CHECK c NOT ENFORCED, ADD b INT PARTITION BY HASH (a); ALTER TABLE t DROP PARTITION p, b; ALTER TABLE t ORDER BY a, b", "a int, b int"},

    // Whole tables.
    {"CREATE TABLE o.s (a INT KEY); CREATE TABLE t (LIKE o.s)", "a int required; PRIMARY: a"},
    {"CREATE TABLE t (a INT); CREATE TABLE IF NOT EXISTS t (b INT)", "a int"},
    {"CREATE TABLE t (a INT); CREATE OR REPLACE TABLE t (b INT)", "b int", kMariadb},
    {"CREATE TABLE t (a INT); CREATE TEMPORARY TABLE t (b INT); DROP /*!40005 TEMPORARY */ TABLE t", "a int"},
    {"CREATE TABLE t (a INT); CREATE TABLE u (b INT); RENAME TABLE t TO x, u TO t, x TO u", "b int"},
    {"CREATE TABLE u (a INT); ALTER TABLE u ADD b INT, RENAME AS t", "a int, b int"},
    {"CREATE TABLE u (a INT); ALTER TABLE u CONVERT PARTITION p TO TABLE t", "a int", kMariadb},
    {"CREATE TABLE t (a INT); CREATE TABLE u (a INT); ALTER TABLE u CONVERT TABLE t TO PARTITION p VALUES IN (1)", "unknown", kMariadb},
    {"CREATE TABLE t (a INT); RENAME TABLE IF EXISTS absent TO t", "a int", kMariadb},
    {"ALTER DATABASE DEFAULT CHARSET gbk READ ONLY = 0; CREATE TABLE t (a CHAR)", "a char(1) gbk"},
    {"CREATE TABLE t (a INT); CREATE OR REPLACE DATABASE d", "unknown", kMariadb},

    // Never a guess.
    {"CREATE TABLE t (a INT); RENAME TABLE a_view TO t", "unknown"},
    {"CREATE TABLE t (a INT); CREATE TABLE t LIKE absent", "unknown"},
    {"CREATE TABLE t (a INT) SELECT 1 b", "unknown"},
    {"CREATE TABLE t (a INT) PARTITION BY HASH (a) AS (VALUES ROW(1))", "unknown"},
    {"CREATE TABLE t (a INT); ALTER TABLE t SHUFFLE COLUMNS", "unknown"},
    {"CREATE TABLE t (a INT); ALTER TABLE t ADD b NEWTYPE", "unknown"},
    {"CREATE TABLE t (a INT, b INT); ALTER TABLE t DROP c", "unknown"},
    {"CREATE TABLE t (a INT); ALTER TABLE t ADD A INT", "unknown"},
    {"CREATE TABLE t (a INT); ALTER TABLE t ADD b INT AFTER c", "unknown"},
    {"CREATE TABLE t (a INT); DROP TABLE u v", "unknown"},
    {"DROP DATABASE d; CREATE TABLE t (a TEXT(100))", "unknown"},
};
// clang-format on

Session session_for(const Case& c) { return Session(context_for(c.server, c.mode, c.client)); }

TEST(Definition, FollowsTheServer) {
  for (const Case& c : kCases) {
    Session session = session_for(c);
    session.run(c.sql);
    EXPECT_EQ(session.table(), c.want) << c.sql;
  }
}

TEST(Definition, GivesTimestampsTheirImplicitRules) {
  Session session(context_for(kMysql57));
  session.context.explicit_defaults_for_timestamp.reset();
  session.run("CREATE TABLE t (a TIMESTAMP, b TIMESTAMP, c TIMESTAMP NULL)");
  EXPECT_EQ(session.table(),
            "a timestamp required =now, b timestamp required ='0000-00-00 00:00:00', c timestamp");
  session.run("ALTER TABLE t MODIFY b TIMESTAMP PRIMARY KEY");
  EXPECT_EQ(session.table(), "a timestamp required =now, b timestamp required, c timestamp; PRIMARY: b");
}

TEST(Definition, KeepsAnOldTimestampWithoutADefault) {
  Session session(context_for(kMysql57));
  session.run("CREATE TABLE t (a TIMESTAMP NOT NULL)");
  session.context.explicit_defaults_for_timestamp.reset();
  session.run("ALTER TABLE t ADD b INT");
  EXPECT_EQ(session.table(), "a timestamp required, b int");
}

TEST(Definition, ThatTheServerWroteHasNoImplicitDefaults) {
  Session session;
  session.context.explicit_defaults_for_timestamp = false;
  session.run("CREATE TABLE `t` (\n  `a` timestamp NOT NULL\n)");
  EXPECT_EQ(session.table(), "a timestamp required");
}

TEST(Definition, GivesMariadbTimestampsADefaultWhereNullIsImpossible) {
  Session session(context_for(kMariadb));
  session.context.explicit_defaults_for_timestamp = false;
  session.run("CREATE TABLE t (a TIMESTAMP DEFAULT NULL, b TIMESTAMP PRIMARY KEY NULL)");
  EXPECT_EQ(session.table(),
            "a timestamp required =now, b timestamp required ='0000-00-00 00:00:00'; PRIMARY: b");
}

TEST(Definition, IsDroppedByAFailedReplacement) {
  Session session(context_for(kMariadb));
  session.run("CREATE TABLE t (a INT)");
  session.context.error_code = 1072;
  const DdlOutcome outcome = session.run("CREATE OR REPLACE TABLE t (x INT, KEY (z))");
  EXPECT_EQ(session.table(), "unknown");
  EXPECT_TRUE(outcome.forgotten.empty());
  ASSERT_EQ(outcome.changes.size(), 1U);
  EXPECT_EQ(outcome.changes[0].kind, DdlChange::Kind::kTableDrop);
}

TEST(Definition, IsForgottenAfterAnyOtherFailure) {
  for (const char* sql : {"ALTER TABLE t ADD b INT", "CREATE INDEX k ON t (a)", "RENAME TABLE t TO u"}) {
    Session session;
    session.run("CREATE TABLE t (a INT)");
    session.context.error_code = 1072;
    EXPECT_EQ(session.run(sql).forgotten.size(), 1U) << sql;
    EXPECT_EQ(session.schema.table_count(), 0U) << sql;
  }
}

TEST(Definition, OfASequenceIsItsFixedColumns) {
  Session session(context_for(kMariadb));
  session.run("CREATE SEQUENCE t START WITH 100 INCREMENT BY -1 ENGINE=Aria; ALTER SEQUENCE t RESTART 5");
  const auto table = session.schema.find({"d", "t"});
  ASSERT_TRUE(table);
  EXPECT_TRUE(table->sequence);
  EXPECT_EQ(table->engine, "aria");
  EXPECT_EQ(table->columns.size(), 8U);
}

TEST(Definition, RefusesMoreKeysThanAnyServerAllows) {
  std::string sql = "CREATE TABLE t (a INT";
  for (int i = 0; i < 257; ++i) sql += ", KEY (a)";
  EXPECT_EQ(Session().run(sql + ")").forgotten.at(0).reason, "it has more than 256 keys");
}

TEST(Definition, TakesAnyDepthOfParentheses) {
  Session session;
  session.run("CREATE TABLE t (a INT CHECK " + std::string(50'000, '(') + std::string(50'000, ')') + ")");
  EXPECT_EQ(session.table(), "a int");
}

// Whatever the text made of the schema can be stored, and can be undone.
void expect_sound(const Case& c, std::string_view sql) {
  Session session = session_for(c);
  session.run("CREATE TABLE u (z INT)");
  session.schema.commit();
  const auto before = session.schema.tables_in("d");
  session.run(sql);
  for (const auto& table : session.schema.tables_in("d")) {
    EXPECT_TRUE(deserialize_table(serialize(*table)) == *table) << sql;
  }
  session.schema.rollback();
  EXPECT_EQ(session.schema.tables_in("d"), before) << sql;
}

TEST(Definition, EveryPrefixIsSafe) {
  for (const Case& c : kCases) {
    for (std::size_t size = 0; size <= c.sql.size(); ++size)
      expect_sound(c, std::string(c.sql.substr(0, size)));
  }
}

TEST(Definition, SplicedStatementsAreSafe) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const Case& head = kCases[random() % std::size(kCases)];
    const std::string_view tail = kCases[random() % std::size(kCases)].sql;
    const std::string start(head.sql.substr(0, random() % head.sql.size()));
    expect_sound(head, start + std::string(tail.substr(random() % tail.size())));
  }
}

TEST(StoredTable, KeepsItsFormat) {
  constexpr std::string_view kStored =
      R"({"charset":"latin1","columns":[{"name":"a","nullable":false,"type":"int","unsigned":true},)"
      R"({"charset":"binary","default":[255],"default_kind":"literal","length":1,"name":"b","type":"binary"}],)"
      R"("database":"d","keys":[{"columns":["a"],"kind":"primary","name":"PRIMARY"}],"table":"t"})";
  Session session;
  session.run("CREATE TABLE t (a INT UNSIGNED KEY, b BINARY DEFAULT x'ff')");
  const Table table = without_details(*session.schema.find({"d", "t"}));
  EXPECT_EQ(serialize(table), kStored);
  EXPECT_TRUE(deserialize_table(R"({"added_later":[1],)" + std::string(kStored.substr(1))) == table);
  for (std::size_t size = 0; size < kStored.size(); ++size) {
    EXPECT_THROW(deserialize_table(kStored.substr(0, size)), Error);
  }
  EXPECT_THROW(deserialize_table(R"({"database":"d","table":"t","columns":[{"type":"new"}]})"), Error);
}

}  // namespace
}  // namespace rowcast::test
