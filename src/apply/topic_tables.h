#pragma once
#include "rowcast/destinations/sql/metadata_table.h"
#include "rowcast/input/parser.h"

namespace rowcast {

// Remembers the table of each topic's rows. A tombstone names no table, and the topic's name cannot tell,
// since `a b` and `a_b` give the same one.
class TopicTables {
 public:
  TopicTables(sql::MetadataTable& metadata, std::string client_id)
      : metadata_(metadata), client_id_(std::move(client_id)) {}

  // Learns from a row. Gives a tombstone its table, or makes it a marker if the topic has several: the delete
  // before it has then done its work.
  void place(std::string_view topic, ParsedChange& change);
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  struct Topic {
    std::vector<TableName> tables;  // Only the first two are kept.
    bool has_changed = false;
  };

  [[nodiscard]] std::string entry_of(std::string_view topic) const;

  sql::MetadataTable& metadata_;
  std::string client_id_;
  std::map<std::string, Topic, std::less<>> topics_;
};

}  // namespace rowcast
