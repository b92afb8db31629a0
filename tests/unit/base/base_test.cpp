#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <random>
#include <thread>

#include "rowcast/base/bounded_queue.h"
#include "rowcast/base/buffer.h"
#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/base/read_ahead.h"
#include "rowcast/base/server_version.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using namespace std::chrono_literals;

TEST(ByteReader, ReadsPackedIntegersAndRejectsEveryTruncation) {
  const std::pair<std::vector<std::uint8_t>, std::uint64_t> cases[] = {
      {{250}, 250},
      {{252, 0x01, 0x02}, 0x0201},
      {{253, 0x01, 0x02, 0x83}, 0x830201},
      {{254, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, UINT64_MAX},
  };
  for (const auto& [bytes, want] : cases) {
    EXPECT_EQ(ByteReader(bytes).packed("value"), want);
    for (std::size_t kept = 0; kept < bytes.size(); ++kept) {
      EXPECT_THROW((void)ByteReader(Bytes(bytes).first(kept)).packed("value"), DecodeError) << kept;
    }
  }
  const std::vector<std::uint8_t> nine(9, 0xff);
  EXPECT_THROW((void)ByteReader(nine).packed("value"), DecodeError);
  EXPECT_THROW((void)ByteReader(nine).uint_le(9, "value"), DecodeError);
}

TEST(Buffer, BehavesLikeAString) {
  std::mt19937 random(1);
  Buffer buffer;
  std::string model;
  for (int step = 0; step < 2000; ++step) {
    const std::size_t count = random() % (model.size() + 1);
    if (random() % 4 == 0) {
      buffer.drop_front(count);
      model.erase(0, count);
    } else {
      const std::string added(random() % 300, static_cast<char>(step));
      buffer.append(added);
      model += added;
    }
    ASSERT_EQ(buffer.text(), model);
  }
  buffer.reset(10);
  EXPECT_EQ(buffer.capacity(), 10U);
}

TEST(ServerVersion, ReadsBothFlavours) {
  EXPECT_EQ(ServerVersion::parse("8.4.2"), (ServerVersion{false, 80402}));
  EXPECT_EQ(ServerVersion::parse("5.7.20-log"), (ServerVersion{false, 50720}));
  EXPECT_EQ(ServerVersion::parse("10.11.6-MariaDB-0+deb12u1"), (ServerVersion{true, 101106}));
}

TEST(Text, KeepsAValueOnOneLine) { EXPECT_EQ(printable("a\nb\x1b[0m é"), "a\\x0ab\\x1b[0m é"); }

TEST(BoundedQueue, KeepsOrderAndItsLimitUnderRandomSizes) {
  constexpr int kItems = 5000;
  constexpr std::size_t kLimit = 100;
  constexpr std::size_t kLargest = 150;
  BoundedQueue<std::pair<int, std::size_t>> queue(kLimit);
  std::atomic<std::size_t> pushed_bytes = 0;
  std::thread writer([&] {
    std::mt19937 random(2);
    for (int i = 0; i < kItems; ++i) {
      const std::size_t bytes = random() % 20 == 0 ? kLargest : random() % 40;
      std::pair item(i, bytes);
      queue.push(item, bytes);
      pushed_bytes += bytes;
    }
    queue.close();
  });
  std::size_t popped_bytes = 0;
  int next = 0;
  for (std::pair<int, std::size_t> item; queue.pop(item, 1min) == PopResult::kItem; ++next) {
    EXPECT_EQ(item.first, next);
    popped_bytes += item.second;
    EXPECT_LE(pushed_bytes, popped_bytes + kLargest);
  }
  writer.join();
  EXPECT_EQ(next, kItems);
}

TEST(BoundedQueue, DeliversAFailureAfterTheItemsBeforeIt) {
  BoundedQueue<int> queue(10);
  int item = 7;
  EXPECT_EQ(queue.pop(item, 0ms), PopResult::kTimedOut);
  ASSERT_TRUE(queue.push(item, 1));
  queue.close(std::make_exception_ptr(Error("lost")));
  EXPECT_EQ(queue.pop(item, 0ms), PopResult::kItem);
  EXPECT_EQ(item, 7);
  EXPECT_THROW(queue.pop(item, 0ms), Error);
}

TEST(BoundedQueue, ClosingReleasesAWriterThatWaits) {
  BoundedQueue<int> queue(10);
  int item = 1;
  ASSERT_TRUE(queue.push(item, 10));
  auto pushed = std::async(std::launch::async, [&] { return queue.push(item, 1); });
  EXPECT_EQ(pushed.wait_for(20ms), std::future_status::timeout);
  queue.close();
  EXPECT_FALSE(pushed.get());
}

TEST(ReadAhead, GivesAStreamInPiecesOfAnySize) {
  std::mt19937 random(5);
  std::string stream(100'000, '\0');
  for (char& byte : stream) byte = static_cast<char>(random());
  std::size_t fetched = 0;
  const auto fetch = [&](char* into, std::size_t most) {
    const std::size_t count = stream.copy(into, 1 + random() % most, fetched);
    fetched += count;
    return count;
  };
  ReadAhead input;
  std::string taken;
  for (std::size_t count = 0; input.fill(count, 100, fetch); count = random() % 500)
    taken += as_text(input.take(count));
  EXPECT_TRUE(taken + std::string(as_text(input.unread())) == stream);
}

}  // namespace
}  // namespace rowcast
