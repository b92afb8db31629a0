#include "table_prefetch.h"

#include "rowcast/base/log.h"

namespace rowcast {
namespace {

template <typename Future>
bool is_ready(const Future& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

TablePrefetch::~TablePrefetch() {
  if (is_busy()) readers_.dismiss();
}

bool TablePrefetch::is_busy() const {
  return !std::ranges::all_of(workers_, [](const std::future<void>& worker) { return is_ready(worker); });
}

void TablePrefetch::request(const TableName& current, const std::vector<TableName>& later,
                            const StreamPlace& stream) {
  entries_.erase(entries_.begin(), entries_.upper_bound(schema_.key_of(current)));
  if (later.empty() || entries_.size() > kBatchTables / 2 || is_busy()) return;
  workers_.clear();
  std::vector<SpareReaders::Lease> leases = readers_.borrow();
  if (leases.empty()) return;
  std::vector<std::vector<Order>> orders(leases.size());
  for (auto name = later.begin(); name != later.end() && entries_.size() < kBatchTables; ++name) {
    const TableName key = schema_.key_of(*name);
    if (entries_.contains(key)) continue;
    Order& order = orders[entries_.size() % orders.size()].emplace_back(Order{*name, schema_.find(*name)});
    if (consumer_ == Consumer::kMessages) order.later.assign(name + 1, later.end());
    entries_[key] = {order.reading.get_future().share(), stream.position.at, Clock::now()};
  }
  for (std::size_t i = 0; i < leases.size(); ++i) {
    if (orders[i].empty()) continue;
    workers_.push_back(std::async(std::launch::async,
                                  [this, lease = std::move(leases[i]), own = std::move(orders[i])]() mutable {
                                    work(*std::exchange(lease, nullptr), own);
                                  }));
  }
}

// A failure is met again when the table's turn comes, and is reported then.
void TablePrefetch::work(TableReader& reader, std::vector<Order>& orders) const {
  std::optional<Visibility> visibility;
  LaterRows later_rows;
  bool is_lost = false;
  for (Order& order : orders) {
    std::shared_ptr<Reading> reading;
    try {
      if (!is_lost && !visibility) visibility = reader.visibility();
      if (!is_lost && visibility)
        reading = std::make_shared<Reading>(
            Reading{read_head(reader, order, later_rows), *visibility, reader.binlog_end()});
    } catch (const std::exception& failure) {
      log::debug("{} cannot be read before its turn: {}", order.name.quoted(), failure.what());
      is_lost = !visibility || dynamic_cast<const ConnectionLost*>(&failure) != nullptr;
      if (is_lost) readers_.dismiss();
    }
    order.reading.set_value(std::move(reading));
  }
}

TableHead TablePrefetch::read_head(TableReader& reader, const Order& order, LaterRows& later_rows) const {
  TableHead head{reader.describe(order.name, "", order.tracked)};
  ReadableTable& table = head.table;
  // A write to a MERGE table changes its members, though the stream does not name them.
  if (table.key.empty() || (consumer_ == Consumer::kCopy && !table.has_read_views)) {
    reader.require_access(order.name, "");
    table.expected_rows = reader.estimate_rows(order.name);
    return head;
  }
  SnapshotChunk chunk = reader.read_first_rows(table, table_bytes_);
  table.expected_rows = chunk.is_last ? chunk.rows.count() : reader.estimate_rows(order.name);
  head.rows_follow = later_rows.follow(chunk, order.later, reader);
  if (chunk.rows.bytes() <= 2 * table_bytes_) head.chunk = std::move(chunk);
  return head;
}

bool TablePrefetch::is_pending(const TableName& name, const StreamPlace& stream) const {
  const auto entry = entries_.find(schema_.key_of(name));
  if (entry == entries_.end()) return false;
  const auto& reading = entry->second.reading;
  return !is_ready(reading) || (reading.get() && !stream.position.has_reached(reading.get()->end));
}

std::optional<TableHead> TablePrefetch::take(const TableName& name, const StreamPlace& stream) {
  // Some changes do not show in the stream, such as a cascade in messages, so old rows are not worth the
  // risk.
  constexpr std::chrono::seconds kMostAge(3);
  const auto node = entries_.extract(schema_.key_of(name));
  if (!node) return std::nullopt;
  const Entry& entry = node.mapped();
  Reading* const reading = entry.reading.get().get();
  if (reading == nullptr) return std::nullopt;
  const bool is_covered =
      reading->visibility.end >= entry.watched_from && reading->visibility.unsure(stream.position) == 0;
  if (entry.is_touched || !is_covered || Clock::now() - entry.asked > kMostAge) reading->head.chunk.reset();
  return std::move(reading->head);
}

void TablePrefetch::note_write(const TableName& table) {
  if (entries_.empty()) return;
  if (const auto entry = entries_.find(schema_.key_of(table)); entry != entries_.end())
    entry->second.is_touched = true;
}

void TablePrefetch::note_cascade() {
  for (auto& entry : entries_) entry.second.is_touched = true;
}

void TablePrefetch::forget_if(const std::function<bool(const TableName&)>& is_redefined) {
  std::erase_if(entries_, [&](const auto& entry) { return is_redefined(entry.first); });
}

}  // namespace rowcast
