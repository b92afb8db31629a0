#include "rowcast/base/retry_loop.h"

#include <gtest/gtest.h>

#include <vector>

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

const auto kIgnore = [](const auto&...) {};

TEST(RetryLoop, PausesDoubleToTheLimitAndStartOverAfterProgress) {
  RetryLoop retries(RetryLoop::Pause(300));
  std::vector<std::int64_t> pauses;
  const int result = retries.run<BinlogRefused, DecodeError>(
      [&] {
        if (pauses.size() == 5) retries.reset();
        if (pauses.size() < 7) throw DecodeError("again");
        return 42;
      },
      kIgnore, [&](RetryLoop::Pause pause) { pauses.push_back(pause.count()); });
  EXPECT_EQ(result, 42);
  EXPECT_EQ(pauses, (std::vector<std::int64_t>{50, 100, 200, 300, 300, 50, 100}));
  EXPECT_EQ(retries.failures(), 2);
}

TEST(RetryLoop, LetsOtherFailuresThrough) {
  RetryLoop retries;
  EXPECT_THROW(retries.run<DecodeError>([] { throw BinlogRefused("no"); }, kIgnore, kIgnore), BinlogRefused);
  EXPECT_EQ(retries.failures(), 0);
}

TEST(RetryLoop, GivesUpWhenTheHandlerRethrows) {
  RetryLoop retries;
  const auto give_up_at_three = [&](const std::exception&, RetryLoop::Pause) {
    if (retries.failures() == 3) throw;
  };
  EXPECT_THROW(retries.run<DecodeError>([] { throw DecodeError("no"); }, give_up_at_three, kIgnore),
               DecodeError);
  EXPECT_EQ(retries.failures(), 3);
}

}  // namespace
}  // namespace rowcast
