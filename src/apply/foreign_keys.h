#pragma once
#include "cascade_order.h"
#include "rowcast/destinations/sql/cascades.h"
#include "rowcast/formats/parsed_change.h"

namespace rowcast {

// Follows the cascades of the foreign keys that DDL messages have declared. The metadata table keeps the
// definitions of their tables, since a later run does not get those messages again. It borrows its arguments.
class ForeignKeys {
 public:
  // Puts the kept definitions into the schema.
  ForeignKeys(sql::Copy& copy, const sql::CopyConfig& config, const Filter& filter, Schema& schema);

  [[nodiscard]] bool empty() const { return kept_.empty(); }
  // Whether the table is the parent or the child of a foreign key that cascades.
  [[nodiscard]] bool involves(const TableName& name) const { return kept_.contains(name); }
  [[nodiscard]] sql::Cascades& cascades() { return cascades_; }

  // Takes any change, before the filter does.
  void observe(const ParsedChange& change, const std::function<sql::Moment()>& next_moment);
  // Takes any change too. It returns the tables in which that may have come out of order with a cascade, and
  // each of them only once.
  [[nodiscard]] std::vector<TableName> find_disorder(const ParsedChange& change,
                                                     CascadeOrder::Arrival arrival);
  // Whether the next row may turn the last delete into a change of key, so that a commit should wait for it.
  [[nodiscard]] bool awaits_insert() const { return held_.has_value(); }
  // Takes what a statement has done to the schema.
  void follow(const std::vector<SchemaEdit>& edits);
  // Drops what is gathered, before a rollback to a savepoint.
  void discard();
  // Flushes the cascades, and adds the statements that must come before the positions.
  void save(std::vector<sql::TargetStatement>& metadata_writes);

 private:
  // A delete that is half of a change of key, if the next row is an insert from the same place.
  struct HeldDelete {
    std::shared_ptr<const CascadeGraph> graph;
    std::shared_ptr<const Plan> plan;
    std::uint64_t place_in_source;
    sql::Moment moment;
    RowMap row;
  };

  const std::shared_ptr<const CascadeGraph>& graph_of(const ParsedChange& change);
  void keep(std::shared_ptr<const Table> table);
  void release_delete();

  sql::Copy& copy_;
  const Filter& filter_;
  const Schema& schema_;
  std::string entry_;
  sql::Cascades cascades_;
  std::map<TableName, std::shared_ptr<const Table>> kept_;
  bool has_changed_ = false;
  std::map<std::shared_ptr<const Plan>, std::shared_ptr<const CascadeGraph>> graphs_;
  std::optional<HeldDelete> held_;
  Chunk held_values_;
  CascadeOrder order_;
  std::set<TableName> disordered_;
};

}  // namespace rowcast
