#include <gtest/gtest.h>

#include <random>

#include "replicator/tracking/name_trace.h"
#include "replicator/transaction/spool.h"

namespace rowcast {
namespace {

TEST(Spool, GivesBackWhatSurvivesRandomTruncationsAtAnyMemoryLimit) {
  std::mt19937 random(6);
  for (const std::size_t memory_bytes : {0, 1000, 1 << 24}) {
    const SpoolConfig config{testing::TempDir(), memory_bytes};
    Spool spool(config);
    for (int round = 0; round < 10; ++round) {
      spool.clear();
      std::vector<std::string> bodies;
      std::vector<std::uint64_t> sizes_before;
      for (int step = 0; step < 60; ++step) {
        if (!bodies.empty() && random() % 10 == 0) {
          const std::size_t kept = random() % bodies.size();
          spool.truncate(sizes_before[kept]);
          bodies.resize(kept);
          sizes_before.resize(kept);
        }
        sizes_before.push_back(spool.size());
        bodies.emplace_back(random() % (step % 9 == 0 ? 600'000 : 500), static_cast<char>(step));
        spool.append({.offset = bodies.size()}, as_bytes(bodies.back()));
      }
      if (round % 3 == 1) spool.spill();
      if (round % 3 != 0) spool.shrink_to_fit();

      spool.start_reading();
      std::vector<std::string> read;
      Spool::Record record;
      for (Bytes body; spool.next(record, body);) {
        read.emplace_back(as_text(body));
        EXPECT_EQ(record.offset, read.size());
      }
      ASSERT_TRUE(read == bodies) << memory_bytes << " bytes, round " << round;
    }
  }
}

TEST(NameTrace, FollowsASwapAndLosesWhatIsRedefined) {
  using Kind = NameEffect::Kind;
  const TableName table{"d", "t"};
  const TableName shadow{"d", "_t_gho"};
  const TableName old{"d", "_t_del"};
  const TableName other{"e", "t"};
  NameTrace trace;
  trace.add({Kind::kTouches, other});
  trace.add({Kind::kRedefines, shadow});
  trace.add({Kind::kRenames, table, old});
  trace.add({Kind::kRenames, shadow, table});
  EXPECT_EQ(trace.destination_of(table), old);
  EXPECT_EQ(trace.origin_of(table), std::nullopt);
  EXPECT_EQ(trace.destination_of(other), other);
  EXPECT_TRUE(trace.mentions(other) && trace.leaves_alone(other));
  EXPECT_FALSE(trace.leaves_alone(table));
  EXPECT_FALSE(trace.mentions({"d", "quiet"}));

  trace.add({Kind::kEmptiesDatabase, {"d", ""}});
  EXPECT_EQ(trace.destination_of(table), std::nullopt);
  EXPECT_EQ(trace.destination_of({"d", "quiet"}), std::nullopt);
  trace.add({Kind::kRedefinesAll});
  EXPECT_EQ(trace.destination_of(other), std::nullopt);
}

}  // namespace
}  // namespace rowcast
