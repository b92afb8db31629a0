#pragma once
#include <random>
#include <string>
#include <vector>

#include "rowcast/mysql/binlog_source.h"

namespace rowcast::fakes {

// The events of a MySQL server that has the table d.t (id BIGINT PRIMARY KEY, v MEDIUMTEXT).
class Binlog {
 public:
  struct Stored {
    std::string file;
    EventType type;
    std::string body;
    std::uint64_t offset;
    std::uint64_t gtid;  // Of the group that it is in.
  };

  Binlog() {
    rotate();
    statement("CREATE DATABASE d CHARSET utf8mb4");
    statement("CREATE TABLE d.t (id BIGINT PRIMARY KEY, v MEDIUMTEXT)");
  }

  void rotate() {
    end_ = {fmt::format("binlog.{:06}", ++files_), Coordinates::kFirstOffset};
    add(EventType::kFormatDescription,
        raw<std::uint16_t>(4) + "8.4.2" + std::string(49, '\0') + "\x13" + std::string(5, '\0'));
  }

  void statement(const std::string& sql) {
    open_group();
    add(EventType::kQuery, std::string(14, '\0') + sql);
  }

  // One transaction with an event for each count of rows. Ids count up from 1.
  void insert(const std::vector<std::size_t>& event_rows, std::size_t value_bytes) {
    statement("BEGIN");
    const std::string table_id("\x01\0\0\0\0\0\0\0", 8);
    add(EventType::kTableMap, table_id + std::string("\x01"
                                                     "d\0\x01t\0\x02\x08\xfc\x01\x03\x02",
                                                     12));
    for (const std::size_t rows : event_rows) {
      std::string body = table_id + raw<std::uint16_t>(2) + "\x02\x03";
      for (std::size_t row = 0; row < rows; ++row) {
        body += '\0' + raw(++rows_) + raw(value_bytes).substr(0, 3);
        body.append(value_bytes, static_cast<char>('a' + rows_ % 26));
      }
      add(EventType::kWriteRows, body);
    }
    add(EventType::kXid, raw(gtids_));
  }

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<Stored>& events() const { return events_; }
  [[nodiscard]] const Coordinates& end() const { return end_; }

  // The transactions that begin before the place.
  [[nodiscard]] GtidSet gtids_before(const Coordinates& at) const {
    GtidSet gtids;
    for (const Stored& event : events_) {
      if (event.type == EventType::kGtid && Coordinates{event.file, event.offset} < at)
        gtids.add(Gtid{.number = event.gtid});
    }
    return gtids;
  }

 private:
  template <typename T>
  static std::string raw(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }

  void open_group() { add(EventType::kGtid, std::string(17, '\0') + raw(++gtids_)); }

  void add(EventType type, std::string body) {
    events_.push_back({end_.file, type, std::move(body), end_.offset, gtids_});
    end_.offset += EventHeader::kSize + events_.back().body.size();
  }

  std::vector<Stored> events_;
  Coordinates end_;
  int files_ = 0;
  std::uint64_t gtids_ = 0;
  std::uint64_t rows_ = 0;
};

// Serves a Binlog in batches of random size, with random idle moments.
class Source final : public BinlogSource {
 public:
  Source(const Binlog& binlog, unsigned seed) : binlog_(binlog), random_(seed) {}

  // The link breaks once, before the event with this index.
  void cut_link_at(std::size_t event) { cut_at_ = event; }

  void connect(const Position* /*position*/) override {}
  [[nodiscard]] Position adopt(Position position) const override { return position; }
  [[nodiscard]] Position end() override { return {.server = "fake", .at = binlog_.end()}; }
  [[nodiscard]] bool gtid_mode() const override { return false; }
  [[nodiscard]] std::string describe() const override { return "a fake source"; }

  [[nodiscard]] std::unique_ptr<EventSource> open(const StreamRequest& request) const override {
    return std::make_unique<Stream>(*this, request.from.at);
  }

 private:
  class Stream final : public EventSource {
   public:
    Stream(const Source& source, Coordinates from) : source_(source), from_(std::move(from)) {}

    PopResult next(EventBatch& batch, std::chrono::milliseconds /*wait*/) override {
      const std::vector<Binlog::Stored>& events = source_.binlog_.events();
      if (source_.random_() % 8 == 0) return PopResult::kTimedOut;
      batch.clear();
      for (std::size_t room = 1 + source_.random_() % 200; next_ < events.size() && room > 0; ++next_) {
        const Binlog::Stored& event = events[next_];
        // A stream begins with the description of its file, wherever in it the position lies.
        const bool describes = event.type == EventType::kFormatDescription && event.file == from_.file;
        if (Coordinates{event.file, event.offset} < from_ && !describes) continue;
        if (!batch.empty() && (next_ == source_.cut_at_ || event.file != batch.file())) break;
        if (next_ == source_.cut_at_) {
          source_.cut_at_ = SIZE_MAX;
          throw ConnectionLost("The link is cut.");
        }
        batch.add(event.file, {{.timestamp = 1, .type = event.type},
                               as_bytes(event.body),
                               event.offset,
                               event.offset + EventHeader::kSize + event.body.size()});
        --room;
      }
      return batch.empty() ? PopResult::kClosed : PopResult::kItem;
    }

   private:
    const Source& source_;
    Coordinates from_;
    std::size_t next_ = 0;
  };

  const Binlog& binlog_;
  mutable std::mt19937 random_;
  mutable std::size_t cut_at_ = SIZE_MAX;
};

}  // namespace rowcast::fakes
