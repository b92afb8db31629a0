#include "transport.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/random_id.h"
#include "rowcast/base/wall_clock.h"

namespace rowcast::pulsar {
namespace {

constexpr std::uint64_t kMessagesPerChange = 8;

std::string_view action_of(const Route& route, const Message& message) {
  if (message.value_end == message.value_start || route.type == "delete") return "DELETE";
  return route.type == "update" ? "UPDATE" : route.type.ends_with("insert") ? "INSERT" : "";
}

// A replay gives each message the same number. Heartbeats and dead letters have none.
std::optional<std::uint64_t> number_of(const MessageBatch& batch, const Message& message) {
  if (!message.seqno) return std::nullopt;
  const Message* first = &message;
  while (first != batch.messages.data() && (first - 1)->seqno == message.seqno) --first;
  return *message.seqno * kMessagesPerChange + static_cast<std::uint64_t>(&message - first);
}

}  // namespace

Transport::Transport(Config config, const Format& format)
    : config_(std::move(config)),
      format_(format),
      shared_(std::make_shared<Shared>()),
      client_(connect_to_pulsar(with_log_to(shared_, config_.settings))),
      retention_(*client_, config_.retention) {}

PulsarSettings Transport::with_log_to(const std::shared_ptr<Shared>& shared, PulsarSettings settings) {
  settings.log = [shared](std::string_view line) {
    const std::lock_guard lock(shared->mutex);
    shared->last_warning = line;
    shared->has_send_error |= is_pulsar_send_error(line);
  };
  return settings;
}

void Transport::resume(std::string_view resume_token) {
  const std::optional<ReplayStart> saved = ReplayStart::parse(resume_token);
  start_ = saved.value_or(ReplayStart{random_id(), unix_time_ms()});
  token_time_ms_ = start_.time_ms;
  may_replay_ = saved.has_value();
}

// While a replay is being left out, the rest of it was published by the earlier run, so its time must stay.
std::string Transport::next_resume_token() {
  constexpr std::chrono::seconds kEndOfReplay(2);
  const Clock::time_point last_left_out = last_left_out_;
  const bool has_sent = first_sent_.load() != Clock::time_point::max();
  if (has_sent && (last_left_out == Clock::time_point() || Clock::now() - last_left_out > kEndOfReplay))
    token_time_ms_ = unix_time_ms();
  return ReplayStart{start_.series, token_time_ms_}.resume_token();
}

void Transport::connect(delivery::Outcomes& outcomes, delivery::StallMonitor& stalls) {
  outcomes_ = &outcomes;
  stalls_ = &stalls;
  producer_name_ = fmt::format("rowcast-{}-{}", config_.client_id, random_id());
}

void Transport::disconnect() noexcept {
  {
    const std::lock_guard lock(shared_->mutex);
    ++shared_->connection;
    shared_->has_send_error = false;
  }
  earlier_.clear();
  topics_.clear();
}

std::string Transport::explain_stall() {
  const std::lock_guard lock(shared_->mutex);
  const std::string remedy = "Check the brokers, pulsar_url, pulsar_token and the topic's backlog quota.";
  return shared_->last_warning.empty()
             ? remedy
             : fmt::format("The last warning was: {}. {}", shared_->last_warning, remedy);
}

Transport::Topic& Transport::open_topic(const std::string& name) {
  Topic& topic = topics_[name];
  if (topic.sender) return topic;
  const std::string path = config_.topic_prefix + name;
  topic.partitions = client_->partitions_of(path);
  auto sender = client_->send_to(path, producer_name_);
  retention_.hold(path);
  topic.sender = std::move(sender);
  return topic;
}

// A topic's own limit shows only in the broker's answer, and libpulsar then sends the message again while
// later ones would be stored. So a message that is larger than all before it goes alone.
bool Transport::must_be_awaited(const delivery::PendingMessage& pending) {
  const MessageBatch& batch = pending.batch();
  const Message& message = pending.message();
  const Route& route = pending.route();
  std::size_t& largest = largest_bytes_[route.topic];
  const std::size_t bytes =
      batch.size_with_headers(message) +
      (batch.key(message).empty() ? route.source.database.size() + route.source.table.size() : 0);
  return bytes > std::exchange(largest, std::max(largest, bytes));
}

void Transport::describe(const MessageBatch& batch, const Message& message,
                         std::optional<std::uint64_t> number) {
  const Route& route = *batch.routes[message.route];
  const std::string_view value = batch.value(message);
  outgoing_.key = batch.key(message);
  if (outgoing_.key.empty()) outgoing_.key = table_key_ = route.source.database + '.' + route.source.table;
  outgoing_.value = value.empty() ? std::nullopt : std::optional(value);
  outgoing_.properties.assign(route.headers.begin(), route.headers.end());
  if (message.header_bytes > 0) outgoing_.properties.push_back(batch.own_header(message));
  if (const std::string_view action = action_of(route, message); !action.empty())
    outgoing_.properties.emplace_back("ACTION", action);
  if (number) outgoing_.properties.emplace_back(PulsarClient::kLabelProperty, label_ = start_.label(*number));
  outgoing_.partition_hash = message.partition_hash;
}

// A crashed run was at most one window ahead of its first lost message, and that is soon passed. Looking into
// each partition for ever would slow the first message to every topic.
bool Transport::was_stored_earlier(const std::string& partition, std::uint64_t number) {
  constexpr std::chrono::seconds kReplayAfterFirstSend(30);
  if (!may_replay_) return false;
  const Clock::time_point now = Clock::now();
  if (now - std::min(now, first_sent_.load()) > kReplayAfterFirstSend &&
      now - last_left_out_.load() > kReplayAfterFirstSend) {
    may_replay_ = false;
    earlier_.clear();
    return false;
  }
  auto found = earlier_.find(partition);
  try {
    if (found == earlier_.end())
      found = earlier_.try_emplace(partition, *client_, partition, start_, number, *stalls_).first;
    if (!found->second.holds(number, outgoing_, format_)) return false;
  } catch (const PulsarFailure& failure) {
    if (failure.may_pass()) throw;
    log::warn("{} Without the right to consume, the changes since the last checkpoint repeat after a crash.",
              failure.what());
    may_replay_ = false;
    return false;
  }
  last_left_out_ = Clock::now();
  return true;
}

void Transport::send(delivery::PendingMessage& pending) {
  const MessageBatch& batch = pending.batch();
  const Message& message = pending.message();
  const std::optional<std::uint64_t> number = number_of(batch, message);
  describe(batch, message, number);
  PulsarClient::Sender* sender = nullptr;
  try {
    Topic& topic = open_topic(batch.routes[message.route]->topic);
    pending.partition = std::abs(message.partition_hash % static_cast<std::int32_t>(topic.partitions.size()));
    if (number && was_stored_earlier(topic.partitions[pending.partition], *number))
      return outcomes_->report(pending, delivery::Stored());
    sender = topic.sender.get();
  } catch (const PulsarFailure& failure) {
    if (!failure.may_pass()) throw Error("{}", failure.what());
    return outcomes_->report(pending, delivery::Retry{failure.what()});
  }
  if (number && first_sent_.load() == Clock::time_point::max()) first_sent_ = Clock::now();
  sender->send(outgoing_, [shared = shared_, connection = shared_->connection, outcomes = outcomes_,
                           &pending](const PulsarClient::Answer& answer) {
    const std::lock_guard lock(shared->mutex);
    if (connection == shared->connection) outcomes->report(pending, outcome_of(answer, *shared));
  });
}

delivery::Outcome Transport::outcome_of(const PulsarClient::Answer& answer, const Shared& shared) {
  using enum PulsarClient::Answer::Kind;
  switch (answer.kind) {
    case kStored:
      return delivery::Stored();
    case kDuplicate:
      // After a refusal, later messages may have been stored, and the broker then takes this one for a
      // repeat.
      if (!shared.has_send_error) return delivery::Stored();
      return delivery::Retry{"Pulsar has taken a message that it first refused for a repeat."};
    case kTooLarge:
      return delivery::Rejection{
          true, "", "MessageTooBig",
          "Raise the broker's maxMessageSize, or leave the large column out with exclude_columns."};
    case kRefused:
      return delivery::Rejection{
          false, std::string(answer.cause), std::string(answer.cause),
          "Check that the topic is not terminated, and that the role may produce to it."};
    case kFailed:
      break;
  }
  return delivery::Retry{fmt::format("Pulsar did not take a message: {}.", answer.cause)};
}

}  // namespace rowcast::pulsar
