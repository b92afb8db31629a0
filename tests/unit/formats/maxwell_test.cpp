#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "formats/maxwell/cipher.h"
#include "formats/maxwell/member_name.h"
#include "formats/partition_hash.h"
#include "formats/topic.h"
#include "row/row_samples.h"
#include "rowcast/base/error.h"
#include "rowcast/formats/format.h"
#include "rowcast/formats/json_syntax.h"

namespace rowcast {
namespace {

using namespace samples;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using enum EventType;

const std::string kOpener = R"({"database":"d","table":"t",)";
const std::string kSecret = "0123456789abcdef";

// A column bitmap for each image, then the images.
const std::string kInsert = "1f 1c 07000000 01 61";
const std::string kUpdate = "1f1f 1c 07000000 01 61  1c 07000000 01 62";

class Maxwell : public testing::Test {
 protected:
  // The table is (Id INT, first_name VARCHAR(40), born DATE, x DOUBLE, doc JSON), with the key (first_name,
  // Id).
  Maxwell() {
    table.name = {"d", "t"};
    table.columns = {{.name = "Id"},
                     {.name = "first_name", .type = ColumnType::kVarChar, .charset = &Charset::utf8mb4()},
                     {.name = "born", .type = ColumnType::kDate},
                     {.name = "x", .type = ColumnType::kDouble},
                     {.name = "doc", .type = ColumnType::kJson}};
    table.keys = {{"PRIMARY", KeyKind::kPrimary, {"first_name", "Id"}}};
  }

  // Returns the last value.
  std::string encode(EventType type, const std::string& hex) {
    format = make_maxwell_format(config);
    const auto plan = plan_of(map, table);
    const auto encoder = format->compile(Transforms(hiding).project(plan));
    const std::size_t start = batch.bytes.size();
    for_each_row(*plan, type, from_hex("0100000000000100 0200 05" + hex).bytes(), [&](RowMap row) {
      row.envelope = &envelope;
      row.xoffset = 3;
      row.commit = commit;
      encoder->encode(row, batch);
    });
    if (config.routing.enabled) return std::string(batch.value(batch.messages.back()));
    return std::string(batch.bytes.text().substr(start, batch.bytes.size() - start - 1));
  }

  std::string images(EventType type, const std::string& hex) {
    const std::string message = encode(type, hex);
    return message.substr(message.find("\"data\""));
  }

  TableMap map = map_of("010000000000 0100 016400 017400 05 030f0a05f5 04 a000 08 01 1f", kMysql);
  Table table;
  OutputConfig config;
  TransformConfig hiding;
  Gtid gtid{.mariadb = true, .domain = 0, .server_id = 1, .number = 5};
  Envelope envelope{1, 1700000000, 9, "binlog.000001", 4, &gtid, 11, 12, 13, "a\xff📦b"};
  bool commit = false;
  std::unique_ptr<Format> format;
  MessageBatch batch;
};

TEST_F(Maxwell, WritesTheEnvelopeInOrder) {
  const std::string data = R"("data":{"Id":7,"first_name":"a","born":null,"x":null,"doc":null}})";
  EXPECT_EQ(encode(kWriteRows, kInsert),
            kOpener + R"("type":"insert","ts":1700000000,"xid":9,"xoffset":3,)" + data);
  EXPECT_TRUE(batch.messages.empty() && batch.routes.empty());

  commit = config.binlog_position = config.gtid_position = config.server_id = config.thread_id = true;
  config.schema_id = config.row_query = config.primary_keys = config.primary_key_columns = true;
  EXPECT_EQ(
      encode(kDeleteRows, kInsert),
      kOpener + R"("query":"a?\uD83D\uDCE6b","type":"delete","ts":1700000000,"xid":9,"commit":true,)" +
          R"("position":"binlog.000001:4","gtid":"0-1-5","server_id":11,"thread_id":12,"schema_id":13,)" +
          R"("primary_key":["a",7],"primary_key_columns":["first_name","Id"],)" + data);

  config.row_query_max_length = 3;
  config.camel_case = config.push_timestamp = true;
  EXPECT_THAT(encode(kWriteRows, kInsert),
              MatchesRegex(R"(.*"query":"a\?",.*"schemaId":13,"pushTs":[0-9]{10}(\.[0-9]*[1-9])?,)"
                           R"("primaryKey":.*\["first_name","Id"\].*"firstName":"a".*)"));
}

TEST_F(Maxwell, PutsInOldOnlyWhatReadsDifferently) {
  EXPECT_THAT(images(kUpdateRows, kUpdate), EndsWith(R"("doc":null},"old":{"first_name":"a"}})"));
  EXPECT_EQ(images(kUpdateRows, "0102 00 07000000 00 0162"), R"("data":{"first_name":"b","Id":7}})");
  EXPECT_EQ(images(kUpdateRows, "1010 00 03 050100 00 05 0701000000"), R"("data":{"doc":1}})");
  EXPECT_EQ(images(kUpdateRows, "1010 01 00 02 0400"), R"("data":{"doc":null},"old":{"doc":null}})");
  config.nulls = false;
  EXPECT_EQ(images(kUpdateRows, "0202 01 00 0162"), R"("data":{"first_name":"b"},"old":{}})");
  hiding.exclude_columns = " /first.*/ , I";
  EXPECT_EQ(images(kUpdateRows, kUpdate), R"("data":{"Id":7}})");
  hiding.exclude_columns = "/.*/";
  EXPECT_EQ(images(kUpdateRows, kUpdate), R"("data":{}})");
  EXPECT_EQ(images(kWriteRows, kInsert), R"("data":{}})");
}

TEST_F(Maxwell, WritesZeroDatesAndNumbersThatJsonLacks) {
  EXPECT_EQ(images(kWriteRows, "0c 00 000000 000000000000f0ff"),
            R"("data":{"born":"0000-00-00","x":"-Infinity"}})");
  config.null_zerodates = true;
  EXPECT_EQ(images(kWriteRows, "0c 00 000000 000000000000f87f"), R"("data":{"born":null,"x":"NaN"}})");
  EXPECT_EQ(images(kUpdateRows, "0404 01 00 000000"), R"("data":{"born":null}})");
  EXPECT_EQ(images(kWriteRows, "04 00 00ca0f"), R"("data":{"born":"2021-00-00"}})");
}

TEST_F(Maxwell, KeepsMariadbJsonToOneValidLine) {
  map.server = kMariadb;
  map.columns[4].type = FieldType::kBlob;
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{\"a\":\r\n [1, \"📦\"]}", "{\"a\":   [1, \"📦\"]}"},
      {"", R"("")"},
      {"1.", R"("1.")"},
      {"1 2", R"("1 2")"},
      {R"("\x")", R"("\"\\x\"")"},
      {"\"\xff\"", R"("?")"}};
  for (const auto& [stored, shown] : cases) {
    std::string hex = fmt::format("10 00 {:02x}", stored.size());
    for (const std::uint8_t byte : as_bytes(stored)) hex += fmt::format("{:02x}", byte);
    EXPECT_EQ(images(kWriteRows, hex), fmt::format(R"("data":{{"doc":{}}}}})", shown));
  }
}

TEST_F(Maxwell, LeavesTheBatchAsItWasAfterADamagedValue) {
  config.routing.enabled = true;
  encode(kWriteRows, kInsert);
  const std::string before(batch.bytes.text());
  EXPECT_THAT([&] { encode(kWriteRows, "05 00 07000000 ffffff"); },
              testing::ThrowsMessage<DecodeError>(HasSubstr("`born` of `d`.`t`")));
  EXPECT_EQ(batch.bytes.text(), before);
  EXPECT_EQ(batch.messages.size(), 1U);
  EXPECT_EQ(batch.routes.size(), 1U);
}

TEST_F(Maxwell, KeysRowsAndTheirDeadLetters) {
  config.routing = {
      .enabled = true, .topic = "x.%{table}.%{type}", .dead_letter_topic = "dead.%{table}%{type}"};
  hiding.exclude_columns = "Id";
  hiding.clear_keys = true;
  const std::pair<KeyFormat, std::string> cases[] = {
      {KeyFormat::kHash, kOpener + R"("pk.first_name":"b","pk.id":7})"},
      {KeyFormat::kArray, R"(["d","t",[{"first_name":"b"},{"id":7}]])"}};
  for (const auto& [key_format, key] : cases) {
    config.routing.key_format = key_format;
    encode(kUpdateRows, kUpdate);
    const Message row = batch.messages.back();
    EXPECT_EQ(batch.key(row), key);
    EXPECT_EQ(batch.routes[row.route]->topic, "x.t.update");

    format->encode_dead_letter(*batch.routes[row.route], batch.key(row), "TooLarge", batch);
    const Message stub = batch.messages.back();
    EXPECT_EQ(batch.key(stub), key);
    EXPECT_EQ(batch.value(stub),
              kOpener + R"("type":"update","reason":"TooLarge","data":{"first_name":"b","Id":7}})");
    EXPECT_EQ(batch.routes[stub.route]->topic, "dead.t");
    EXPECT_EQ(stub.partition_hash, kafka_key_hash(key));
  }

  table.keys.clear();
  encode(kWriteRows, kInsert);
  EXPECT_EQ(batch.key(batch.messages.back()), R"(["d","t",[]])");
  config.routing.key_format = KeyFormat::kHash;
  encode(kWriteRows, kInsert);
  EXPECT_THAT(std::string(batch.key(batch.messages.back())),
              MatchesRegex(R"(.*"t","_uuid":"[0-9a-f-]{14}4[0-9a-f-]{21}"\})"));
}

TEST_F(Maxwell, PartitionsByMaxwellsStrings) {
  config.routing = {.enabled = true,
                    .partition_fallback = PartitionBy::kTable,
                    .partition_columns = {"x", "Id", "first_name"}};
  envelope.thread_id.reset();
  const auto expect = [&](PartitionBy by, const std::string& row, std::string_view text) {
    config.routing.partition_by = by;
    encode(kWriteRows, row);
    EXPECT_EQ(batch.messages.back().partition_hash, partition_hash(PartitionHash::kJava, text)) << text;
  };
  expect(PartitionBy::kDatabase, kInsert, "d");
  expect(PartitionBy::kTable, kInsert, "t");
  expect(PartitionBy::kPrimaryKey, kInsert, "a7");
  expect(PartitionBy::kPrimaryKey, "1f 1f", "None");
  expect(PartitionBy::kTransactionId, kInsert, "9");
  expect(PartitionBy::kThreadId, kInsert, "null");
  expect(PartitionBy::kColumn, kInsert, "7a");
  expect(PartitionBy::kColumn, "1f 1f", "t");
  hiding.exclude_columns = "Id";
  hiding.key_secret = kSecret;
  expect(PartitionBy::kPrimaryKey, kInsert, "a7");
  expect(PartitionBy::kColumn, kInsert, "a");
  table.keys.clear();
  expect(PartitionBy::kPrimaryKey, kInsert, "dt");
  format->encode_truncate(table, envelope, batch);
  EXPECT_EQ(batch.messages.back().partition_hash, partition_hash(PartitionHash::kJava, "dt"));
}

TEST_F(Maxwell, WritesDdlAndTruncateMessages) {
  config.routing = {.enabled = true, .topic = "%{database}-%{type}"};
  config.server_id = config.schema_id = true;
  format = make_maxwell_format(config);
  table.columns = {{.name = "n", .zerofill = true},
                   {.name = "b", .type = ColumnType::kBlob},
                   {.name = "t", .type = ColumnType::kTime},
                   {.name = "s", .type = ColumnType::kSet, .labels = {"📦"}}};
  table.keys = {{"PRIMARY", KeyKind::kPrimary, {"n"}}};
  format->encode_ddl(
      {.kind = DdlChange::Kind::kTableAlter, .name = table.name, .after = std::make_shared<Table>(table)},
      "A\n", envelope, batch);
  format->encode_ddl({.kind = DdlChange::Kind::kDatabaseAlter, .name = {"d", ""}}, "B", envelope, batch);
  format->encode_truncate(table, envelope, batch);
  EXPECT_EQ(
      batch.value(batch.messages[0]),
      R"({"type":"table-alter","database":"d","table":"t","def":{"database":"d","charset":null,"table":"t",)"
      R"("primary-key":["n"],"columns":[{"type":"int","name":"n","signed":false},)"
      R"({"type":"blob","name":"b","charset":"binary"},{"type":"time","name":"t","column-length":0},)"
      R"({"type":"set","name":"s","enum-values":["📦"]}]},"ts":1700000000000,"sql":"A\n","schema_id":13})");
  EXPECT_EQ(
      batch.value(batch.messages[1]),
      R"({"type":"database-alter","database":"d","charset":null,"ts":1700000000000,"sql":"B","schema_id":13})");
  EXPECT_EQ(batch.value(batch.messages[2]),
            kOpener + R"("type":"truncate","ts":1700000000,"server_id":11,"schema_id":13,"data":{}})");
  EXPECT_EQ(batch.key(batch.messages[0]).size(), 36U);
  EXPECT_EQ(batch.routes[batch.messages[0].route]->topic, "d-table-alter");
  EXPECT_EQ(batch.routes[batch.messages[2].route]->topic, "d-truncate");
}

TEST_F(Maxwell, EncryptsTheImagesOrTheWholeMessage) {
  const std::string plain = encode(kUpdateRows, kUpdate);
  const std::size_t data_at = plain.find("\"data\"");
  const auto expect_encrypted = [&](Encryption mode, const std::string& readable, const std::string& hidden) {
    config.encrypt = mode;
    const std::string message = encode(kUpdateRows, kUpdate);
    const std::string start = readable + "\"encrypted\":";
    ASSERT_THAT(message, testing::StartsWith(start));
    EXPECT_EQ(Cipher(kSecret).decrypt(message.substr(start.size(), message.size() - start.size() - 1)),
              hidden);
    EXPECT_NE(encode(kUpdateRows, kUpdate), message);
  };
  config.secret_key = kSecret;
  expect_encrypted(Encryption::kData, plain.substr(0, data_at), '{' + plain.substr(data_at));
  expect_encrypted(Encryption::kAll, "{", plain);
  config.secret_key = "short";
  EXPECT_THROW(make_maxwell_format(config), Error);
}

// From `printf '{"data":{}}' | openssl enc -aes-128-cbc -base64` with that key and an IV of zeros.
TEST(Cipher, IsStandardAesCbc) {
  EXPECT_EQ(
      Cipher(kSecret).decrypt(R"({"iv":"AAAAAAAAAAAAAAAAAAAAAA==","bytes":"oGr4EbHAwMXjs1pXY1OdfQ=="})"),
      R"({"data":{}})");
}

TEST(PartitionHash, EqualsJavas) {
  const std::tuple<const char*, int, int> cases[] = {{"shard_1", 2054216720, -1752474718},
                                                     {"users", 111578632, -150528517},
                                                     {"12345", 46792755, 1351274047},
                                                     {"None", 2433880, -1571757336},
                                                     {"é😀", 1996812, 345918821}};
  for (const auto& [text, java, murmur3] : cases) {
    EXPECT_EQ(partition_hash(PartitionHash::kJava, text), java);
    EXPECT_EQ(partition_hash(PartitionHash::kMurmur3, text), murmur3);
  }
  EXPECT_EQ(kafka_key_hash("abc"), 479470107);
  EXPECT_EQ(kafka_key_hash("foobar"), -790332482 & 0x7fffffff);
}

TEST(Topic, FollowsTheDestinationsRules) {
  const NameRules rules{.punctuation = ":", .allows_non_ascii = true, .max_bytes = 8};
  EXPECT_EQ(fill_topic("a:%{table}", {"d", "b.é"}, "", rules), "a:b_é");
  EXPECT_EQ(fill_topic("%{table}", {"d", "名名名"}, "", rules), "名名");
  EXPECT_NO_THROW(check_topic_template("a:%{table}", "option", rules));
  EXPECT_THROW(check_topic_template("a.%{table}", "option", rules), Error);
}

TEST(Topic, IsAlwaysOneThatKafkaAccepts) {
  EXPECT_EQ(fill_topic("%{database}.%{table}", {"a$b", "名 %{type}"}, "insert", {}), "a_b.____type_");
  EXPECT_EQ(fill_topic("%{table}", {"d", ""}, "", {}), "_");
  EXPECT_EQ(fill_topic("%{table}", {"d", ".."}, "", {}), "__");
  EXPECT_EQ(fill_topic("%{table}", {"d", std::string(300, 'x')}, "", {}).size(), 249U);
  for (const char* pattern : {"", "a b", "%{db}", "%{table"})
    EXPECT_THROW(check_topic_template(pattern, "kafka_topic", {}), Error);
}

TEST(Naming, FollowsMaxwellsCamelCase) {
  const std::pair<const char*, const char*> cases[] = {
      {"_a_b_", "aB"}, {"a__b", "a_b"}, {"__", "__"}, {"a_é_1", "aÉ1"}, {"A_名", "A名"}};
  for (const auto& [name, renamed] : cases)
    EXPECT_EQ(member_name(name, {.camel_case = true}), fmt::format("\"{}\":", renamed));
}

TEST(JsonSyntax, AgreesWithAFullParser) {
  const std::string_view pieces[] = {
      "{", "}",    "[",    "]", ",",  ":",  "\"",  "\"k\":",  "\"s\"",   "0",       "1",  "-", ".",
      "e", "true", "null", " ", "\n", "\\", "\\n", "\\u00e9", "\\ud83d", "\\udce6", "[]", "{}"};
  std::mt19937 random(5);
  int valid = 0;
  for (int i = 0; i < 50000; ++i) {
    std::string inside;
    for (auto count = random() % 5; count > 0; --count) inside += pieces[random() % std::size(pieces)];
    const std::string text = i % 4 == 0 ? inside : "{[\""[i % 4 - 1] + inside + "}]\""[i % 4 - 1];
    std::string_view rest = text;
    const bool accepted = !take_json_value(rest).empty() && rest.empty();
    ASSERT_EQ(accepted, nlohmann::json::accept(text)) << text;
    valid += accepted ? 1 : 0;
  }
  EXPECT_GT(valid, 5000);
}

}  // namespace
}  // namespace rowcast
