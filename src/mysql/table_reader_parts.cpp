// The part of TableReader that reads one chunk as several ranges, side by side.
#include <fmt/format.h>

#include <future>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/table_reader.h"

namespace rowcast {
namespace {

std::optional<std::int64_t> number_of(const ReadableTable& table, const KeyLiterals& key) {
  if (key.size() != 1 || !is_integer(table.plan->table->columns[table.key[0]].type)) return std::nullopt;
  return parse_integer<std::int64_t>(key[0]);
}

}  // namespace

// A part that does not reach its end is the chunk's last, since the rows must follow on without a gap. The
// result can be empty before the table's end, if no reader is spare or one has failed.
SnapshotChunk TableReader::read_side_by_side(const ReadableTable& table, const KeyLiterals& after,
                                             std::size_t rows, std::size_t most_rows) {
  const std::vector<SpareReaders::Lease> helpers = spares_.borrow();
  const std::size_t parts = helpers.size() + 1;
  const Limit limit{std::min(most_rows, rows * 4 / 3) / parts, chunk_bytes_ / parts};
  const std::size_t share = limit.rows * 3 / 4;
  const KeyLiterals first_end = helpers.empty() ? KeyLiterals() : end_of_part(table, after, share);
  if (first_end.empty()) return {};

  std::vector<std::future<SnapshotChunk>> later;
  for (KeyLiterals start = first_end; !start.empty();) {
    TableReader* const helper = helpers[later.size()].get();
    KeyRange range{start,
                   later.size() + 1 == helpers.size() ? KeyLiterals() : end_of_part(table, start, share)};
    start = range.until;
    const Limit own{start.empty() ? share : limit.rows, limit.bytes};
    later.push_back(std::async(std::launch::async, [&table, helper, own, range = std::move(range)] {
      return helper->read_part(table, range, own);
    }));
  }
  SnapshotChunk chunk = read_part(table, {after, first_end}, limit);
  for (std::future<SnapshotChunk>& future : later) {
    if (!std::exchange(chunk.is_last, false)) break;
    try {
      const SnapshotChunk part = future.get();
      chunk.rows.append(part.rows);
      chunk.is_last = part.is_last;
    } catch (const Error& failure) {
      log::debug("{} is read on through one connection: {}", table.plan->table->name.quoted(),
                 failure.what());
      spares_.dismiss();
    }
  }
  return chunk;
}

// Returns the key that lies about so many rows after this one, or none if the table ends before that.
KeyLiterals TableReader::end_of_part(const ReadableTable& table, const KeyLiterals& after, std::size_t rows) {
  constexpr double kLargestStep = 1e18;
  if (const auto number = number_of(table, after); number && key_spacing_ > 0) {
    const auto step =
        static_cast<std::int64_t>(std::min(key_spacing_ * static_cast<double>(rows), kLargestStep));
    if (*number < INT64_MAX - step) return {std::to_string(*number + step)};
  }
  link().execute(
      fmt::format("{} {} LIMIT 1 OFFSET {}", table.select_key, in_key_order(table, {after}), rows - 1));
  return last_key_of(table, take_rows(*table.plan, {}));
}

// Where the keys are evenly spread, the next chunk's parts can be worked out without asking the server.
void TableReader::learn_spacing(const ReadableTable& table, const KeyLiterals& after,
                                const SnapshotChunk& chunk) {
  constexpr double kEvenRatio = 1.2;
  const auto first = number_of(table, after);
  const auto last = number_of(table, last_key_of(table, chunk));
  const double spacing = first && last ? (static_cast<double>(*last) - static_cast<double>(*first)) /
                                             static_cast<double>(chunk.rows.count())
                                       : 0;
  const double earlier = std::exchange(last_spacing_, spacing);
  key_spacing_ =
      spacing >= 1 && spacing < earlier * kEvenRatio && earlier < spacing * kEvenRatio ? spacing : 0;
}

}  // namespace rowcast
