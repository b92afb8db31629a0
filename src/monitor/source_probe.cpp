#include "source_probe.h"

#include <condition_variable>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/replicator/backlog.h"

namespace rowcast::monitor {

using namespace std::chrono_literals;

class SourceProbe::Work {
 public:
  Work(std::shared_ptr<const PipelineMetrics> pipeline, std::string state_database)
      : pipeline_(std::move(pipeline)), state_database_(std::move(state_database)) {}

  void run() {
    do {
      try {
        look();
      } catch (const std::exception& failure) {
        log::debug("Cannot measure the lag: {}", failure.what());
        seen_.failure = failure.what();
        source_.reset();
        pause(1s);
      }
    } while (pause(0ms));
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    wake_.notify_all();
  }

  LagSample lag_sample() {
    const std::lock_guard lock(mutex_);
    return shown_;
  }

 private:
  // Returns false once it is to stop.
  bool pause(Clock::duration time) {
    std::unique_lock lock(mutex_);
    shown_ = seen_;
    return !wake_.wait_for(lock, time, [&] { return stopped_; });
  }

  void look() {
    const PipelineMetrics::State state = pipeline_->state();
    if (!state.source) {
      seen_.answered = Clock::now();
      pause(100ms);
      return;
    }
    if (!seen_.first_asked) {
      seen_.first_asked = Clock::now();
      pause(0ms);
    }
    if (!source_ || model_ != state.source) source_ = (model_ = state.source)->twin();
    const Clock::time_point asked = Clock::now();
    const Position end = source_->end();
    seen_.answered = Clock::now();
    seen_.failure.clear();
    if (asked >= next_survey_) survey(state.delivered);
    // A change on its way is no lag, so it gets until the next look to arrive.
    while (!pipeline_->state().delivered.has_reached(end)) {
      if (Clock::now() - asked >= 1s || !pause(100ms)) return note_behind(end);
    }
    seen_.in_step = seen_.waiting_since = asked;
    seen_.bytes_behind = 0;
    pause(asked + 1s - Clock::now());
  }

  void note_behind(const Position& end) {
    const PipelineMetrics::State state = pipeline_->state();
    if (state.delivered_time != 0) raise_waiting_since(server_epoch_ + state.delivered_time * 1s);
    const Coordinates& at = state.delivered.at;
    if (state.delivered.server != end.server || at.file.empty()) return;
    std::uint64_t bytes = 0;
    for (const Coordinates& file : at.file == end.at.file ? std::vector{end.at} : source_->files()) {
      if (at < file) bytes += file.offset - (file.file == at.file ? at.offset : 0);
    }
    seen_.bytes_behind = bytes;
  }

  // This reads from the binlog, so it is done seldom.
  void survey(const Position& delivered) {
    next_survey_ = Clock::now() + 30s;
    const std::string now = source_->sql().query("SELECT UNIX_TIMESTAMP()").at(0).at(0).value_or("");
    server_epoch_ = Clock::now() - parse_integer<std::int64_t>(now).value_or(0) * 1s;
    try {
      const Backlog backlog = measure_backlog(*source_, delivered, state_database_);
      seen_.until_purge = backlog.until_purge;
      if (backlog.lag > 0s) raise_waiting_since(Clock::now() - backlog.lag);
    } catch (const BinlogRefused& refusal) {
      log::debug("The delivered position is no longer in the binlog: {}", refusal.what());
      seen_.until_purge = 0s;
    }
  }

  void raise_waiting_since(Clock::time_point time) {
    seen_.waiting_since = std::min(std::max(seen_.waiting_since.value_or(time), time), Clock::now());
  }

  std::shared_ptr<const PipelineMetrics> pipeline_;
  std::string state_database_;
  std::shared_ptr<const Source> model_;
  std::unique_ptr<Source> source_;
  Clock::time_point server_epoch_;
  Clock::time_point next_survey_;
  LagSample seen_;

  std::mutex mutex_;
  std::condition_variable wake_;
  LagSample shown_;
  bool stopped_ = false;
};

SourceProbe::SourceProbe(std::shared_ptr<const PipelineMetrics> pipeline, std::string state_database)
    : work_(std::make_shared<Work>(std::move(pipeline), std::move(state_database))) {
  std::packaged_task<void()> task([work = work_] { work->run(); });
  ended_ = task.get_future();
  thread_ = std::thread(std::move(task));
}

// A frozen server must not hold up the exit.
SourceProbe::~SourceProbe() {
  work_->stop();
  ended_.wait_for(2s) == std::future_status::ready ? thread_.join() : thread_.detach();
}

LagSample SourceProbe::lag_sample() const { return work_->lag_sample(); }

}  // namespace rowcast::monitor
