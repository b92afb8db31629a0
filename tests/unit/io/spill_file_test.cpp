#include "rowcast/io/spill_file.h"

#include <gtest/gtest.h>

#include <random>

namespace rowcast {
namespace {

TEST(SpillFile, EqualsAStringUnderRandomAppendsAndTruncations) {
  std::mt19937 random(17);
  SpillFile file(testing::TempDir());
  std::string expected;
  for (int step = 0; step < 300; ++step) {
    if (random() % 50 == 0) {
      file.clear();
      expected.clear();
    } else if (random() % 4 == 0) {
      expected.resize(random() % (expected.size() + 1));
      file.truncate(expected.size());
    } else {
      const std::string piece(random() % 500, static_cast<char>(step));
      EXPECT_EQ(file.append(piece), expected.size());
      expected += piece;
    }
    Buffer whole;
    for (file.rewind(); file.unread_bytes() > 0;)
      file.read_next(std::min<std::uint64_t>(file.unread_bytes(), 1 + random() % 700), whole);
    ASSERT_EQ(whole.text(), expected) << "step " << step;
    const std::size_t offset = random() % (expected.size() + 1);
    Buffer end;
    file.read_at(offset, expected.size() - offset, end);
    ASSERT_EQ(end.text(), expected.substr(offset)) << "step " << step;
  }
}

TEST(SpillFile, TouchesItsDirectoryOnlyAtTheFirstAppend) {
  SpillFile file("/nonexistent");
  char byte = 0;
  EXPECT_EQ(file.read_some_at(0, &byte, 1), 0);
  EXPECT_THROW(file.append("x"), Error);
}

}  // namespace
}  // namespace rowcast
