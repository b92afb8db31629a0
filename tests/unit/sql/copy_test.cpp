#include "rowcast/destinations/sql/copy.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "rowcast/row/packed_rows.h"
#include "schema/session.h"

namespace rowcast::sql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Texts = std::vector<std::string>;

// Follows the table d.t into a SQLite file, which a second connection reads.
class SqliteCopy : public testing::Test {
 protected:
  SqliteCopy() {
    std::filesystem::create_directories(folder_);
    config_ = {.url = Url::parse("sqlite:" + folder_ + "/copy.db"), .client_id = "test"};
    restart();
  }
  ~SqliteCopy() override { std::filesystem::remove_all(folder_); }

  void restart() {
    writer_.reset();
    copy_.emplace(config_);
  }

  void ddl(const std::string& sql) {
    for (const DdlChange& change : source_.run(sql).changes) copy_->follow(change, sql, {});
    writer_.reset();
  }

  void write(const Texts& before, const Texts& after) {
    const auto table = source_.schema.find({"d", "t"});
    if (!writer_) {
      plan_ = plan_for_packing(table, false);
      writer_ = copy_->open(plan_);
    }
    std::vector<PackedValue> values;
    const auto cells_of = [&](const Texts& texts) {
      std::vector<Cell> cells;
      for (const std::string& text : texts)
        cells.push_back(values.emplace_back(table->columns[cells.size()], text).cell());
      return cells;
    };
    const std::vector<Cell> old_cells = cells_of(before);
    const std::vector<Cell> new_cells = cells_of(after);
    const RowKind kind = before.empty()  ? RowKind::kInsert
                         : after.empty() ? RowKind::kDelete
                                         : RowKind::kUpdate;
    writer_->write({.plan = plan_.get(), .kind = kind, .before = old_cells, .after = new_cells}, {},
                   TableWriter::Mode::kMirror);
  }

  void commit(std::vector<TargetStatement> statements = {}) { copy_->commit(std::move(statements)).get(); }

  Texts committed(const std::string& query = "SELECT * FROM t ORDER BY 1, 2") const {
    Texts lines;
    for (const auto& row : connect(config_.url)->query(query)) {
      std::string& line = lines.emplace_back();
      for (const auto& value : row) line += (line.empty() ? "" : " ") + value.value_or("NULL");
    }
    return lines;
  }

  std::string folder_ = fmt::format("{}/rowcast-copy-{}", testing::TempDir(), ::getpid());
  CopyConfig config_;
  test::Session source_;
  std::optional<Copy> copy_;
  std::shared_ptr<const Plan> plan_;
  std::unique_ptr<TableWriter> writer_;
};

TEST_F(SqliteCopy, EqualsAModelAfterRandomChangesAndLostBatches) {
  config_.batch_bytes = 2000;
  restart();
  ddl("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20))");
  commit();
  std::mt19937 random(17);
  std::map<std::string, std::string> model;
  for (int batch = 0; batch < 12; ++batch) {
    const auto at_last_commit = model;
    for (int change = 0; change < 40; ++change) {
      const std::string id = std::to_string(random() % 10);
      const std::string next_id = std::to_string(random() % 10);
      const auto old = model.extract(id);
      const Texts before = old ? Texts{id, old.mapped()} : Texts{};
      const bool deletes = old && random() % 3 == 0;
      const Texts after{model.contains(next_id) ? id : next_id, fmt::format("it's {}", random() % 100)};
      if (!deletes) model[after[0]] = after[1];
      write(before, deletes ? Texts{} : after);
    }
    if (batch % 3 == 1) {
      model = at_last_commit;
      restart();
    } else {
      commit();
    }
    Texts expected;
    for (const auto& [id, value] : model) expected.push_back(id + ' ' + value);
    ASSERT_EQ(committed(), expected) << "batch " << batch;
  }
}

TEST_F(SqliteCopy, ChangesOnlyOneOfSeveralEqualRowsWithoutAKey) {
  ddl("CREATE TABLE t (a INT, b DOUBLE)");
  for (int i = 0; i < 3; ++i) write({}, {"1", "0.1"});
  write({"1", "0.1"}, {});
  write({"1", "0.1"}, {"2", "1e300"});
  commit();
  EXPECT_THAT(committed(), ElementsAre("1 0.1", "2 1e+300"));
}

TEST_F(SqliteCopy, ReplacesTheRowsOfATableWithoutAKeyOnlyAtTheEndOfAWholeSnapshot) {
  ddl("CREATE TABLE t (a INT, b INT)");
  write({}, {"1", "2"});
  const auto table = source_.schema.find({"d", "t"});
  copy_->start_snapshot(*table, SnapshotExtent::kSomeRows, {});
  copy_->finish_snapshot(*table, {});
  copy_->start_snapshot(*table, SnapshotExtent::kWholeTable, {});
  write({}, {"3", "4"});
  commit();
  EXPECT_THAT(committed(), ElementsAre("1 2"));
  copy_->finish_snapshot(*table, {});
  commit();
  EXPECT_THAT(committed(), ElementsAre("3 4"));
}

TEST_F(SqliteCopy, KeepsValuesThroughDdlAndAsksForThoseThatTheSourceChanged) {
  ddl("CREATE TABLE t (id INT PRIMARY KEY, a INT, b VARCHAR(5))");
  write({}, {"1", "2", "three"});
  ddl("ALTER TABLE t CHANGE a b BIGINT, CHANGE b a TEXT, ADD c INT NOT NULL DEFAULT 7");
  commit();
  EXPECT_THAT(committed("SELECT id, a, b, c FROM t"), ElementsAre("1 three 2 7"));
  EXPECT_THAT(copy_->take_resnapshot_requests(), IsEmpty());
  ddl("ALTER TABLE t MODIFY a CHAR(1)");
  EXPECT_THAT(copy_->take_resnapshot_requests(), ElementsAre(TableName{"d", "t"}));
}

TEST_F(SqliteCopy, SetsADroppedTableAsideWhenItsNameIsUsedAgain) {
  ddl("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
  write({}, {"1", "1"});
  ddl("DROP TABLE t");
  ddl("CREATE TABLE t (id INT PRIMARY KEY, w INT)");
  write({}, {"2", "2"});
  commit();
  EXPECT_THAT(committed(), ElementsAre("2 2"));
  EXPECT_THAT(committed("SELECT * FROM t_dropped_1"), ElementsAre("1 1"));
}

TEST_F(SqliteCopy, GivesASecondNameToATableThatDiffersOnlyInCase) {
  ddl("CREATE TABLE t (id INT PRIMARY KEY)");
  ddl("CREATE TABLE T (id INT PRIMARY KEY)");
  EXPECT_EQ(copy_->find({"d", "t"})->shape.name.table, "t");
  EXPECT_EQ(copy_->find({"d", "T"})->shape.name.table, "d_T_ae694a59");
}

TEST_F(SqliteCopy, NoticesAnotherWriterOfItsPosition) {
  commit({copy_->metadata().compare_and_set("position", "first")});
  {
    Copy other(config_);
    other.commit({other.metadata().compare_and_set("position", "second")}).get();
  }
  EXPECT_THAT([&] { commit({copy_->metadata().compare_and_set("position", "stale")}); },
              ThrowsMessage<TargetLost>(HasSubstr("Another instance")));
  EXPECT_THAT(committed("SELECT name, value, turn FROM rowcast_checkpoint"),
              ElementsAre("position second 2"));
}

TEST_F(SqliteCopy, RollsBackToTheSavepointAndNoFurther) {
  ddl("CREATE TABLE t (id INT PRIMARY KEY, v INT)");
  write({}, {"1", "1"});
  copy_->send();
  copy_->session().set_savepoint();
  write({}, {"2", "2"});
  copy_->send();
  copy_->session().roll_back_to_savepoint();
  commit();
  EXPECT_THAT(committed(), ElementsAre("1 1"));
}

}  // namespace
}  // namespace rowcast::sql
