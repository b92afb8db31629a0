#pragma once
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/error.h"
#include "rowcast/binlog/gtid.h"

namespace rowcast {

// A place in one server's binlog. One with no file is unknown, and comes before all others.
struct Coordinates {
  static constexpr std::uint64_t kFirstOffset = 4;

  std::string file;
  std::uint64_t offset = 0;

  // From FILE:OFFSET. Empty if the text has another form.
  static std::optional<Coordinates> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  // Files are in the order of their numbers, so 1000000 follows 999999.
  std::strong_ordering operator<=>(const Coordinates& other) const;
  bool operator==(const Coordinates&) const = default;
};

// A boundary between transactions.
struct Position {
  std::string server;  // Whose binlog `at` refers to.
  Coordinates at;
  std::uint32_t file_created = 0;  // Tells the file from a later one of the same name. 0 if unknown.
  std::optional<GtidSet> gtids;    // All before it, if known.
  bool by_gtid = false;            // Whether to resume by `gtids` rather than by `at`.

  // Whether everything before `other` is before this too. False where the two cannot be compared.
  [[nodiscard]] bool has_reached(const Position& other) const;
  [[nodiscard]] std::string text() const;
  bool operator==(const Position&) const = default;
};

// The transaction after the position cannot be delivered, though all before it can. Its cause holds for the
// daemon and for a dump alike. The message adds how the daemon goes on, and a dump names its own way.
class Undeliverable : public Error {
 public:
  struct DaemonRemedy {
    const char* text;
  };
  static constexpr DaemonRemedy kSkip{"To go on without that transaction, run `rowcast seek --skip`."};

  template <typename... Args>
  Undeliverable(DaemonRemedy remedy, fmt::format_string<Args...> cause, Args&&... args)
      : Error("{} {}", fmt::format(cause, std::forward<Args>(args)...), remedy.text), remedy_(remedy) {}
  template <typename... Args>
  explicit Undeliverable(fmt::format_string<Args...> cause, Args&&... args)
      : Undeliverable(kSkip, cause, std::forward<Args>(args)...) {}

  [[nodiscard]] DaemonRemedy daemon_remedy() const { return remedy_; }
  [[nodiscard]] std::string_view cause() const {
    const std::string_view message = what();
    return message.substr(0, message.size() - std::string_view(remedy_.text).size() - 1);
  }

 private:
  DaemonRemedy remedy_;
};

class DamagedBinlog : public Undeliverable {
 public:
  DamagedBinlog(const Coordinates& where, const DecodeError& damage)
      : Undeliverable(DaemonRemedy{"Without one, step over the damage with `rowcast seek`."},
                      "The binlog is damaged at {}: {}. Read an intact copy of it.", where.text(),
                      damage.what()) {}
};

}  // namespace rowcast
