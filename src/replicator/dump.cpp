#include "rowcast/replicator/dump.h"

#include <algorithm>
#include <filesystem>

#include "rowcast/base/text.h"
#include "rowcast/io/binlog_file.h"
#include "rowcast/row/unknown_label.h"
#include "search/locate.h"
#include "search/scan.h"
#include "transaction/pipeline.h"

namespace rowcast {
namespace {

// Before MySQL 5.7, a transaction may have no GTID event.
bool may_open_group(EventType type) {
  using enum EventType;
  return type == kGtid || type == kTaggedGtid || type == kAnonymousGtid || type == kMariadbGtid ||
         type == kQuery;
}

class Dump {
 public:
  Dump(const Range& range, const PipelineConfig& config, Producer& producer, Source* source, Position start)
      : producer_(producer),
        history_{.schema = Schema(source != nullptr ? source->lower_case_table_names() : 0),
                 .capture_pending = true},
        start_{.position = std::move(start)},
        pipeline_({config, producer, history_, start_, source, range}) {
    producer.resume({});
  }

  [[nodiscard]] const GroupTracker& tracker() const { return pipeline_.tracker(); }

  // Returns false at the end of the range.
  bool read(EventSource& events) {
    bool more = true;
    EventBatch batch;
    try {
      while (more && next_batch(events, batch)) {
        more = pipeline_.take(batch);
        history_.unsaved.clear();
      }
    } catch (const DamagedBinlog& damage) {
      producer_.flush();
      throw Error("{} Without one, dump the later files on their own.", damage.cause());
    } catch (const UnknownLabel& stop) {
      producer_.flush();
      throw Error("{} Dump the files with the table's CREATE TABLE of that time in --schema_file. {}",
                  stop.cause(), way_past(events, batch));
    } catch (const Undeliverable& stop) {
      producer_.flush();
      throw Error("{} {}", stop.cause(), way_past(events, batch));
    } catch (const Error&) {
      producer_.flush();
      throw;
    }
    producer_.flush();
    return more;
  }

  // Files need not be in order, nor of one server.
  void next_file() {
    Position position = tracker().position();
    position.at = Coordinates();
    position.file_created = 0;
    pipeline_.restart(std::move(position));
  }

 private:
  // A flush waits for the writer, so there is none while events keep coming.
  bool next_batch(EventSource& events, EventBatch& batch) {
    const PopResult result = events.next(batch, std::chrono::milliseconds(100));
    if (result == PopResult::kTimedOut) producer_.flush();
    return result != PopResult::kClosed;
  }

  // Says how a dump gets past the transaction that has failed. `batch` holds the event at which it did.
  std::string way_past(EventSource& events, EventBatch& batch) {
    const Coordinates failed = pipeline_.reader().last_end();
    std::uint64_t last_offset = 0;  // Less than that if the event before was the last of another file.
    for (const Event event : batch) last_offset = event.offset;
    try {
      bool has_passed = false;
      do {
        for (const Event event : batch) {
          if (has_passed && may_open_group(event.header.type)) {
            return fmt::format("To go on after it, give --from={}.",
                               Coordinates{batch.file(), event.offset}.text());
          }
          has_passed = has_passed || event.offset >= failed.offset || failed.offset > last_offset;
        }
      } while (next_batch(events, batch));
    } catch (const Error&) {
      // The first failure is the one to report.
    }
    return "No other transaction follows it in this file.";
  }

  Producer& producer_;
  SchemaHistory history_;
  Checkpoint start_;
  Pipeline pipeline_;
};

void require_comparable(const Bound& bound, const std::vector<std::string>& paths) {
  const auto* coordinates = std::get_if<Coordinates>(&bound);
  if (coordinates == nullptr) return;
  const auto stem = [](const std::filesystem::path& path) { return path.stem().string(); };
  if (std::ranges::count(paths, stem(coordinates->file), stem) > 0) return;
  throw Error("{} is in none of these files, nor before or after them. Name the file as it is called here.",
              coordinates->text());
}

// Whether `next` can be the relay log after `path`. Files without numbers are taken at the user's word.
bool may_follow(const std::filesystem::path& path, const std::filesystem::path& next) {
  const auto number_of = [](const std::filesystem::path& file) {
    return parse_integer<std::uint64_t>(file.extension().string().erase(0, 1));
  };
  const auto number = number_of(path);
  return !number || !number_of(next) || number_of(next) == *number + 1;
}

}  // namespace

void dump_files(const std::vector<std::string>& paths, const Range& range, const PipelineConfig& config,
                Producer& producer) {
  for (const Bound& bound : {range.from, range.to}) require_comparable(bound, paths);
  Dump dump(range, config, producer, nullptr, {});
  for (std::size_t i = 0; i < paths.size(); ++i) {
    BinlogFile file(paths[i]);
    if (!dump.read(file)) break;
    const GroupTracker& tracker = dump.tracker();
    if (!tracker.inside_group()) {
      dump.next_file();
    } else if (!tracker.in_relay_log()) {
      throw Error(
          "{} is cut short inside the transaction at offset {}. Give a whole copy of the file or, if its "
          "server "
          "crashed there, dump the later files on their own.",
          paths[i], tracker.group().start.offset);
    } else if (i + 1 == paths.size() || !may_follow(paths[i], paths[i + 1])) {
      throw Error("The relay log {} ends inside the transaction at {}. Give the next relay log after it.",
                  paths[i], tracker.group().start.text());
    }
  }
  if (range.needs_gtids() && dump.tracker().position().gtids.value_or(GtidSet()).empty()) {
    throw Error("These files have no GTIDs. Give --from and --to as offsets or times.");
  }
}

void dump_server(Source& source, const Range& range, const PipelineConfig& config, Producer& producer) {
  source.connect(nullptr);
  const Position start = start_of_file_with(source, range.from);
  const Position end = source.position_at(source.end().at);
  Dump dump(range, config, producer, &source, start);
  if (dump.read(*source.open({.from = start, .queue_bytes = config.queue_bytes()}))) {
    require_reached(dump.tracker().position(), end);
  }
}

}  // namespace rowcast
