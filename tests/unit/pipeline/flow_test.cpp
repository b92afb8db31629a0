#include <gtest/gtest.h>

#include <numeric>

#include "fake_binlog.h"
#include "fake_outlet.h"
#include "pipeline/streaming.h"
#include "rowcast/base/log.h"
#include "rowcast/formats/formats.h"

// The flow from source to checkpoint, with faults from a seed.
namespace rowcast {
namespace {

using fakes::Binlog;
using fakes::Crash;

Binlog random_binlog(unsigned seed) {
  std::mt19937 random(seed);
  Binlog binlog;
  for (int group = 0; group < 60; ++group) {
    const auto kind = random() % 30;
    if (kind == 0) {
      binlog.rotate();
    } else if (kind == 1) {
      binlog.statement(fmt::format("CREATE TABLE d.other{} (id INT)", group));
    } else if (kind == 2) {
      binlog.statement("TRUNCATE d.t");
    } else if (kind == 3) {
      binlog.statement("FLUSH PRIVILEGES");
    } else if (kind < 7) {
      binlog.insert(std::vector<std::size_t>(1 + random() % 30, 8), 1000);
    } else if (kind == 7) {
      binlog.insert({1 + random() % 3}, 200'000);
    } else {
      binlog.insert({1 + random() % 5}, random() % 3000);
    }
  }
  return binlog;
}

std::vector<std::uint64_t> ids_in(std::string_view lines) {
  constexpr std::string_view kId = R"("data":{"id":)";
  std::vector<std::uint64_t> ids;
  for (std::size_t at = lines.find(kId); at != std::string_view::npos; at = lines.find(kId, at + 1))
    ids.push_back(std::stoul(std::string(lines.substr(at + kId.size(), 20))));
  return ids;
}

std::vector<std::uint64_t> ids_up_to(std::uint64_t last) {
  std::vector<std::uint64_t> ids(last);
  std::iota(ids.begin(), ids.end(), 1);
  return ids;
}

std::unique_ptr<Format> maxwell() {
  return make_maxwell_format(
      {.ddl = true, .xoffset = true, .binlog_position = true, .gtid_position = true, .schema_id = true});
}

// A daemon with its state and its destination, which outlast each run.
struct Rig {
  Rig(const Binlog& events, std::size_t threads) : binlog(events) {
    log::set_level(log::Level::kError);
    config.pipeline = {.filter = Filter(),
                       .output_ddl = DdlAudience::kMaxwell,
                       .output_truncate = true,
                       .spill_directory = testing::TempDir(),
                       .memory_limit = std::size_t{1} << 20,
                       .encoder_threads = threads};
    config.stop_at_end = true;
    requirements.checkpoint_interval = {};
  }

  void run(Producer& producer, unsigned seed, std::size_t cut_link_at = SIZE_MAX) {
    fakes::Source source(binlog, seed);
    source.cut_link_at(cut_link_at);
    SavedState start = SavedState::load(store, config.client_id).value();
    controls.stop = false;
    stream_changes(config, std::move(start), source, store, {producer, formats, requirements}, controls,
                   metrics);
  }

  // Runs until the end of the binlog, with one fault in each run.
  void run_with_faults(Producer& producer, unsigned seed, std::function<void()> action) {
    std::mt19937 random(seed);
    fault.action = std::move(action);
    // How many steps a run has depends on its threads, so the first fault comes early enough for any run.
    for (unsigned most = 3; saved().position.at < binlog.end(); most = 25) {
      fault.steps_left = static_cast<int>(random() % most);
      try {
        run(producer, static_cast<unsigned>(random()));
      } catch (const Crash&) {
        ++crashes;
      }
      expect_true_checkpoint();
    }
  }

  void expect_true_checkpoint() {
    const Position position = saved().position;
    EXPECT_EQ(position.gtids, binlog.gtids_before(position.at)) << position.text();
  }

  Checkpoint saved() { return store.checkpoint().value(); }

  const Binlog& binlog;
  DaemonConfig config;
  Requirements requirements;
  FormatFactory formats = maxwell;
  Controls controls;
  PipelineMetrics metrics{std::chrono::seconds(1)};
  fakes::Fault fault;
  fakes::Store store{fault};
  fakes::Lines lines{fault};
  int crashes = 0;
};

std::string undisturbed_lines(const Binlog& binlog, const FormatFactory& formats = maxwell,
                              std::size_t threads = 1) {
  Rig rig(binlog, threads);
  rig.formats = formats;
  rig.run(rig.lines, static_cast<unsigned>(threads));
  return rig.lines.text;
}

class Flow : public testing::TestWithParam<unsigned> {
 protected:
  const unsigned seed_ = GetParam();
  const Binlog binlog_ = random_binlog(seed_);
  const std::string want_ = undisturbed_lines(binlog_);
  Rig rig_{binlog_, std::size_t{1} << seed_ % 4};
};

INSTANTIATE_TEST_SUITE_P(Seeds, Flow, testing::Range(0U, 8U));

TEST_P(Flow, GivesEachRowOnceAndTheSameBytesWithAnyNumberOfWorkers) {
  EXPECT_EQ(ids_in(want_), ids_up_to(binlog_.rows()));
  for (const std::size_t threads : {2, 8})
    EXPECT_TRUE(undisturbed_lines(binlog_, maxwell, threads) == want_) << threads;
}

TEST_P(Flow, ACrashLosesNothingAndTheReplayGivesTheSameBytes) {
  rig_.run_with_faults(rig_.lines, seed_, [] { throw Crash(); });
  EXPECT_GT(rig_.crashes, 0);
  EXPECT_TRUE(rig_.lines.text == want_);
}

TEST_P(Flow, AStopRepeatsNothingEvenInsideATransaction) {
  rig_.run_with_faults(rig_.lines, seed_, [&] { rig_.controls.stop = true; });
  EXPECT_EQ(rig_.lines.bytes_past_checkpoints, 0);
  EXPECT_TRUE(rig_.lines.text == want_);
}

TEST_P(Flow, ALostLinkRepeatsNothing) {
  rig_.run(rig_.lines, seed_, std::mt19937(seed_)() % binlog_.events().size());
  EXPECT_EQ(rig_.metrics.reconnects.value(), 1);
  EXPECT_TRUE(rig_.lines.text == want_);
}

TEST_P(Flow, AnUndeliverableRowStopsItExactlyThereThoughLaterOnesWereEncoded) {
  std::mt19937 random(seed_);
  for (std::uint64_t id = 1 + random() % 100; id <= binlog_.rows(); id += 1 + random() % 150) {
    rig_.formats = [id] { return std::make_unique<fakes::PoisonedFormat>(maxwell(), id); };
    EXPECT_THROW(rig_.run(rig_.lines, static_cast<unsigned>(random())), Undeliverable);
    ASSERT_EQ(ids_in(rig_.lines.text), ids_up_to(id - 1));
    EXPECT_TRUE(rig_.saved().stuck);
    rig_.expect_true_checkpoint();
  }
  rig_.formats = maxwell;
  rig_.run(rig_.lines, seed_);
  EXPECT_FALSE(rig_.saved().stuck);
  EXPECT_EQ(rig_.lines.bytes_past_checkpoints, 0);
  EXPECT_TRUE(rig_.lines.text == want_);
}

TEST_P(Flow, ACopyCommitsOnlyWholeTransactionsThroughCrashes) {
  fakes::Ids copy(rig_.fault);
  rig_.requirements.whole_transactions = true;
  std::mt19937 random(seed_);
  rig_.fault.action = [] { throw Crash(); };
  for (int crash = 0; crash < 10; ++crash) {
    rig_.fault.steps_left = static_cast<int>(random() % 15);
    EXPECT_THROW(rig_.run(copy, seed_), Crash);
  }
  rig_.fault.steps_left = -1;
  rig_.run(copy, seed_);
  EXPECT_EQ(copy.ids, ids_up_to(binlog_.rows()));
  EXPECT_EQ(copy.commits_inside_transactions, 0);
}

TEST(LargeEvents, AreCutAcrossChunksWithoutLosingARow) {
  Binlog binlog;
  binlog.insert({5000, 1, 12'000}, 0);  // The first is small as bytes, and the last is large as cells.
  binlog.insert({8}, 300'000);
  binlog.insert({5400, 5400}, 0);
  const std::string want = undisturbed_lines(binlog);
  EXPECT_EQ(ids_in(want), ids_up_to(binlog.rows()));
  Rig rig(binlog, 2);
  rig.run_with_faults(rig.lines, 1, [&] { rig.controls.stop = true; });
  EXPECT_TRUE(rig.lines.text == want);
}

TEST(WordyFormats, KeepEachBatchWithinItsLimit) {
  Binlog binlog;
  binlog.insert(std::vector<std::size_t>(8, 500), 0);
  const DebeziumConfig debezium = DebeziumConfig::parse({{"topic.prefix", "p"}});
  for (const std::size_t threads : {1, 4}) {
    Rig rig(binlog, threads);
    rig.formats = [&] { return make_debezium_format({}, debezium); };
    rig.run(rig.lines, 1);
    EXPECT_GT(rig.lines.text.size(), 8'000'000);
    EXPECT_LT(rig.lines.largest_batch, MessageProducer::kUsualBatchBytes + 10'000);
  }
}

}  // namespace
}  // namespace rowcast
