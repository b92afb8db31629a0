#pragma once
#include <array>

#include "key_columns.h"
#include "message_key.h"
#include "message_type.h"
#include "partitioner.h"
#include "rowcast/formats/message_batch.h"

namespace rowcast {

// Finds a route's place in each batch without a search.
class RouteSlot {
 public:
  RouteSlot() = default;
  explicit RouteSlot(Route route) : route_(std::make_shared<const Route>(std::move(route))) {}

  [[nodiscard]] const std::shared_ptr<const Route>& route() const { return route_; }

  // Adds the route to the batch unless it is where it was last put.
  std::uint32_t place_in(MessageBatch& batch) {
    if (place_ >= batch.routes.size() || batch.routes[place_] != route_) {
      place_ = static_cast<std::uint32_t>(batch.routes.size());
      batch.routes.push_back(route_);
    }
    return place_;
  }

 private:
  std::shared_ptr<const Route> route_;
  std::uint32_t place_ = 0;
};

// The topics, keys and partitions of one plan's rows, by Maxwell's options.
class RowRouting {
 public:
  RowRouting(const Projection& projection, const OutputConfig& config, Buffer& scratch);

  // Appends the key, and then whatever `append_value` does.
  template <typename AppendValue>
  void append(const RowMap& row, MessageBatch& out, AppendValue append_value) {
    Message message{.key_start = out.bytes.size()};
    if (has_keys_) key_.append(out.bytes, [&](std::size_t part) { columns_.append(part, row, out.bytes); });
    message.value_start = out.bytes.size();
    append_value();
    message.value_end = out.bytes.size();
    message.partition_hash = partitioner_.hash(row);
    message.route = routes_[type_index(row)].place_in(out);
    out.messages.push_back(message);
  }

  [[nodiscard]] const KeyTemplate& key() const { return key_; }
  [[nodiscard]] const KeyColumns& key_columns() const { return columns_; }
  [[nodiscard]] const std::shared_ptr<const Route>& route_of(const RowMap& row) const {
    return routes_[type_index(row)].route();
  }
  [[nodiscard]] std::int32_t hash_of(const RowMap& row) { return partitioner_.hash(row); }

 private:
  bool has_keys_;
  KeyTemplate key_;
  KeyColumns columns_;
  Partitioner partitioner_;
  std::array<RouteSlot, kTypeNames.size()> routes_;
};

std::vector<std::string> primary_key_names(const Table& table);

}  // namespace rowcast
