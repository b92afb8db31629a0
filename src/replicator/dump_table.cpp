#include <unistd.h>

#include <future>
#include <thread>

#include "rowcast/base/progress_meter.h"
#include "rowcast/replicator/dump.h"
#include "snapshot/chunk_writer.h"

namespace rowcast {
namespace {

void copy_rows(TableReader& reader, const ReadableTable& table, Pace pace, ChunkWriter& writer,
               Producer& producer) {
  const auto read_after = [&](KeyLiterals key) {
    return std::async(std::launch::async, [&, after = std::move(key)] {
      std::this_thread::sleep_until(pace.next_read());
      const auto asked = Pace::Clock::now();
      Chunk chunk = reader.read_after(table, after, pace.chunk_rows());
      pace.note_read(asked, chunk.rows.count());
      return chunk;
    });
  };
  ProgressMeter meter(table.plan->table->name.quoted());
  std::uint64_t rows = 0;
  writer.stamp({}, 0, 0);
  writer.send_edge(SnapshotEdge::kStart);
  for (std::future<Chunk> next = read_after({}); next.valid();) {
    const Chunk chunk = next.get();
    if (!chunk.is_last) next = read_after(last_key_of(table, chunk));
    writer.stamp({}, 0, rows + 1);
    rows += writer.send_rows(chunk.rows, {}, nullptr);
    producer.flush();
    if (isatty(STDOUT_FILENO) == 0) meter.show(rows, table.expected_rows);
  }
  writer.send_edge(SnapshotEdge::kComplete);
  producer.flush();
}

}  // namespace

void dump_table(Source& source, const TableName& name, const std::string& where,
                std::uint64_t rows_per_second, const PipelineConfig& config, Producer& producer) {
  source.connect_for_tables();
  TableReader reader(source, config.chunk_bytes());
  try {
    const ReadableTable table = reader.open(name, where, nullptr);
    producer.resume({});
    ChunkWriter writer(table.plan, config.filter, config.transforms, producer, std::nullopt);
    copy_rows(reader, table, Pace(rows_per_second), writer, producer);
  } catch (const QueryError& refusal) {
    throw Error("Cannot read {}: {}.", name.quoted(), refusal.what());
  }
}

}  // namespace rowcast
