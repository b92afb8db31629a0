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
  for (const std::size_t limit : {kMemoryLimit / 16, kMemoryLimit}) {
    std::mt19937 random(11);
    File file = File::temporary(testing::TempDir());
    std::string expected = "an earlier run\n";
    file.write(expected);
    Appender appender(file, file.open_direct());
    const bool could_bypass = appender.can_bypass_cache();
    {
      BackgroundWriter writer(limit);
      Buffer bytes;
      while (expected.size() < 40'000'000) {
        bytes.clear();
        while (bytes.size() < BackgroundWriter::batch_bytes(limit))
          bytes.append(std::string(random() % 400'000, static_cast<char>(random())));
        expected += bytes.text();
        writer.write(appender, bytes);
        if (random() % 8 == 0) writer.drain();
      }
    }
    Buffer written;
    file.append_to(written, 0, file.size().value_or(0));
    EXPECT_TRUE(written.text() == expected);
    EXPECT_EQ(appender.can_bypass_cache(), could_bypass);
  }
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
