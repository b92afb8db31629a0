#pragma once
#include "batch.h"
#include "fill.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Turns the changes of one plan into statements for one table of the target as it is.
class RowWriter {
 public:
  RowWriter(const Dialect& dialect, std::shared_ptr<const Plan> plan,
            std::shared_ptr<const TargetTable> target, const CopyConfig& config, const WriteRules& rules);

  void write(const RowMap& row, std::uint64_t version, TableWriter::Mode mode, Batch& batch);

 private:
  struct Field {
    std::size_t column;
    const Column* target;
    std::string name;  // In quotes.
    bool is_assigned;
    bool is_hashed;
    Fill fill;
  };
  using Image = std::span<const Cell>;

  [[nodiscard]] bool is_omitted_virtual(const Field& field) const;
  void judge_absence(const Field& field, RowKind kind);
  void write_keyed(const RowMap& row, Batch& batch);
  void write_keyless(const RowMap& row, Batch& batch);
  void write_versioned(const RowMap& row, std::uint64_t version, Batch& batch);
  void put(std::string_view key, Image image, Image fallback, Batch& batch);
  void add(std::string statement, Batch& batch);

  // Each takes a cell that `image` lacks from `fallback`, and then from the column's default.
  // A view holds until its buffer is written again.
  Value value_of(const Field& field, Image image, Image fallback);
  std::string_view tuple_of(Image image, Image fallback);
  std::string_view versioned_tuple_of(Image image, Image fallback, std::uint64_t version, bool is_deleted);
  std::string_view literal_of(const Field& field, Image image, Image fallback, Buffer& out);
  std::string_view key_of(Image image, Image fallback, Buffer& out);
  std::string_view key_condition(Image image, Image fallback);
  std::string_view write_condition(Image image, Image fallback, Buffer& out);
  std::string assignments(Image image, bool with_key);
  [[nodiscard]] bool is_whole(Image image, Image fallback) const;

  const Dialect& dialect_;
  const CopyConfig& config_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const TargetTable> target_;
  std::vector<Field> fields_;
  std::vector<const Field*> key_;
  std::vector<const Field*> hard_to_fill_;  // Where a partial image lacks them.
  Batch::Text text_;
  bool is_versioned_;
  bool covers_target_ = true;    // The target has no other columns.
  bool can_insert_ = true;       // None of its other columns needs a value.
  bool needs_leniency_ = false;  // Of the statement at hand.
  bool has_warned_of_zone_ = false;
  Buffer scratch_;
  Buffer tuple_;
  Buffer old_key_;
  Buffer new_key_;
  Buffer condition_;
};

}  // namespace rowcast::sql
