#pragma once
#include <future>

#include "rowcast/mysql/table_reader.h"

namespace rowcast {

// Counts a table's rows at the source, on another thread.
class RowCount {
 public:
  RowCount(const Source& source, TableName table);
  RowCount(const RowCount&) = delete;
  RowCount& operator=(const RowCount&) = delete;
  ~RowCount() { reader_.interrupt(); }

  [[nodiscard]] const TableName& table() const { return table_; }
  // Whether the count is over, and the stream has passed all changes that it has seen.
  [[nodiscard]] bool is_over(const Position& stream);
  // It is empty if the count has failed.
  [[nodiscard]] std::optional<std::uint64_t> rows() const { return result_.rows; }

 private:
  struct Result {
    std::optional<std::uint64_t> rows;
    Position end;
  };

  TableName table_;
  TableReader reader_;
  Result result_;
  std::future<Result> pending_;
};

}  // namespace rowcast
