#include "producer/lines/appender.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace rowcast {
namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20;

void append_past_cache(Appender& appender, std::string_view text) {
  Buffer lines;
  lines.append(text);
  appender.append_past_cache(lines);
}

class AppenderTest : public testing::Test {
 protected:
  ~AppenderTest() override { std::filesystem::remove(path_); }

  [[nodiscard]] File open() const { return File::open(path_, O_RDWR | O_CREAT | O_APPEND); }
  [[nodiscard]] std::string contents() const { return read_whole_file(path_, SIZE_MAX); }

  std::string path_ = testing::TempDir() + "appender-" + std::to_string(::getpid());
  File file_ = open();
  // On a file system without direct writes, the same bytes go through the cache.
  Appender appender_{file_, file_.open_direct().value_or(open())};
};

TEST_F(AppenderTest, TheFileIsAlwaysAPrefixAndWholeOnceReleased) {
  std::mt19937 random(3);
  std::string source(6 * kMegabyte, '\0');
  std::ranges::generate(source, [&] { return static_cast<char>(random()); });
  std::string expected = "an earlier run\n";
  file_.write(expected);
  for (int step = 0; step < 150; ++step) {
    const std::size_t to_block_end = -expected.size() % File::kDirectBlockBytes;
    const std::size_t sizes[] = {random() % 100, random() % (3 * kMegabyte), to_block_end,
                                 to_block_end + 2 * kMegabyte - random() % 2 * File::kDirectBlockBytes};
    const std::string_view bytes = std::string_view(source).substr(random() % kMegabyte, sizes[random() % 4]);
    const std::uint64_t before = file_.size().value_or(0);
    expected += bytes;
    const auto way = random() % 6;
    way == 0 ? appender_.append(bytes) : append_past_cache(appender_, bytes);
    if (way == 1) appender_.release();

    Buffer added;
    file_.append_to(added, before, file_.size().value_or(0) - before);
    ASSERT_TRUE(std::string_view(expected).substr(before).starts_with(added.text())) << step;
    ASSERT_LT(expected.size() - before - added.size(), way < 2 ? 1 : File::kDirectBlockBytes) << step;
  }
  appender_.release();
  EXPECT_TRUE(contents() == expected);
  EXPECT_TRUE(appender_.can_bypass_cache());
}

TEST_F(AppenderTest, DoesNotMoveLinesThatWerePlacedForItsEnd) {
  std::string expected = "an earlier run\n";
  file_.write(expected);
  Buffer lines;
  for (const char letter : {'a', 'b', 'c'}) {
    lines.restart_in_huge_page();
    Appender::place(lines, appender_.end());
    const void* const placed = lines.data();
    lines.append(std::string(1'000'003, letter));
    expected += lines.text();
    appender_.append_past_cache(lines);
    EXPECT_EQ(lines.data(), placed);
    EXPECT_EQ(appender_.end(), expected.size());
  }
  appender_.release();
  EXPECT_TRUE(contents() == expected);
  EXPECT_TRUE(appender_.can_bypass_cache());
}

TEST_F(AppenderTest, KeepsLinesWholeInAFileThatItShares) {
  const std::string line = std::string(3 * kMegabyte, 'x') + '\n';
  appender_.append("ours\n");
  open().write("theirs\n");
  append_past_cache(appender_, line);
  EXPECT_TRUE(contents() == "ours\ntheirs\n" + line);
  EXPECT_FALSE(appender_.can_bypass_cache());
}

TEST_F(AppenderTest, StopsIfAnotherProgramHasSplitALine) {
  append_past_cache(appender_, std::string(3 * kMegabyte, 'x') + '\n');
  open().write("theirs\n");
  EXPECT_THAT([&] { appender_.release(); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("at about byte 3145728. Remove that line")));
}

TEST_F(AppenderTest, TheCacheTakesWhatADirectWriteDoesNot) {
  Appender refused(file_, File::open(path_, O_RDONLY));
  const std::string line = std::string(5 * kMegabyte, 'x') + '\n';
  refused.append("first\n");
  append_past_cache(refused, line);
  EXPECT_TRUE(contents() == "first\n" + line);
  EXPECT_FALSE(refused.can_bypass_cache());
}

TEST_F(AppenderTest, GoesOnInAFileThatWasEmptied) {
  append_past_cache(appender_, std::string(2 * kMegabyte, 'x') + "held\n");
  open().truncate(0);
  append_past_cache(appender_, "next\n");
  EXPECT_EQ(contents(), "held\nnext\n");
}

}  // namespace
}  // namespace rowcast
