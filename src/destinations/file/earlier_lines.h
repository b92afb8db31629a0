#pragma once
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>

#include "file_tail.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// The lines that a crashed run wrote after its last checkpoint, which keep this run from writing them again.
// The stream's changes are replayed in their order. A snapshot's rows are read again some time later, and a
// few may have changed, so they are looked up in a set.
class EarlierLines {
 public:
  // The file and the format must outlive it.
  EarlierLines(const File& file, const Format& format)
      : file_(&file), format_(format), terminator_(format.framing().terminator) {}

  // The lines between these offsets follow the checkpoint.
  void expect(std::uint64_t start, std::uint64_t end, const Resumption& resumption);
  // Takes what token() gave in an earlier run.
  void expect_snapshot_lines(std::string_view token);
  // Removes those of the batch's `lines` that the file has already.
  void leave_out(const MessageBatch& batch, Buffer& lines);

  // Returns true once, after a line that the replay does not bring.
  [[nodiscard]] bool take_mismatch() { return std::exchange(has_given_up_, false); }
  // Where the lines begin that the replay has yet to reach, if there are any.
  [[nodiscard]] std::optional<std::uint64_t> unreached() const;
  // Says where the snapshot's lines lie that are still expected, so that they outlast another crash.
  [[nodiscard]] std::string token() const;
  // The file has been rotated away. There must be no unreached lines.
  void leave_file();

 private:
  struct Region {
    std::uint64_t start;
    std::uint64_t end;
  };

  [[nodiscard]] LineKind kind_of(std::string_view line) const;
  [[nodiscard]] std::size_t hash_of(std::string_view line) const;
  void match_in_order(std::string_view& lines);
  void keep_snapshot_line(std::string_view line, std::uint64_t offset);
  void leave_out_snapshot_lines(Buffer& lines);
  bool has_snapshot_line(std::string_view line);
  void forget_snapshot_rows();

  const File* file_;
  const Format& format_;
  std::string_view terminator_;
  std::optional<FileTail> tail_;

  bool has_snapshot_ = false;
  bool has_given_up_ = false;
  std::optional<Region> region_;
  std::unordered_multiset<std::size_t> rows_;  // Equal rows of a table without a key have equal hashes.
  std::optional<std::size_t> start_marker_;
  std::optional<std::size_t> complete_marker_;
  std::size_t rows_missed_ = 0;
};

}  // namespace rowcast
