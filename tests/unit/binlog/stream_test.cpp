#include <gtest/gtest.h>
#include <libdeflate.h>
#include <zstd.h>

#include <random>

#include "rowcast/binlog/event_checker.h"
#include "rowcast/binlog/group_reader.h"

namespace rowcast {
namespace {

template <typename T>
std::string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string event_bytes(EventType type, const std::string& body, std::size_t trailer = 0) {
  const auto size = static_cast<std::uint32_t>(EventHeader::kSize + body.size() + trailer);
  return raw(0U) + raw(type) + raw(1U) + raw(size) + raw(0U) + raw<std::uint16_t>(0) + body;
}

std::string query_body(std::string_view sql) { return std::string(14, '\0').append(sql); }

std::string payload_body(const std::string& events) {
  std::string packed(ZSTD_compressBound(events.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), events.data(), events.size(), 1));
  return std::string("\x02\x01\x00\x00", 4) + packed;
}

TEST(EventChecker, NoticesEveryFlippedBit) {
  std::string bytes = event_bytes(EventType::kXid, raw(42UL), 4);
  bytes += raw(libdeflate_crc32(0, bytes.data(), bytes.size()));
  EXPECT_EQ(as_text(EventChecker().check(as_bytes(bytes)).body), raw(42UL));
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_THROW(EventChecker().check(as_bytes(damaged)), DecodeError) << bit;
  }
}

TEST(StreamLocator, CountsPastFourGibibytesAndThroughZeroPositions) {
  constexpr std::uint64_t kWrap = std::uint64_t{1} << 32;
  const struct {
    std::uint32_t header_end;
    std::uint64_t want_end;
  } steps[] = {
      {0xffffffce, kWrap - 50}, {50, kWrap + 50}, {0, kWrap + 150}, {0, kWrap + 250}, {900, kWrap + 900}};
  StreamLocator locator({"binlog.000001", kWrap - 150});
  for (const auto& step : steps) {
    Event event{{.type = EventType::kTableMap, .size = 100, .end_offset = step.header_end}};
    ASSERT_TRUE(locator.locate(event));
    EXPECT_EQ(event.end_offset, step.want_end);
    EXPECT_EQ(event.offset, step.want_end - 100);
  }
  Event heartbeat{{.type = EventType::kHeartbeat, .size = 40, .end_offset = 7}};
  EXPECT_FALSE(locator.locate(heartbeat));
  EXPECT_EQ(locator.next().offset, kWrap + 900);
}

TEST(PayloadReader, GivesBackRandomEventsAndRefusesACutPayload) {
  std::mt19937 random(4);
  std::vector<std::string> bodies;
  std::string events;
  for (int i = 0; i < 40; ++i) {
    bodies.emplace_back(random() % (i % 8 == 0 ? 400'000 : 300), static_cast<char>(i));
    events += event_bytes(EventType::kWriteRows, bodies.back());
  }
  const std::string body = payload_body(events);
  const auto read_all = [](std::string_view payload) {
    PayloadReader reader;
    reader.open({.body = as_bytes(payload)});
    std::vector<std::string> read;
    for (Event event; reader.next(event);) read.emplace_back(as_text(event.body));
    return read;
  };
  EXPECT_EQ(read_all(body), bodies);
  for (std::size_t kept = 5; kept < body.size(); kept += 37) {
    EXPECT_THROW(read_all(std::string_view(body).substr(0, kept)), DecodeError) << kept;
  }
}

class Groups : public testing::Test {
 protected:
  void add(EventType type, const std::string& body = {}, std::uint16_t flags = 0) {
    batch_.add("binlog.000001", {{.type = type, .flags = flags}, as_bytes(body), offset_, offset_ + 10});
    offset_ += 10;
  }

  // The offsets at which groups end.
  std::vector<std::uint64_t> boundaries() {
    GroupReader reader({}, GroupReader::Payloads::kOpened);
    std::vector<std::uint64_t> ends;
    reader.read(batch_, [&](const Step& step, const Event&) {
      if (step.kind == Step::Kind::kBoundary) ends.push_back(reader.tracker().position().at.offset);
      return true;
    });
    return ends;
  }

 private:
  EventBatch batch_;
  std::uint64_t offset_ = 0;
};

TEST_F(Groups, EndAtCommitsAndLoneStatementsOnly) {
  add(EventType::kAnonymousGtid);
  add(EventType::kQuery, query_body("DROP TABLE t"));
  add(EventType::kQuery, query_body("BEGIN"));
  add(EventType::kQuery, query_body("CREATE TABLE t (a INT)"));
  add(EventType::kQuery, query_body("ROLLBACK TO `a`"));
  add(EventType{200}, "", EventHeader::kIgnorable);
  add(EventType::kQuery, query_body("COMMIT"));
  add(EventType::kAnonymousGtid);
  add(EventType::kTransactionPayload, payload_body(event_bytes(EventType::kQuery, query_body("BEGIN")) +
                                                   event_bytes(EventType::kXid, raw(1UL))));
  EXPECT_EQ(boundaries(), (std::vector<std::uint64_t>{20, 70, 90}));
}

TEST_F(Groups, ALostCommitIsDamage) {
  add(EventType::kAnonymousGtid);
  add(EventType::kQuery, query_body("BEGIN"));
  add(EventType::kAnonymousGtid);
  EXPECT_THROW(boundaries(), DamagedBinlog);
}

TEST_F(Groups, RowsOutsideATransactionAreDamage) {
  add(EventType::kWriteRows);
  EXPECT_THROW(boundaries(), DamagedBinlog);
}

}  // namespace
}  // namespace rowcast
