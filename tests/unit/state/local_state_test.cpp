#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "rowcast/io/file.h"
#include "rowcast/state/state_store.h"
#include "state/sqlite_state_connection.h"

namespace rowcast {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Position at(std::uint64_t offset) { return {.server = "s", .at = {"binlog.000001", offset}}; }

// Each table's engine, which stands for its whole definition here.
std::map<std::string, std::string> contents(const Schema& schema) {
  std::map<std::string, std::string> engines;
  for (const auto& table : schema.tables_in("d")) engines[table->name.table] = table->engine;
  return engines;
}

class LocalState : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(directory_); }

  [[nodiscard]] std::unique_ptr<StateStore> open(bool read_only = false) const {
    return open_local_state({directory_, kKept, read_only});
  }

  void restore(const std::string& dump) const {
    std::filesystem::create_directories(directory_);
    SqliteStateConnection(directory_ + "/state.db", SqliteConnection::Access::kReadWrite)
        .run(read_whole_file(dump, 1 << 20).c_str());
  }

  static constexpr std::uint64_t kKept = 8;

 private:
  std::string directory_ = testing::TempDir() + "rowcast-state-" + std::to_string(std::random_device()());
};

TEST_F(LocalState, KeepsEveryFieldOfACheckpoint) {
  const Checkpoint checkpoint{
      .position = {"s", {"binlog.000002", 5'000'000'000}, 9, GtidSet::parse("0-1-2"), true},
      .partial = PartialTransaction{"0-1-3", 7, 8, "exclude: a.b"},
      .undecided = {{"x'6b',x'',1", "0-1-1"}},
      .oldest_prepare = at(4),
      .stuck = true,
      .history = "h",
      .capture_pending = true,
      .lower_case_table_names = 1,
      .sequence = 3,
      .client_id = "c",
      .init_position = "binlog.000001:4",
      .resume_token = "m"};
  EXPECT_EQ(open()->checkpoint(), std::nullopt);
  open()->save(checkpoint, {});
  EXPECT_EQ(open()->checkpoint(), checkpoint);
}

TEST_F(LocalState, OpensFormat1) {
  restore("tests/unit/state/format-1.sql");
  const auto store = open();
  const Checkpoint checkpoint = store->checkpoint().value();
  EXPECT_EQ(
      checkpoint.position,
      (Position{"server_id 13856", {"binlog.000001", 1629}, 1798233555, GtidSet::parse("0-13856-6"), true}));
  EXPECT_EQ(checkpoint.undecided, (std::vector<UndecidedXa>{{"x'6b',x'',1", "0-13856-6"}}));
  EXPECT_EQ(checkpoint.oldest_prepare.value().at.offset, 1300U);

  Schema schema;
  store->load_schema(checkpoint.schema_id, schema);
  EXPECT_EQ(schema.find_database("test")->charset, &Charset::utf8mb4());
  const auto table = schema.find({"test", "t"});
  ASSERT_EQ(table->columns.size(), 7U);
  EXPECT_EQ(table->primary_key(), std::vector<std::size_t>{0});
  EXPECT_TRUE(table->columns[0].is_unsigned);
  EXPECT_EQ(table->columns[1].charset, Charset::named("latin1"));
  EXPECT_EQ(table->columns[2].labels, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(table->columns[4].scale, 3);
  EXPECT_TRUE(table->columns[5].compressed);
  EXPECT_EQ(table->columns[6].type, ColumnType::kJson);
}

TEST_F(LocalState, HasOneWriterAndAnyNumberOfReadersThatSaveNothing) {
  const auto writer = open();
  writer->save({.position = at(10)}, {});
  EXPECT_THAT([&] { (void)open(); }, ThrowsMessage<Error>(HasSubstr("in use")));
  const auto reader = open(true);
  reader->save({.position = at(20)}, {});
  EXPECT_EQ(reader->checkpoint(), Checkpoint{.position = at(10)});
}

TEST_F(LocalState, LoadsEveryKeptVersionThroughRandomEditsAndRewinds) {
  std::mt19937 random(5);
  const auto store = open();
  std::vector<Schema> versions(1);
  for (int step = 0; step < 150; ++step) {
    if (versions.size() > 3 && random() % 10 == 0 && store->has_schema(versions.size() - 3)) {
      versions.resize(versions.size() - 2);
    }
    Schema schema = versions.back();
    const TableName name{"d", std::to_string(random() % 5)};
    schema.put(Table{.name = name, .engine = std::to_string(step)});
    if (random() % 3 == 0) schema.erase({"d", std::to_string(random() % 5)});
    const std::uint64_t id = versions.size();
    const SchemaVersion version{id, at(100 * id), schema.commit()};
    versions.push_back(schema);
    store->save({.schema_id = id}, {&version, 1});

    EXPECT_FALSE(store->has_schema(id + 1));
    EXPECT_TRUE(id <= kKept || !store->has_schema(id - kKept));
    for (std::uint64_t older = id; older > 0 && store->has_schema(older); --older) {
      Schema loaded;
      store->load_schema(older, loaded);
      ASSERT_EQ(contents(loaded), contents(versions[older])) << "step " << step << ", version " << older;
      EXPECT_EQ(store->nearest_version(at(100 * older + 50)).value().id, older);
    }
  }
  const std::uint64_t oldest = store->nearest_version(at(100)).value().id;
  EXPECT_TRUE(store->has_schema(oldest) && !store->has_schema(oldest - 1));
}

TEST(Checkpoint, ANewerOrDamagedOneIsRefused) {
  EXPECT_THAT([] { deserialize_checkpoint(R"({"format":2})"); },
              ThrowsMessage<Error>(HasSubstr("newer version")));
  EXPECT_THAT([] { deserialize_checkpoint("{"); }, ThrowsMessage<Error>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace rowcast
