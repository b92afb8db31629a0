#include "rowcast/apply/apply.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "message_applier.h"
#include "message_log.h"
#include "rowcast/base/log.h"
#include "rowcast/base/retry_loop.h"
#include "rowcast/io/file.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/json_string.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

using namespace std::chrono_literals;

// Keeps the messages of the open batch, so that any failure of the target is a matter of applying them again.
class ApplyRun {
 public:
  ApplyRun(const ApplyConfig& config, const std::atomic<bool>& stop) : config_(config), stop_(stop) {
    connect();
    InputConfig input = config.input;
    input.last_done = [this](const std::string& stream) {
      std::optional<InputPosition> position;
      with_retries([&] { position = applier_->last_done(stream); });
      return position;
    };
    input_ = open_input(input);
    log::info("Applying {} to {}.", config.input.url, config.copy.url.shown());
  }

  void run() {
    InputMessage message;
    stop_if_stale();
    if (const auto mark = input_->start_mark()) {
      with_retries([&] {
        applier_->start_at(*mark);
        applier_->commit();
      });
    }
    for (PopResult result{}; !stop_ && (result = input_->next(message, log_.count() == 0 ? 200ms : 10ms)) !=
                                           PopResult::kClosed;) {
      if (result == PopResult::kItem) {
        if (log_.count() == 0) batch_began_ = Clock::now();
        log_.append(message);
        ++messages_;
        with_retries([&] { applier_->apply(message); });
      }
      if (result != PopResult::kItem || applier_->has_halted()) stop_if_stale();
      const bool is_due = log_.count() >= config_.cadence.batch_rows ||
                          Clock::now() - batch_began_ >= config_.cadence.timeout;
      if (log_.count() == 0 || !is_due || (result == PopResult::kItem && applier_->awaits_insert())) continue;
      applier_->limit_waits(*input_);
      if (!applier_->is_inside_transaction()) commit();
    }
    stop_if_stale();
    if (!stop_) with_retries([&] { applier_->on_end_of_input(); });
    if (applier_->is_inside_transaction() && stop_)
      return log::info("Stopped inside a transaction, which is left for the next run.");
    if (applier_->is_inside_transaction())
      log::warn("The input ends inside a transaction, so the copy has only a part of that.");
    commit();
    log::info("Read {} messages{}.", messages_,
              dead_letters_ > 0 ? fmt::format(", of which {} became dead letters", dead_letters_) : "");
  }

 private:
  using Clock = std::chrono::steady_clock;
  // A replay of one message at a time finds the one that is bad.
  enum class Replay { kAsOneBatch, kOneByOne };

  // A target that cannot be reached at the start is more likely a mistake than an outage.
  void connect() {
    try {
      applier_.emplace(config_);
    } catch (const sql::TargetBusy&) {
      with_retries([] {});
    }
  }

  // It acknowledges nothing, since the input has given a message that was not applied.
  void stop_if_stale() {
    if (applier_->stale_tables().empty()) return;
    with_retries([&] { applier_->commit(); });
    throw Error("{}", applier_->stale_tables().explain());
  }

  void commit() {
    input_->confirm();
    std::map<std::string, InputPosition> positions;
    with_retries([&] { positions = applier_->commit(); });
    log_.clear();
    given_up_.clear();
    for (const auto& [stream, position] : positions) input_->acknowledge(stream, position);
  }

  // After a failure, the log is applied again and then the work is repeated. That is harmless for a message
  // in the log, because the applier skips what it has done.
  void with_retries(const std::function<void()>& work) {
    Replay replay = Replay::kAsOneBatch;
    const auto attempt = [&] {
      for (;; applier_.reset()) {
        try {
          if (!applier_) start_again(replay);
          return work();
        } catch (const DecodeError&) {
          if (std::exchange(replay, Replay::kOneByOne) == Replay::kOneByOne) throw;
        } catch (const sql::TargetRefused&) {
          if (std::exchange(replay, Replay::kOneByOne) == Replay::kOneByOne) throw;
        }
      }
    };
    RetryLoop().run<sql::TargetLost>(attempt, [&](const std::exception& loss, RetryLoop::Pause pause) {
      if (stop_) throw;
      log::warn("{} Trying again in {} ms.", loss.what(), pause.count());
      applier_.reset();
    });
  }

  void start_again(Replay replay) {
    applier_.emplace(config_);
    std::uint64_t whole = 0;  // How many messages make up whole transactions.
    std::uint64_t index = 0;
    std::optional<std::string> failure;
    log_.for_each([&](const InputMessage& message) {
      if (failure) return;
      ++index;
      if (given_up_.contains(index)) return applier_->pass_over(message);
      if (replay == Replay::kAsOneBatch) return applier_->apply(message);
      try {
        applier_->apply_alone(message);
        if (!applier_->is_inside_transaction()) whole = index;
      } catch (const DecodeError& damage) {
        failure = give_up(message, index, damage.what());
      } catch (const sql::TargetRefused& refusal) {
        failure = give_up(message, index, refusal.what());
      }
    });
    if (!failure) return;
    applier_.emplace(config_);
    log_.for_each([&, left = whole](const InputMessage& message) mutable {
      if (left > 0 && left-- > 0) applier_->apply(message);
    });
    applier_->commit();
    throw Error("{}", *failure);
  }

  // Returns why to stop, unless there is a place for dead letters.
  std::optional<std::string> give_up(const InputMessage& message, std::uint64_t index,
                                     std::string_view reason) {
    const std::string what =
        fmt::format("The message at {} of {} cannot be applied: {}.", message.place, message.stream, reason);
    if (config_.dead_letter_file.empty() && config_.dead_letter_topic.empty()) {
      return what +
             " Fix the cause and start again, or name a dead_letter_file or dead_letter_topic to go on "
             "without it.";
    }
    // A message that cannot be read cannot be cleared of the excluded columns either.
    const InputMessage letter =
        config_.hides_values ? InputMessage{.stream = message.stream, .place = message.place, .value = ""}
                             : message;
    if (!config_.dead_letter_topic.empty())
      input_->send_dead_letter(config_.dead_letter_topic, letter, reason);
    if (!config_.dead_letter_file.empty()) write_dead_letter(letter, reason);
    log::warn("{} It is a dead letter now.", what);
    given_up_.insert(index);
    ++dead_letters_;
    return std::nullopt;
  }

  void write_dead_letter(const InputMessage& message, std::string_view reason) const {
    Buffer bytes;
    append_base64(as_bytes(message.value.value_or("")), bytes);
    File file = File::open(config_.dead_letter_file, O_WRONLY | O_CREAT | O_APPEND);
    file.write(fmt::format(R"({{"stream":{},"place":{},"reason":{},"key":{},"text":{},"base64":"{}"}})"
                           "\n",
                           json_string(message.stream, {}), json_string(message.place, {}),
                           json_string(reason, {}), json_string(message.key, {}),
                           message.value ? json_string(*message.value, {}) : "null", bytes.text()));
    file.sync();
  }

  const ApplyConfig& config_;
  const std::atomic<bool>& stop_;
  std::optional<MessageApplier> applier_;
  MessageLog log_;
  std::set<std::uint64_t> given_up_;  // These are indexes into the log, from 1.
  Clock::time_point batch_began_;
  std::uint64_t messages_ = 0;
  std::uint64_t dead_letters_ = 0;
  std::unique_ptr<Input> input_;
};

}  // namespace

void apply_input(const ApplyConfig& config, const std::atomic<bool>& stop) { ApplyRun(config, stop).run(); }

}  // namespace rowcast
