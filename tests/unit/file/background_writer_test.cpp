#include "destinations/file/background_writer.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <random>

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

constexpr std::size_t kMemoryLimit = std::size_t{64} << 20;

TEST(BackgroundWriter, WritesBatchesOfAnySizeInOrder) {
  std::mt19937 random(7);
  const auto file = std::make_shared<File>(File::temporary(testing::TempDir()));
  std::string expected;
  BackgroundWriter writer(kMemoryLimit);
  Buffer bytes;
  for (int batch = 0; batch < 100; ++batch) {
    const std::string text(random() % (std::size_t{1} << (14 + random() % 10)), static_cast<char>(batch));
    expected += text;
    bytes.clear();
    bytes.append(text);
    writer.write(file, bytes);
  }
  writer.drain();
  std::string written(expected.size() + 1, '\0');
  written.resize(file->read_at(0, written.data(), written.size()));
  EXPECT_TRUE(written == expected);
}

TEST(BackgroundWriter, WritesAllOfABacklogBeforeItEnds) {
  for (const std::size_t limit : {kMemoryLimit / 16, kMemoryLimit}) {
    std::mt19937 random(11);
    const auto file = std::make_shared<File>(File::temporary(testing::TempDir()));
    std::string expected = "an earlier run\n";
    file->write(expected);
    {
      BackgroundWriter writer(limit);
      Buffer bytes;
      while (expected.size() < 40'000'000) {
        bytes.clear();
        while (bytes.size() < BackgroundWriter::batch_bytes(limit))
          bytes.append(std::string(random() % 400'000, static_cast<char>(random())));
        expected += bytes.text();
        writer.write(file, bytes);
        if (random() % 8 == 0) writer.drain();
      }
    }
    Buffer written;
    file->append_to(written, 0, file->size().value_or(0));
    EXPECT_TRUE(written.text() == expected);
  }
}

TEST(BackgroundWriter, WritesNothingAfterAFailure) {
  const auto full = std::make_shared<File>(File::open("/dev/full", O_WRONLY));
  const auto file = std::make_shared<File>(File::temporary(testing::TempDir()));
  BackgroundWriter writer(kMemoryLimit);
  const auto write = [&](const std::shared_ptr<File>& to, std::size_t size) {
    Buffer bytes;
    bytes.append(std::string(size, 'x'));
    writer.write(to, bytes);
  };
  write(full, 300'000);
  EXPECT_THROW(writer.drain(), Error);
  EXPECT_THROW(write(file, 10), Error);
  EXPECT_THROW(write(file, 300'000), Error);
  EXPECT_EQ(file->size(), 0);
}

}  // namespace
}  // namespace rowcast
