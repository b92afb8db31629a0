#include "rowcast/pipeline/dump.h"

#include <algorithm>
#include <filesystem>

#include "dispatcher.h"
#include "replicator/search/locate.h"
#include "replicator/search/scan.h"
#include "rowcast/base/text.h"
#include "rowcast/io/binlog_file.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/row/unknown_label.h"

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
  Dump(const Range& range, const PipelineConfig& config, const Outlet& outlet, Source* source, Position start)
      : producer_(outlet.producer),
        history_{.schema = Schema(source != nullptr ? source->lower_case_table_names() : 0),
                 .capture_pending = true},
        start_{.position = std::move(start)},
        replicator_({config, history_, start_, source, range}),
        dispatcher_(outlet.producer, outlet.formats, config) {
    producer_.resume({});
  }

  [[nodiscard]] const GroupTracker& tracker() const { return replicator_.tracker(); }

  // Returns false at the end of the range.
  bool read(EventSource& events) {
    EventBatch batch;
    try {
      return read_and_flush(events, batch);
    } catch (const DamagedBinlog& damage) {
      flush();
      throw Error("{} Without one, dump the later files on their own.", damage.cause());
    } catch (const UnknownLabel& stop) {
      flush();
      throw Error("{} Dump the files with the table's CREATE TABLE of that time in --schema_file. {}",
                  stop.cause(), way_past(events, batch));
    } catch (const Undeliverable& stop) {
      flush();
      throw Error("{} {}", stop.cause(), way_past(events, batch));
    } catch (const Error&) {
      flush();
      throw;
    }
  }

  // Files need not be in order, nor of one server.
  void next_file() {
    Position position = tracker().position();
    position.at = Coordinates();
    position.file_created = 0;
    replicator_.restart(std::move(position));
  }

 private:
  // An earlier change may yet fail in an encoder, and then that is the failure to report.
  bool read_and_flush(EventSource& events, EventBatch& batch) {
    bool more = true;
    try {
      while (more && next_batch(events, batch)) more = take(batch);
    } catch (const Error&) {
      dispatcher_.settle();
      throw;
    }
    flush();
    return more;
  }

  bool take(const EventBatch& batch) {
    using Pause = Replicator::Pause;
    replicator_.feed(batch);
    for (;;) {
      const Pause pause = replicator_.fill(dispatcher_.chunk(), dispatcher_.full_bytes());
      dispatcher_.submit();
      history_.unsaved.clear();
      if (pause == Pause::kBatchRead || pause == Pause::kRangeEnded) return pause == Pause::kBatchRead;
    }
  }

  void flush() {
    dispatcher_.drain();
    producer_.flush();
  }

  // A flush waits for the writer, so there is none while events keep coming.
  bool next_batch(EventSource& events, EventBatch& batch) {
    PopResult result = PopResult::kTimedOut;
    while ((result = events.next(batch, std::chrono::milliseconds(100))) == PopResult::kTimedOut) flush();
    return result == PopResult::kItem;
  }

  // Says how a dump gets past the transaction that has failed. `batch` is the one that was being read.
  std::string way_past(EventSource& events, EventBatch& batch) {
    const auto advice = [](const Coordinates& from) {
      return fmt::format("To go on after it, give --from={}.", from.text());
    };
    const std::optional<ResumePoint>& failed = dispatcher_.resume_point();
    if (failed && tracker().group().id() != failed->group) return advice(failed->group_end);
    try {
      for (auto event = replicator_.reader().unread();; event = batch.begin()) {
        for (; event != batch.end(); ++event) {
          if (may_open_group((*event).header.type)) return advice({batch.file(), (*event).offset});
        }
        if (!next_batch(events, batch)) break;
      }
    } catch (const Error&) {
      // The first failure is the one to report.
    }
    return "No other transaction follows it in this file.";
  }

  Producer& producer_;
  SchemaHistory history_;
  Checkpoint start_;
  Replicator replicator_;
  Dispatcher dispatcher_;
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
                const Outlet& outlet) {
  for (const Bound& bound : {range.from, range.to}) require_comparable(bound, paths);
  Dump dump(range, config, outlet, nullptr, {});
  for (std::size_t i = 0; i < paths.size(); ++i) {
    BinlogFile file(paths[i]);
    if (!dump.read(file)) break;
    const GroupTracker& tracker = dump.tracker();
    if (!tracker.inside_group()) {
      dump.next_file();
    } else if (!tracker.in_relay_log()) {
      throw Error(
          "{} is cut short inside the transaction at offset {}. Give a whole copy of the file or, if its "
          "server crashed there, dump the later files on their own.",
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

void dump_server(Source& source, const Range& range, const PipelineConfig& config, const Outlet& outlet) {
  source.connect(nullptr);
  if (config.transforms.has_table_rules())
    config.transforms.require_fit(Catalogue(source.schema_sql()).table_names(), config.filter);
  const Position start = start_of_file_with(source, range.from);
  const Position end = source.position_at(source.end().at);
  Dump dump(range, config, outlet, &source, start);
  if (dump.read(*source.open({.from = start, .queue_bytes = config.queue_bytes()}))) {
    require_reached(dump.tracker().position(), end);
  }
}

}  // namespace rowcast
