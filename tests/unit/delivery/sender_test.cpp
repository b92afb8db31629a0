#include "rowcast/delivery/sender.h"

#include <gmock/gmock.h>

#include <deque>
#include <numeric>
#include <random>
#include <set>

#include "rowcast/base/log.h"

namespace rowcast::delivery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::chrono_literals;

void add_message(std::string_view topic, std::string_view text, MessageBatch& batch) {
  Message message{.key_start = batch.bytes.size()};
  batch.bytes.append(text);
  message.value_start = batch.bytes.size();
  batch.bytes.append(text);
  batch.finish(message, Route{.topic = std::string(topic), .source = {"d", "t"}, .type = "insert"});
}

class StubFormat final : public Format {
 public:
  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> /*projection*/) override {
    return nullptr;
  }
  void encode_ddl(const DdlChange& /*change*/, std::string_view /*sql*/, const Envelope& /*envelope*/,
                  MessageBatch& /*out*/) override {}
  void encode_truncate(const Table& /*table*/, const Envelope& /*envelope*/, MessageBatch& /*out*/) override {
  }
  void encode_dead_letter(const Route& /*route*/, std::string_view key, std::string_view /*reason*/,
                          MessageBatch& out) const override {
    add_message("dead", key, out);
  }
};

// A broker that answers on a thread of its own, in order, as `judge` says. Each message is a number.
class FakeBroker final : public Transport, public Transactions {
 public:
  enum class CommitFate { kSucceeds, kFails, kAnswerIsLost };
  using Judge = std::function<Outcome(const std::string& topic, int number)>;

  explicit FakeBroker(Judge judge) : judge_(std::move(judge)) {}
  ~FakeBroker() override {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    arrived_.notify_one();
    thread_.join();
  }

  [[nodiscard]] Traits traits() const override { return {"Fake", "here"}; }
  void connect(Outcomes& outcomes, StallMonitor& /*stalls*/) override {
    if (refusals_left > 0 && refusals_left-- > 0) throw Unavailable("The broker is down.");
    const std::lock_guard lock(mutex_);
    outcomes_ = &outcomes;
  }
  void send(PendingMessage& message) override {
    const int number = std::stoi(std::string(message.batch().value(message.message())));
    if (partitions > 0) message.partition = number % partitions;
    const std::lock_guard lock(mutex_);
    requests_.push_back({message.route().topic, number, &message});
    arrived_.notify_one();
  }
  bool must_be_awaited(const PendingMessage& /*message*/) override { return awaits_each; }
  Transactions* transactions() override { return commit_fate ? this : nullptr; }
  void commit(const std::string& /*checkpoint*/, std::uint64_t ticket) override {
    const std::lock_guard lock(mutex_);
    const CommitFate fate = commit_fate();
    if (fate != CommitFate::kFails) {
      committed_ = stored_;
      committed_ticket_ = ticket;
    }
    if (fate != CommitFate::kSucceeds) throw Unavailable("The link is cut.");
  }
  [[nodiscard]] bool has_committed(std::uint64_t ticket) const override {
    return ticket == committed_ticket_;
  }
  void abandon() noexcept override {}
  [[nodiscard]] std::optional<std::string> first_checkpoint() const override { return std::nullopt; }
  [[nodiscard]] std::size_t transaction_bytes() const override { return SIZE_MAX; }
  void disconnect() noexcept override {
    const std::lock_guard lock(mutex_);
    requests_.clear();
    if (commit_fate) stored_ = committed_;
  }
  std::string explain_stall() override { return "It is slow."; }

  std::vector<int> stored(const std::string& topic) {
    const std::lock_guard lock(mutex_);
    return stored_[topic];
  }

  int partitions = 0;
  std::function<CommitFate()> commit_fate;  // Setting it turns transactions on.
  std::atomic<int> refusals_left = 0;
  std::atomic<bool> awaits_each = false;
  std::atomic<bool> is_frozen = false;

 private:
  struct Request {
    std::string topic;
    int number;
    PendingMessage* message;
  };

  void answer() {
    std::unique_lock lock(mutex_);
    for (;;) {
      arrived_.wait(lock, [&] { return is_closing_ || (!requests_.empty() && !is_frozen); });
      if (is_closing_) return;
      const Request& request = requests_.front();
      const Outcome outcome = judge_(request.topic, request.number);
      if (std::holds_alternative<Stored>(outcome)) stored_[request.topic].push_back(request.number);
      outcomes_->report(*request.message, outcome);
      requests_.pop_front();
    }
  }

  Judge judge_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Request> requests_;
  std::map<std::string, std::vector<int>> stored_;
  std::map<std::string, std::vector<int>> committed_;
  std::uint64_t committed_ticket_ = 0;
  Outcomes* outcomes_ = nullptr;
  bool is_closing_ = false;
  std::thread thread_{[this] { answer(); }};
};

struct Delivery {
  Delivery(FakeBroker& broker, DeliveryConfig given)
      : config(std::move(given)),
        outbox(Sender::outbox_bytes(config)),
        sender(config, broker, format, outbox) {}

  void push(int first, int count) {
    MessageBatch batch;
    for (int number = first; number < first + count; ++number)
      add_message("rows", std::to_string(number), batch);
    outbox.push_messages(batch);
  }
  void await_all() { outbox.await_release(outbox.last_ticket()); }

  DeliveryConfig config;
  StubFormat format;
  Outbox outbox;
  Sender sender;
};

constexpr std::size_t kMemory = 64 << 10;

Outcome store(const std::string& /*topic*/, int /*number*/) { return Stored(); }

Outcome reject_two(const std::string& topic, int number) {
  if (topic == "rows" && number == 2) return Rejection{true, "", "TooBig", "Raise the limit."};
  return Stored();
}

// What a consumer that keeps the last copy of each message ends up with.
std::vector<int> last_copies(const std::vector<int>& stored) {
  std::vector<int> last;
  std::set<int> seen;
  std::copy_if(stored.rbegin(), stored.rend(), std::back_inserter(last),
               [&](int number) { return seen.insert(number).second; });
  std::ranges::reverse(last);
  return last;
}

TEST(Sender, ReleasesABatchOnlyOnceItIsStoredOrDeadLetteredAndEndsInOrder) {
  log::set_level(log::Level::kError);
  for (unsigned seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    const auto is_too_large = [&](int number) { return (number + seed) % 37 == 0; };
    FakeBroker broker(
        [&, faults = std::mt19937(seed)](const std::string& topic, int number) mutable -> Outcome {
          if (faults() % 150 == 0) return Retry{"It is busy."};
          if (topic == "rows" && is_too_large(number)) return Rejection{.is_too_large = true};
          return Stored();
        });
    broker.refusals_left = static_cast<int>(seed % 2);
    Delivery delivery(broker, {.memory_bytes = kMemory, .dead_letters = true});
    std::mt19937 sizes(seed);
    std::vector<int> rows;
    std::vector<int> letters;
    for (int next = 0; next < 300;) {
      const auto count = static_cast<int>(1 + sizes() % 30);
      delivery.push(next, count);
      for (const int end = next + count; next < end; ++next)
        (is_too_large(next) ? letters : rows).push_back(next);
      if (sizes() % 4 != 0 && next < 300) continue;
      delivery.await_all();
      ASSERT_EQ(last_copies(broker.stored("rows")), rows);
      ASSERT_THAT(broker.stored("dead"), testing::UnorderedElementsAreArray(letters));
    }
  }
}

TEST(Sender, RepeatsNothingWhileNoMessageFails) {
  FakeBroker broker(store);
  broker.refusals_left = 2;
  Delivery delivery(broker, {.memory_bytes = kMemory});
  std::vector<int> all(5000);
  std::iota(all.begin(), all.end(), 0);
  for (int first = 0; first < 5000; first += 100) delivery.push(first, 100);
  delivery.await_all();
  EXPECT_EQ(broker.stored("rows"), all);
}

TEST(Sender, SendsAgainOnlyThePartitionThatHasAGap) {
  FakeBroker broker([has_failed = false](const std::string& /*topic*/, int number) mutable -> Outcome {
    if (number == 1 && !std::exchange(has_failed, true)) return Retry{"It is busy."};
    return Stored();
  });
  broker.partitions = 2;
  Delivery delivery(broker, {.memory_bytes = kMemory});
  delivery.push(0, 6);
  delivery.await_all();
  std::vector<int> even;
  std::vector<int> odd;
  for (const int number : broker.stored("rows")) (number % 2 == 0 ? even : odd).push_back(number);
  EXPECT_THAT(even, ElementsAre(0, 2, 4));
  EXPECT_THAT(last_copies(odd), ElementsAre(1, 3, 5));
}

// Some batches are large enough to be spilled, and a transaction holds more than fits in memory.
TEST(Sender, CommitsEachMessageAndDeadLetterOnceWhateverBecomesOfACommit) {
  log::set_level(log::Level::kError);
  for (unsigned seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(seed);
    const auto is_too_large = [&](int number) { return (number + seed) % 4001 == 0; };
    FakeBroker broker([&](const std::string& topic, int number) -> Outcome {
      if (topic == "rows" && is_too_large(number)) return Rejection{.is_too_large = true};
      return Stored();
    });
    broker.commit_fate = [count = seed]() mutable {
      return static_cast<FakeBroker::CommitFate>(count++ % 3);
    };
    Delivery delivery(
        broker, {.memory_bytes = 16 * kMemory, .dead_letters = true, .spill_directory = testing::TempDir()});
    std::vector<int> rows;
    std::vector<int> letters;
    int next = 100'000;
    for (const int count : {3, 11'000, 20, 500}) {
      delivery.push(next, count);
      for (const int end = next + count; next < end; ++next)
        (is_too_large(next) ? letters : rows).push_back(next);
      if (count != 11'000) delivery.outbox.push_checkpoint("position");
    }
    delivery.await_all();
    EXPECT_EQ(broker.stored("rows"), rows);
    EXPECT_EQ(broker.stored("dead"), letters);
  }
}

TEST(Sender, StopsAtARejectionWithItsRemedy) {
  FakeBroker broker(reject_two);
  broker.awaits_each = true;
  Delivery delivery(broker, {.memory_bytes = kMemory});
  delivery.push(1, 3);
  EXPECT_THAT([&] { delivery.await_all(); },
              ThrowsMessage<Error>(
                  HasSubstr("key 2 (2 bytes) is too large for the Fake topic rows. Raise the limit.")));
  EXPECT_THAT(broker.stored("rows"), ElementsAre(1));
}

TEST(Sender, DropsAndCountsARejectedMessageIfAskedTo) {
  FakeBroker broker(reject_two);
  std::atomic<int> given_up = 0;
  Delivery delivery(broker,
                    {.memory_bytes = kMemory, .ignore_errors = true, .on_given_up = [&] { ++given_up; }});
  delivery.push(1, 3);
  delivery.await_all();
  EXPECT_THAT(broker.stored("rows"), ElementsAre(1, 3));
  EXPECT_EQ(given_up, 1);
}

TEST(Sender, GivesUpAfterTheUsersTimeoutWithTheCause) {
  FakeBroker frozen(store);
  frozen.is_frozen = true;
  FakeBroker down(store);
  down.refusals_left = INT32_MAX;
  for (const auto& [broker, cause] :
       {std::pair(&frozen, "=20. It is slow."), std::pair(&down, "=20. The broker is down.")}) {
    Delivery delivery(*broker, {.memory_bytes = kMemory, .ack_timeout = 20ms});
    delivery.push(1, 1);
    EXPECT_THAT([&] { delivery.await_all(); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace rowcast::delivery
