#pragma once
#include <deque>
#include <map>

#include "rowcast/mysql/table_reader.h"

namespace rowcast {

// The keys of one table that the stream has changed lately.
class TouchLog {
 public:
  // Whether the last change gave consumers the whole row, or its end. If not, they need a copy still.
  using Touches = std::map<KeyLiterals, bool>;

  // `group` is where the transaction starts in the binlog.
  void note(const Coordinates& group, const KeyLiterals& key, bool is_whole);
  // For a change that has cascaded to rows of any table. The copy corrects the rows that missed it.
  void note_cascade(const Coordinates& group, std::uint64_t seqno);
  // For a change whose key is unknown.
  void spoil() {
    transactions_.clear();
    is_spoilt_ = true;
  }
  // A spoilt log lacks changes, so nothing that has been read since it began can be trusted.
  [[nodiscard]] bool is_spoilt() const { return is_spoilt_; }

  // The changes that a SELECT of that Visibility may have missed.
  // The others are forgotten, since no later one can miss them.
  [[nodiscard]] Touches missed_by(const Coordinates& end, std::uint64_t unsure);
  // The seqno of the first cascade that is not forgotten, or the highest number if there is none.
  [[nodiscard]] std::uint64_t first_cascade() const;

 private:
  struct Touched {
    Coordinates start;
    std::vector<std::pair<KeyLiterals, bool>> keys;
    std::uint64_t first_cascade = UINT64_MAX;
  };

  std::deque<Touched> transactions_;
  std::size_t bytes_ = 0;
  bool is_spoilt_ = false;
};

}  // namespace rowcast
