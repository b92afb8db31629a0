#pragma once
#include "dead_letter.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// A format whose topics, keys and partitions follow Maxwell's options.
class RoutedFormat : public Format {
 public:
  void encode_dead_letter(const Route& route, std::string_view key, std::string_view reason,
                          MessageBatch& out) const final {
    dead_letters_.append(route, key, reason, out);
  }

 protected:
  explicit RoutedFormat(const RoutingConfig& routing);

  // These start a message that is not about one row, with its key unless the format has none. A notice tells
  // of a TRUNCATE, a change of partitions, or the start or end of a snapshot.
  [[nodiscard]] Message open_ddl(const TableName& name, MessageBatch& out) const;
  [[nodiscard]] Message open_notice(const Table& table, MessageBatch& out) const;
  void finish_ddl(const Message& message, const DdlChange& change, MessageBatch& out) const;
  void finish_notice(const Message& message, const TableName& table, std::string_view type,
                     MessageBatch& out) const;

  // Whether the DDL message of the same statement has gone where a notice would.
  [[nodiscard]] bool is_told_by_ddl(const PartitionChange& change) const;

 private:
  [[nodiscard]] std::int32_t hash_of(const TableName& name) const;
  [[nodiscard]] std::optional<Route> route_of(std::string_view topic, const TableName& source,
                                              std::string_view type) const;

  RoutingConfig routing_;
  DeadLetters dead_letters_;
};

}  // namespace rowcast
