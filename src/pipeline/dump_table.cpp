#include <unistd.h>

#include <future>
#include <thread>

#include "dispatcher.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/pipeline/dump.h"
#include "snapshot/snapshot_cutter.h"

namespace rowcast {
namespace {

void copy_rows(TableReader& reader, const ReadableTable& table, RateLimiter rate, SnapshotCutter& cutter,
               Dispatcher& dispatcher, Producer& producer) {
  const auto read_after = [&](KeyLiterals key) {
    return std::async(std::launch::async, [&, after = std::move(key)] {
      std::this_thread::sleep_until(rate.next_read());
      const auto asked = RateLimiter::Clock::now();
      SnapshotChunk chunk = reader.read_range(table, {after}, rate.chunk_rows());
      rate.note_read(asked, chunk.rows.count());
      return chunk;
    });
  };
  ProgressMeter meter(table.plan->table->name.quoted());
  std::uint64_t rows = 0;
  cutter.stamp({});
  cutter.add_marker(SnapshotEdge::kStart, dispatcher.chunk().changes);
  for (std::future<SnapshotChunk> next = read_after({}); next.valid();) {
    SnapshotChunk chunk = next.get();
    if (!chunk.is_last) next = read_after(last_key_of(table, chunk));
    cutter.stamp({.first_seqno = rows + 1});
    cutter.begin_rows(std::move(chunk.rows), {});
    while (!cutter.add_rows(dispatcher.chunk().changes, dispatcher.full_bytes())) dispatcher.submit();
    rows += cutter.rows_added();
    if (chunk.is_last) cutter.add_marker(SnapshotEdge::kComplete, dispatcher.chunk().changes);
    dispatcher.drain();
    producer.flush();
    if (isatty(STDOUT_FILENO) == 0) meter.show(rows, table.expected_rows);
  }
}

}  // namespace

void dump_table(Source& source, const TableName& name, const std::string& where,
                std::uint64_t rows_per_second, const PipelineConfig& config, const Outlet& outlet) {
  source.connect_for_tables();
  if (config.transforms.has_table_rules())
    config.transforms.require_fit(Catalogue(source.schema_sql()).table_names(), config.filter);
  TableReader reader(source, config.snapshot_chunk_bytes(), config.snapshot_connections);
  try {
    const ReadableTable table = reader.open(name, where, nullptr);
    outlet.producer.resume({});
    Dispatcher dispatcher(outlet.producer, outlet.formats, config);
    SnapshotCutter cutter(table.plan, config, {});
    copy_rows(reader, table, RateLimiter(rows_per_second), cutter, dispatcher, outlet.producer);
  } catch (const QueryError& refusal) {
    throw Error("Cannot read {}: {}.", name.quoted(), refusal.what());
  }
}

}  // namespace rowcast
