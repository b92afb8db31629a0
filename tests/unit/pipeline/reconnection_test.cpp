#include "checkpoint/reconnection.h"

#include <gmock/gmock.h>

namespace rowcast {
namespace {

TEST(Reconnection, PausesGrowToALimitAndItGivesUpAfterItsRetries) {
  log::set_level(log::Level::kError);
  Reconnection reconnection(12);
  std::vector<RetryLoop::Pause> pauses;
  const auto fail_until_given_up = [&] {
    reconnection.loop.run<ConnectionLost>(
        [] { throw ConnectionLost("Lost."); },
        [&](const std::exception& loss, RetryLoop::Pause pause) { reconnection.note_failure(loss, pause); },
        [&](RetryLoop::Pause pause) { pauses.push_back(pause); });
  };
  EXPECT_THAT(fail_until_given_up, testing::ThrowsMessage<Error>(testing::HasSubstr("Gave up after 12")));
  ASSERT_EQ(pauses.size(), 12);
  EXPECT_LT(pauses[0], std::chrono::seconds(1));
  EXPECT_GT(pauses[1], pauses[0]);
  EXPECT_LT(pauses.back(), std::chrono::seconds(5));
  reconnection.reset();
  EXPECT_THROW(fail_until_given_up(), Error);
  EXPECT_EQ(pauses.at(12), pauses[0]);
}

}  // namespace
}  // namespace rowcast
