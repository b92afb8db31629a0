#pragma once
#include <array>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "../tracking/schema_tracker.h"
#include "rowcast/replicator/pipeline_config.h"
#include "transaction.h"

namespace rowcast {

// Compiles each distinct TABLE_MAP once, and again only when its table's definition changes.
class TableCache {
 public:
  struct Entry {
    TableName name;
    std::string body;     // Of the TABLE_MAP.
    bool wanted = false;  // Whether the filter lets any of its rows through.
    bool is_state = false;
    bool has_unconfirmed_labels = false;
    std::shared_ptr<CapturedTable> captured;
    std::uint64_t generation = 0;  // Of the schema when `captured` was last found good.
    std::shared_ptr<CapturedTable> cascading;
    std::uint64_t cascading_generation = 0;
  };

  TableCache(SchemaTracker& schema, const PipelineConfig& config)
      : schema_(schema),
        filter_(config.filter),
        transforms_(config.transforms),
        names_(config.transforms.names(), config.filter),
        feeds_copy_(config.output_ddl == DdlAudience::kCopy) {}

  // The entry holds until trim().
  Entry& find(const TableMapHead& head, Bytes body);

  [[nodiscard]] bool is_current(const Entry& entry) const { return entry.generation == schema_.generation(); }
  // Compiles the entry for the schema as it is. Throws Undeliverable.
  void refresh(Entry& entry, ServerVersion server, const Place& place);
  // Learns the unconfirmed labels that the event's rows hold, and compiles the entry again if need be.
  void confirm_labels(Entry& entry, const Event& rows, const Place& place);

  // Returns the table that passes the entry's rows which cascade into a copy, or null if none can. Throws
  // Undeliverable.
  const std::shared_ptr<CapturedTable>& cascading(Entry& entry, const GroupTracker& tracker,
                                                  const Event& rows) {
    if (feeds_copy_ && entry.cascading_generation != schema_.generation())
      find_cascades(entry, Place::of(tracker, rows));
    return entry.cascading;
  }

  // Whether the text of a statement that writes these tables may hold a value that is not to be published.
  [[nodiscard]] bool may_show_hidden(std::string_view query, const std::vector<const Entry*>& written) const;

  // A copy has to hear of writes to the tables that it leaves out, since a MERGE table shares their rows.
  void note_ignored_rows(const Entry& entry) {
    if (feeds_copy_) ignored_.insert(entry.name);
  }
  [[nodiscard]] std::set<TableName> take_ignored() { return std::exchange(ignored_, {}); }

  // Keeps the maps of altered and dropped tables from piling up.
  void trim();

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  using Entries = std::unordered_map<std::string, Entry, TextHash, std::equal_to<>>;

  void find_cascades(Entry& entry, const Place& place);

  static constexpr std::size_t kSpareEntries = 1024;
  static constexpr std::size_t kRecentIds = 8192;

  SchemaTracker& schema_;
  const Filter& filter_;
  const Transforms& transforms_;
  DistinctNames names_;
  bool feeds_copy_;
  std::set<TableName> ignored_;
  Entries entries_;
  std::array<Entries::value_type*, kRecentIds> by_table_id_{};
  std::size_t trim_above_ = kSpareEntries;
};

}  // namespace rowcast
