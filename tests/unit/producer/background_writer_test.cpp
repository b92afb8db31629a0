#include "producer/lines/background_writer.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <random>

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

constexpr std::size_t kMemoryLimit = std::size_t{64} << 20;

TEST(BackgroundWriter, WritesBatchesOfAnySizeInOrder) {
  std::mt19937 random(7);
  File file = File::temporary(testing::TempDir());
  Appender appender(file, file.open_direct());
  std::string expected;
  BackgroundWriter writer(kMemoryLimit);
  Buffer bytes;
  for (int batch = 0; batch < 100; ++batch) {
    const std::string text(random() % (std::size_t{1} << (14 + random() % 10)), static_cast<char>(batch));
    expected += text;
    bytes.clear();
    bytes.append(text);
    writer.write(appender, bytes);
  }
  writer.drain();
  std::string written(expected.size() + 1, '\0');
  written.resize(file.read_at(0, written.data(), written.size()));
  EXPECT_TRUE(written == expected);
}

TEST(BackgroundWriter, WritesAllOfABacklogBeforeItEnds) {
  constexpr std::size_t kBatchBytes = 1'000'003;
  File file = File::temporary(testing::TempDir());
  Appender appender(file, file.open_direct());
  {
    BackgroundWriter writer(kMemoryLimit);
    const std::string text(kBatchBytes, 'x');
    Buffer bytes;
    for (int batch = 0; batch < 30; ++batch) {
      bytes.clear();
      bytes.append(text);
      writer.write(appender, bytes);
    }
  }
  EXPECT_EQ(file.size(), 30 * kBatchBytes);
}

TEST(BackgroundWriter, WritesNothingAfterAFailure) {
  File full = File::open("/dev/full", O_WRONLY);
  File file = File::temporary(testing::TempDir());
  Appender to_full(full);
  Appender to_file(file);
  BackgroundWriter writer(kMemoryLimit);
  const auto write = [&](Appender& to, std::size_t size) {
    Buffer bytes;
    bytes.append(std::string(size, 'x'));
    writer.write(to, bytes);
  };
  write(to_full, 300'000);
  EXPECT_THROW(writer.drain(), Error);
  EXPECT_THROW(write(to_file, 10), Error);
  EXPECT_THROW(write(to_file, 300'000), Error);
  EXPECT_EQ(file.size(), 0);
}

}  // namespace
}  // namespace rowcast
