#include "producer/lines/bypass_policy.h"

#include <gtest/gtest.h>

namespace rowcast {
namespace {

using namespace std::chrono_literals;

class BypassPolicyTest : public testing::Test {
 protected:
  // How many batches of a megabyte go past the cache.
  int bypassed(int batches, std::chrono::microseconds apart, std::chrono::microseconds disk_time) {
    constexpr std::size_t kBytes = 1'000'000;
    int count = 0;
    for (; batches > 0; --batches) {
      const auto began = now_;
      now_ += apart;
      if (!policy_.admits(kBytes, began)) continue;
      policy_.note_write(kBytes, began, began + disk_time);
      now_ = std::max(now_, began + disk_time);
      ++count;
    }
    return count;
  }

  BypassPolicy policy_;
  BypassPolicy::Clock::time_point now_{1h};
};

TEST_F(BypassPolicyTest, OnlyABacklogBypasses) {
  EXPECT_EQ(bypassed(1000, 11ms, 500us), 0);
  EXPECT_NEAR(bypassed(1000, 1ms, 500us), 992, 1);
  now_ += 1s;
  EXPECT_EQ(bypassed(7, 1ms, 500us), 0);
}

TEST_F(BypassPolicyTest, ASlowDiskIsLeftAloneForAWhile) {
  EXPECT_NEAR(bypassed(1000, 1ms, 8ms), 13, 1);
  now_ += 9min;
  EXPECT_EQ(bypassed(1000, 1ms, 500us), 0);
  now_ += 1min;
  EXPECT_GT(bypassed(1000, 1ms, 500us), 990);
}

TEST_F(BypassPolicyTest, AFastDiskMayPauseButNotStaySlow) {
  bypassed(10'000, 1ms, 500us);
  EXPECT_EQ(bypassed(1, 1ms, 200ms), 1);
  EXPECT_EQ(bypassed(1000, 1ms, 500us), 1000);
  EXPECT_LT(bypassed(1000, 1ms, 8ms), 50);
}

}  // namespace
}  // namespace rowcast
