#include "rowcast/io/scheduling.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <chrono>
#include <sstream>
#include <thread>
#include <utility>

namespace rowcast {
namespace {

using namespace std::chrono_literals;

bool kernel_is_at_least(int major, int minor) {
  utsname system{};
  uname(&system);
  std::pair<int, int> version;
  char dot = 0;
  std::istringstream(system.release) >> version.first >> dot >> version.second;
  return version >= std::pair(major, minor);
}

void use_policy(int policy) {
  const sched_param parameters{};
  ASSERT_EQ(sched_setscheduler(0, policy, &parameters), 0);
}

// An older kernel has no slice to report, unless its vendor has added the feature.
TEST(TimeSlices, ShortenForLaterThreadsAndKeepTheNiceness) {
  std::jthread([] {
    constexpr int kNicest = 19;
    use_policy(SCHED_OTHER);
    ASSERT_EQ(setpriority(PRIO_PROCESS, 0, kNicest), 0);
    const bool has_slices = kernel_is_at_least(6, 12) || time_slice() != 0ns;
    ASSERT_NE(time_slice(), kShortTimeSlice);
    ask_for_short_time_slices();
    EXPECT_EQ(getpriority(PRIO_PROCESS, 0), kNicest);
    EXPECT_EQ(sched_getscheduler(0), SCHED_OTHER);
    std::jthread([&] { EXPECT_EQ(time_slice(), has_slices ? kShortTimeSlice : 0us); }).join();
  }).join();
}

TEST(TimeSlices, LeaveABatchThreadAlone) {
  std::jthread([] {
    use_policy(SCHED_BATCH);
    ask_for_short_time_slices();
    EXPECT_EQ(sched_getscheduler(0), SCHED_BATCH);
    EXPECT_NE(time_slice(), kShortTimeSlice);
  }).join();
}

}  // namespace
}  // namespace rowcast
