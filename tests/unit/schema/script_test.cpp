#include <gtest/gtest.h>

#include "rowcast/base/error.h"
#include "rowcast/schema/schema_file.h"
#include "session.h"

namespace rowcast::test {
namespace {

struct Case {
  std::string_view script;
  std::string_view want;  // The table shop.t, or the message.
};

std::string outcome_of(std::string_view script) {
  Schema schema;
  try {
    apply_script(script, {}, schema);
  } catch (const Error& error) {
    return error.what();
  }
  return sketch(schema.find({"shop", "t"}));
}

// clang-format off
constexpr Case kCases[] = {
    {"USE shop;\n--\n-- Stand-in structure for view `v`\n-- (See below for the actual view)\n--\n"
     "DROP VIEW IF EXISTS `v`;\nCREATE TABLE `v` (\n`n` null\n);\nCREATE TABLE t (a INT);\n"
     "--\n-- Stand-in structure for view `w`\n--\nCREATE TABLE `w` (\n);\nDROP TABLE IF EXISTS `v`;",
     "a int"},
    {"/*M!999999\\- enable the sandbox mode */ \n-- MariaDB dump 10.19\n--\n-- Host: localhost    Database: shop\n"
     "-- Server version\t10.11.6-MariaDB\n\n/*!40101 SET NAMES utf8mb4 */;\nDROP TABLE IF EXISTS `t`;\n"
     "CREATE TABLE `t` (\n  `a` blob /*M!100301 COMPRESSED*/ COMMENT ';'\n);\nDO SETVAL(`s`, 1, 0);\n",
     "a blob binary compressed"},
    {"\xEF\xBB\xBF" "CREATE DATABASE /*!32312 IF NOT EXISTS*/ shop /*!40100 DEFAULT CHARACTER SET gbk */;\n\n"
     "USE `shop`;\nCREATE TABLE t (a CHAR /*!80023 INVISIBLE */)",
     "a char(1) gbk invisible"},
    {"USE shop;\nCREATE TABLE t (a INT);\nDELIMITER $$\nCREATE PROCEDURE p() BEGIN DO 1; DROP TABLE t; END$$\n"
     "delimiter ;;\n/*!50003 CREATE*/ /*!50003 EVENT e DO BEGIN DO 1; DROP TABLE t; END */ ;;\nDELIMITER ;\n"
     "ALTER TABLE t ADD b INT;",
     "a int, b int"},
    {"USE shop; SET @old = @@character_set_client, NAMES latin1; CREATE TABLE t (\xe9 INT);\n"
     "SET character_set_client = @old; ALTER TABLE t ADD ü INT;",
     "é int, ü int"},
    {"USE shop; /*!40101 SET @OLD=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO,ANSI' */; CREATE TABLE \"t\" (a REAL);\n"
     "SET @@session.sql_mode = @OLD; SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ ''; ALTER TABLE t ADD b REAL;",
     "a float, b double"},
    {"USE shop\nDELIMITER //\nSET sql_mode = 'ANSI'; CREATE TABLE \"t\" (a INT); ALTER TABLE t ADD b INT//\n"
     "ALTER TABLE t ADD c INT;\nDELIMITER ;\nALTER TABLE t ADD d INT;",
     "a int, b int, c int, d int"},
    {"USE shop; CREATE TABLE t (a INT);\nDELIMITER ;;\n"
     "/*!50003 CREATE*/ /*!50003 TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1; */;;\n",
     "a int"},
    {"mysqldump: [Warning] Using a password on the command line interface can be insecure.\n"
     "-- Host: db    Database: shop\n/*!50112 PREPARE s FROM @x */;\n/*!50112 EXECUTE s */;\nCREATE TABLE t (a INT);",
     "a int"},
    {"/*\n Source Server : db\n Source Schema         : shop\n*/\nSET NAMES utf8;\nCREATE TABLE t (a ENUM('😀') CHARSET utf8mb4);",
     "a enum[😀] utf8mb4"},
    {"-- shop.t definition\n\nCREATE TABLE t (a INT);\n\xEF\xBB\xBF-- other.t definition\n\nCREATE TABLE t (b INT);", "a int"},
    {"USE shop;\n-- Database: other\nCREATE TABLE t (a INT COMMENT 'caf\xe9');", "a int"},
    {"USE shop;\nCREATE TABLE t (a ENUM('caf\xe9'));",
     "line 2: a name or a label is not UTF-8. Save the file as UTF-8, or name its character set before this line, such as by SET NAMES latin1;"},
    {"USE shop;\nsource tables.sql\n", "line 2: the script reads another file. Put that file's text in its place"},
    {"CREATE PROCEDURE p() BEGIN DO 1;\nCREATE TABLE shop.t (a INT);",
     "line 1: the body of a stored program never ends. Put it between DELIMITER lines, or leave it out"},
    {"\nCREATE TABLE t (a INT);", "line 2: no database is named for the table `t`"},
    {"USE shop;\n-- x\nCREATE TABLE t (a INT,\n b NEWTYPE);", "line 3: cannot read the definition of `shop`.`t`: unknown type `newtype`"},
    {"USE shop;\nALTER TABLE t ADD a INT;", "line 2: `shop`.`t` depends on a table that is not defined before it"},
    {"USE shop;\nCREATE TABLE t (a INT COMMENT 'cut", "line 2: a quote or comment is never closed"},
    {"Enter password:", "line 1: unexpected 'Enter'"},
    {"\xFF\xFE-", "line 1: the text is UTF-16. Save it as UTF-8, or write it with mysqldump's --result-file."},
};
// clang-format on

TEST(Script, ReadsDumpsWithEitherLineEnding) {
  for (const Case& c : kCases) {
    std::string with_returns;
    for (const char byte : c.script) with_returns += byte == '\n' ? "\r\n" : std::string(1, byte);
    EXPECT_EQ(outcome_of(c.script), c.want) << c.script;
    EXPECT_EQ(outcome_of(with_returns), c.want) << c.script;
  }
}

TEST(Script, RunsWhatFollowsAStoredProgramAndNothingInIt) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): The long programs are split to fit the line.
  constexpr std::string_view kPrograms[] = {
      "CREATE PROCEDURE p() DROP TABLE t",
      "CREATE DEFINER = CURRENT_USER() PROCEDURE p(IN begin INT) BEGIN END",
      "CREATE PROCEDURE p() x: BEGIN DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END; DROP TABLE IF EXISTS t; "
      "END x",
      "CREATE PROCEDURE p() BEGIN SELECT begin, end FROM s; SET @end = CASE 1 WHEN 1 THEN 2 END; DROP TABLE "
      "t; END",
      "CREATE PROCEDURE p() IF (SELECT 1) THEN DO IF(1, 2, 3); DROP TABLE t; ELSEIF 2 THEN DROP TABLE t; END "
      "IF",
      "CREATE PROCEDURE p() IF NOT EXISTS (SELECT 1) THEN DO 1; CREATE TABLE IF NOT EXISTS t (z INT); END IF",
      "CREATE PROCEDURE p() REPEAT DO REPEAT('x', 2); DROP TABLE t; UNTIL 1 END REPEAT",
      "CREATE PROCEDURE p() CASE 1 WHEN 1 THEN BEGIN DO 1; END; ELSE DROP TABLE t; END CASE",
      "CREATE PROCEDURE p() FOR i IN 1..3 DO DO 1; WHILE 1 DO LOOP DROP TABLE t; END LOOP; END WHILE; END "
      "FOR",
      "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.end = IF(NEW.begin, 1, 2)",
      "CREATE EVENT IF NOT EXISTS e ON SCHEDULE EVERY 1 DAY DO BEGIN DO 1; RENAME TABLE t TO u; END",
      "CREATE FUNCTION f() RETURNS INT RETURN CASE WHEN 1 THEN CASE WHEN 2 THEN 3 END END"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  for (const std::string_view program : kPrograms) {
    for (const std::string_view delimiter : {"", "DELIMITER $$\n"}) {
      EXPECT_EQ(outcome_of(fmt::format("USE shop; CREATE TABLE t (a INT);\n{}{}; ALTER TABLE t ADD b INT;",
                                       delimiter, program)),
                "a int, b int")
          << delimiter << program;
    }
  }
}

TEST(SchemaFile, IsReadAsEachServerWould) {
  const SchemaFile file("s.sql", "CREATE TABLE T (a INT /*!50708 , b INT */ /*M!100100 , c INT */);", "");
  EXPECT_EQ(sketch(file.find({"any", "T"}, kMysql84)), "a int, b int");
  EXPECT_EQ(sketch(file.find({"other", "t"}, kMariadb)), "a int, c int");
  EXPECT_EQ(sketch(file.find({"any", "T"}, {false, 50650})), "a int");
}

TEST(SchemaFile, TakesTheDatabaseFromUseThenTheOptionThenAComment) {
  const std::string script =
      "-- Database: `named`\nCREATE TABLE t (a INT); USE used; CREATE TABLE t (b INT);";
  const auto column_in = [&](const std::string& option, const std::string& database) {
    return sketch(SchemaFile("s.sql", script, option).find({database, "t"}, kMysql84));
  };
  EXPECT_EQ(column_in("", "named"), "a int");
  EXPECT_EQ(column_in("", "other"), "unknown");
  EXPECT_EQ(column_in("other", "other"), "a int");
  EXPECT_EQ(column_in("other", "named"), "unknown");
  EXPECT_EQ(column_in("other", "used"), "b int");
}

TEST(Script, ReadsWhatLaterMariadbAdds) {
  const SchemaFile file("s.sql", "CREATE TABLE t (x XMLTYPE, d DATETIME DEFAULT LOCALTIME) CHARSET utf8mb4",
                        "d");
  EXPECT_EQ(sketch(file.find({"d", "t"}, {true, 120301})), "x longtext utf8mb4, d datetime =LOCALTIME");
  EXPECT_EQ(sketch(file.find({"d", "t"}, kMariadb)), "x longtext utf8mb4, d datetime =now");
}

TEST(Script, EveryPrefixIsReadOrRefused) {
  for (const Case& c : kCases) {
    for (std::size_t size = 0; size < c.script.size(); ++size) {
      EXPECT_NO_THROW(outcome_of(std::string(c.script.substr(0, size))));
    }
  }
}

}  // namespace
}  // namespace rowcast::test
