#include "row_count.h"

#include "rowcast/base/log.h"

namespace rowcast {

RowCount::RowCount(const Source& source, TableName table) : table_(std::move(table)), reader_(source, 0) {
  pending_ = std::async(std::launch::async, [this] {
    try {
      const std::uint64_t rows = reader_.count_rows(table_);
      return Result{rows, reader_.binlog_end()};
    } catch (const Error& failure) {
      log::debug("Cannot count the rows of {}: {}", table_.quoted(), failure.what());
      return Result{};
    }
  });
}

bool RowCount::is_over(const Position& stream) {
  if (pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    result_ = pending_.get();
  return !pending_.valid() && (!result_.rows || stream.has_reached(result_.end));
}

}  // namespace rowcast
