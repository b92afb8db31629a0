#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "row/row_samples.h"
#include "rowcast/base/error.h"
#include "rowcast/row/hash_columns.h"
#include "rowcast/row/value_text.h"

// The events here were written by MySQL 9.6 and MariaDB 10.11 with binlog_row_metadata=FULL.
namespace rowcast {
namespace {

using namespace samples;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

// y YEAR, b BIT(3), i INT UNSIGNED, g POINT, v VECTOR(3), j JSON, e ENUM('a'), c CHAR(3) CHARSET ucs2, bl
// BLOB, t TEXT CHARSET latin1, d DECIMAL(3,1)
constexpr std::string_view kMysqlTypes =
    "6d000000000001000174000161000b0d1003fff2f5fefefcfcf60d0300040404f701fe0602020301ff070101c003043f233f0807"
    "01010d0103041701790162016901670176016a0165016302626c017401640a010806030101610c02ffe0";

// y YEAR, b BIT(3), i INT UNSIGNED, g POINT, j JSON UNIQUE, e ENUM('a'), c CHAR(3) CHARSET ucs2,
// bl BLOB COMPRESSED, t VARCHAR(255) CHARSET latin1 COMPRESSED, d DECIMAL(3,1), u UUID, i4 INET4, i6 INET6
constexpr std::string_view kMariadbTypes =
    "12000000000001000174000161000e0d1003fffcfefe8c8df6fefefe081303000404f701fe060200010301fe10fe04fe10ff3f01"
    "01d002073f012e02230408070101042b0179016201690167016a0165016302626c0174016401750269340269360d44425f524f57"
    "5f484153485f310a01080603010161";

// id INT PRIMARY KEY, a INT, WITH SYSTEM VERSIONING
constexpr std::string_view kVersioned =
    "1800000000000100017400027632000403031111020606020101000417026964016109726f775f737461727407726f775f656e64"
    "08020003";

// id INT PRIMARY KEY, a JSON, b JSON, c JSON
constexpr std::string_view kDocuments =
    "7100000000000100017400016d000403f5f5f5030404040e01010004090269640161016201630801000c01f0";

std::string describe(const RowMap& row, std::span<const Cell> image) {
  Buffer text;
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].state != Cell::State::kValue) continue;
    text.append(' ' + row.plan->table->columns[i].name + '=');
    append_value_text(row.plan->columns[i], image[i], text);
  }
  return std::string(text.text());
}

// Each row as its kind and the values of its images, without those that are NULL or absent.
std::vector<std::string> rows_of(const TableMap& map, const Table& table, EventType type,
                                 const std::string& hex) {
  std::vector<std::string> rows;
  for_each_row(*plan_of(map, table), type, from_hex(hex).bytes(), [&](const RowMap& row) {
    rows.push_back("IUD"[static_cast<int>(row.kind)] + describe(row, row.before) + " >" +
                   describe(row, row.after));
  });
  return rows;
}

std::vector<std::string> rows_of(const TableMap& map, EventType type, const std::string& hex) {
  return rows_of(map, table_from_map(map, nullptr), type, hex);
}

TableMap without_metadata(TableMap map) {
  map.has_names = false;
  map.primary_key.clear();
  for (MapColumn& column : map.columns) {
    column = {column.type,         column.length,     column.scale,
              column.prefix_bytes, column.compressed, column.nullable};
  }
  return map;
}

TEST(TableMap, GivesEachListToTheColumnsThatItsServerCounts) {
  const Table mysql = table_from_map(map_of(kMysqlTypes, kMysql), nullptr);
  EXPECT_TRUE(mysql.columns[2].is_unsigned);
  EXPECT_EQ(mysql.columns[3].type, ColumnType::kPoint);
  EXPECT_EQ(mysql.columns[4].length, 3U);
  EXPECT_THAT(mysql.columns[6].labels, ElementsAre("a"));
  EXPECT_EQ(mysql.columns[7].charset->name(), "ucs2");
  EXPECT_EQ(mysql.columns[8].type, ColumnType::kBlob);
  EXPECT_EQ(mysql.columns[9].charset->name(), "latin1");

  const Table mariadb = table_from_map(map_of(kMariadbTypes, kMariadb), nullptr);
  ASSERT_EQ(mariadb.columns.size(), 13U);
  EXPECT_TRUE(mariadb.columns[2].is_unsigned);
  EXPECT_EQ(mariadb.columns[6].charset->name(), "ucs2");
  EXPECT_EQ(mariadb.columns[8].charset->name(), "latin1");
  EXPECT_EQ(mariadb.columns[8].length, 255U);
}

TEST(TableMap, RefusesDamage) {
  const std::string head = "010000000000 0100 016400 017400";
  for (const char* rest :
       {"00 00", "fe ffffffffffffff7f", "01 63 00 00", "01 f6 02 0203 00", "01 12 01 07 00", "01 fc 01 05 00",
        "01 10 02 0108 00", "01 03 01 00 00", "01 03 00 00 0801 05", "01 03 00 00 0402 0961"}) {
    EXPECT_THROW(map_of(head + rest, kMysql), DecodeError) << rest;
  }
}

TEST(Mismatch, NeverHoldsForATableFromTheMap) {
  for (const TableMap& full : {map_of(kMysqlTypes, kMysql), map_of(kMariadbTypes, kMariadb),
                               map_of(kVersioned, kMariadb), map_of(kDocuments, kMysql)}) {
    for (const TableMap& map : {full, without_metadata(full)}) {
      EXPECT_EQ(find_mismatch(map, table_from_map(map, nullptr)), std::nullopt);
    }
  }
}

TEST(Mismatch, NamesTheFirstDifference) {
  const TableMap map = map_of(kMysqlTypes, kMysql);
  const std::pair<std::function<void(Table&)>, const char*> cases[] = {
      {[](Table& t) { t.columns.pop_back(); }, "11 columns, not 10"},
      {[](Table& t) { t.columns[0].name = "x"; }, "is `y` in the binlog, not `x`"},
      {[](Table& t) { t.columns[1].length = 4; }, "3 bits"},
      {[](Table& t) { t.columns[2].type = ColumnType::kBigInt; }, "is int in the binlog, not bigint"},
      {[](Table& t) { t.columns[2].is_unsigned = false; }, "`i` is unsigned"},
      {[](Table& t) { t.columns[6].labels = {"b"}; }, "other labels"},
      {[](Table& t) { t.columns[7].length = 4; }, "6 bytes"},
      {[](Table& t) { t.columns[9].charset = &Charset::utf8mb4(); }, "is in latin1"},
      {[](Table& t) { t.columns[9].type = ColumnType::kBlob; }, "is in latin1"},
      {[](Table& t) { t.columns[10].scale = 2; }, "1 decimals"},
      {[](Table& t) {
         t.keys.push_back({"PRIMARY", KeyKind::kPrimary, {"i"}});
       },
       "primary key"},
  };
  for (const auto& [change, text] : cases) {
    Table table = table_from_map(map, nullptr);
    change(table);
    EXPECT_THAT(find_mismatch(map, table), Optional(HasSubstr(text)));
  }
}

TEST(Mismatch, NeedsACharsetFromOneSide) {
  const TableMap map = map_of(kMysqlTypes, kMysql);
  Table table = table_from_map(map, nullptr);
  table.columns[9].charset = nullptr;
  EXPECT_EQ(find_mismatch(map, table), std::nullopt);
  EXPECT_THAT(find_mismatch(without_metadata(map), table), Optional(HasSubstr("character set")));
}

TEST(Mismatch, AllowsOnlyTheHiddenColumnsThatTheServerLogs) {
  TableMap map = without_metadata(map_of(kMariadbTypes, kMariadb));
  Table table = table_from_map(map, nullptr);
  table.columns.pop_back();
  EXPECT_NE(find_mismatch(map, table), std::nullopt);
  table.keys.push_back({.kind = KeyKind::kUnique, .columns = {"@5"}, .hidden_columns = 1});
  EXPECT_EQ(find_mismatch(map, table), std::nullopt);
  map.server = {false, 80017};
  EXPECT_EQ(find_mismatch(map, table), std::nullopt);
  map.server = kMysql;
  EXPECT_NE(find_mismatch(map, table), std::nullopt);
}

TEST(Mismatch, TellsAHashThatTheKeysExplainFromAnyOtherBigint) {
  TableMap map = without_metadata(map_of(kMariadbTypes, kMariadb));
  Table table = table_from_map(map, nullptr);
  table.columns.pop_back();
  table.keys.push_back({.kind = KeyKind::kUnique, .columns = {"@3"}});
  EXPECT_TRUE(fits_but_for_hashes(map, table));
  EXPECT_FALSE(keys_explain_hashes(map, table));

  map.columns[8].length = 1004;
  table.columns[8].length = 251;
  table.keys.push_back({.kind = KeyKind::kUnique, .columns = {"@9"}});
  EXPECT_NE(find_mismatch(map, table), std::nullopt);
  EXPECT_TRUE(keys_explain_hashes(map, table));

  map.columns.back().type = FieldType::kLong;
  EXPECT_FALSE(fits_but_for_hashes(map, table));
}

TEST(TableFromMap, DoubtsWhatMayBeSystemVersioning) {
  TableMap map = map_of(kVersioned, kMariadb);
  EXPECT_TRUE(table_from_map(map, nullptr).has_implicit_period());
  map.columns[2].name = "since";
  map.columns[3].name = "until";
  EXPECT_TRUE(map_leaves_doubt(map, nullptr));
  map.primary_key.pop_back();
  EXPECT_FALSE(map_leaves_doubt(map, nullptr));
}

TEST(TableFromMap, KeepsAUniqueKeyThatStandsInForThePrimaryKey) {
  const TableMap map = map_of(kDocuments, kMysql);
  Table hint = table_from_map(map, nullptr);
  EXPECT_THAT(hint.primary_key(), ElementsAre(0));
  hint.keys[0].kind = KeyKind::kUnique;
  EXPECT_EQ(find_mismatch(map, hint), std::nullopt);
  EXPECT_THAT(table_from_map(map, &hint).primary_key(), IsEmpty());
}

TEST(TableFromMap, TakesFromTheHintWhatMariadbDoesNotLog) {
  const TableMap map = map_of(kMariadbTypes, kMariadb);
  EXPECT_FALSE(map_leaves_doubt(map_of(kMysqlTypes, kMysql), nullptr));
  EXPECT_TRUE(map_leaves_doubt(map, nullptr));
  Table hint = table_from_map(map, nullptr);
  hint.columns[10] = {.name = "u", .type = ColumnType::kUuid};
  hint.columns[12] = {.name = "i6", .type = ColumnType::kInet6};
  EXPECT_FALSE(map_leaves_doubt(map, &hint));
  EXPECT_THAT(rows_of(map, table_from_map(map, &hint), EventType::kWriteRowsV1,
                      "12000000000001000eff3fbfea020061080089c84b4c1c1e00000f123e4567e89b12d3a456426614174010"
                      "00000000000000000000000001020304"),
              ElementsAre("I > c=a t=" + std::string(200, 'a') +
                          " u=123e4567-e89b-12d3-a456-426614174000 i6=::1.2.3.4"));
}

TEST(RowCursor, RefusesACompressedValueThatLies) {
  const TableMap map = map_of(kMariadbTypes, kMariadb);
  for (const char* value :
       {"0800 89c7 4b4c1c1e0000", "0800 89c9 4b4c1c1e0000", "0600 8cffffffff 00", "0200 7900"}) {
    EXPECT_THROW(rows_of(map, EventType::kWriteRowsV1, std::string("1200000000000100 0e 0001 00") + value),
                 DecodeError);
  }
}

TEST(RowCursor, ShowsOnlyTheCurrentRowsOfAVersionedTable) {
  const TableMap map = map_of(kVersioned, kMariadb);
  const std::string head = "1800000000000100 04";
  const std::string past = "6b2ec7d702e60e";
  for (const std::string never : {"7fffffff0f423f", "ffffffff0f423f"}) {
    const std::string current = "f0 01000000 05000000" + past + never;
    const std::string history = "f0 01000000 05000000" + past + past;
    const std::string minimal = "fc 01000000" + never;
    using enum EventType;
    EXPECT_THAT(rows_of(map, kWriteRowsV1, head + "0f" + history + current), ElementsAre("I > id=1 a=5"));
    EXPECT_THAT(rows_of(map, kUpdateRowsV1, head + "0f0f" + current + history), ElementsAre("D id=1 a=5 >"));
    EXPECT_THAT(rows_of(map, kUpdateRowsV1, head + "090f" + minimal + current + minimal + history),
                ElementsAre("U id=1 > id=1 a=5", "D id=1 >"));
    EXPECT_THAT(rows_of(map, kDeleteRowsV1, head + "0f" + history), IsEmpty());
  }
}

TEST(RowCursor, ShowsADeclaredPeriodOfTransactionIds) {
  const TableMap map = map_of("010000000000 0100 016400 017400 02 0808 00 00 0101c0", kMariadb);
  Table table = table_from_map(map, nullptr);
  table.system_versioned = true;
  table.columns[0].period_role = PeriodRole::kRowStart;
  table.columns[1].period_role = PeriodRole::kRowEnd;
  EXPECT_THAT(rows_of(map, table, EventType::kUpdateRowsV1,
                      "0100000000000100 02 0303 00 0700000000000000 ffffffffffffffff 00 0700000000000000 "
                      "0900000000000000"),
              ElementsAre("D @1=7 @2=18446744073709551615 >"));
}

TEST(RowCursor, CompletesPartialJsonUpdates) {
  const TableMap map = map_of(kDocuments, kMysql);
  const std::string head = "7100000000001100 0200 04";
  const std::string array = "08000000 02 0100 0700 050100";
  const std::string diff = "0a000000 00 04 245b305d 03 050200";
  EXPECT_THAT(rows_of(map, EventType::kPartialUpdateRows,
                      head + "ffff 08 01000000" + array + array + "01 03 08 01000000 00000000" + diff),
              ElementsAre("U id=1 a=[1] b=[1] > id=1 a=[1] b=[2]"));
  EXPECT_THAT([&] { rows_of(map, EventType::kPartialUpdateRows, head + "0104 00 01000000 01 02 00" + diff); },
              testing::ThrowsMessage<Error>(HasSubstr("binlog_row_image=FULL")));
}

TEST(RowCursor, TakesAnInsertWithNoColumnsAsOneRow) {
  const TableMap map = map_of("6f00000000000100017400017a0001030001010100040201610c0180", kMysql);
  EXPECT_THAT(rows_of(map, EventType::kWriteRows, "6f0000000000110002000100"), ElementsAre("I >"));
  EXPECT_THROW(rows_of(map, EventType::kWriteRows, "6f0000000000110002000100 00"), DecodeError);
}

// More than 64 columns, and the first row in a slot, take the general path.
TEST(RowCursor, SplitsRandomRowsOfEveryWidth) {
  std::mt19937 random(1);
  for (std::size_t width = 1; width < 140; ++width) {
    Plan plan{.table = std::make_shared<Table>(Table{.columns = std::vector<Column>(width)})};
    for (std::size_t i = 0; i < width; ++i) {
      plan.columns.push_back({.prefix_bytes = static_cast<std::uint8_t>(random() % 5),
                              .width = static_cast<std::uint32_t>(1 + random() % 8)});
    }
    Buffer rows;
    std::vector<std::optional<std::string>> stored;
    for (int image = 0; image < 6; ++image) {
      const std::size_t nulls_at = rows.size();
      rows.append(std::string((width + 7) / 8, '\0'));
      for (std::size_t i = 0; i < width; ++i) {
        if (random() % 4 == 0) {
          reinterpret_cast<std::uint8_t*>(rows.data())[nulls_at + i / 8] |= 1U << i % 8;
          stored.emplace_back();
          continue;
        }
        const ColumnPlan& column = plan.columns[i];
        const std::size_t size = column.prefix_bytes == 0 ? column.width : random() % 200;
        const std::string value(size, static_cast<char>(random()));
        rows.append(std::string_view(reinterpret_cast<const char*>(&size), column.prefix_bytes));
        rows.append(value);
        stored.emplace_back(value);
      }
    }
    const std::vector<std::uint8_t> all((width + 7) / 8, 0xFF);
    RowsEvent event;
    event.kind = RowKind::kUpdate;
    event.column_count = width;
    event.before_columns = event.after_columns = all;
    event.rows = rows.bytes();
    RowCursor cursor(plan, event);
    std::vector<std::optional<std::string>> found;
    for (RowSlot slot; cursor.next(slot);) {
      for (const std::span<const Cell> image : {slot.row.before, slot.row.after}) {
        for (const Cell& cell : image)
          found.push_back(cell.state == Cell::State::kNull
                              ? std::nullopt
                              : std::optional(std::string(as_text(bytes_of(cell)))));
      }
    }
    ASSERT_EQ(found, stored) << width;
  }
}

TEST(RowCursor, RefusesARowCutShortOrOfAnotherWidth) {
  const TableMap map = map_of(kMysqlTypes, kMysql);
  const std::string head = "6d0000000000110002000bffff";
  const std::string row = "5f071600000000010015000b000100020c0061010009000c07000178020061";
  EXPECT_THAT(rows_of(map, EventType::kWriteRows, head + row), ElementsAre(R"(I > j={"a":["x"]} c=a)"));
  for (std::size_t kept = 2; kept < row.size(); kept += 2) {
    EXPECT_THROW(rows_of(map, EventType::kWriteRows, head + row.substr(0, kept)), DecodeError) << kept;
  }
  EXPECT_THROW(rows_of(map, EventType::kWriteRows, "6d0000000000110002000cffff" + row), DecodeError);
}

}  // namespace
}  // namespace rowcast
