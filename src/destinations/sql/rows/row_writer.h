#pragma once
#include <span>

#include "../migrations/fill.h"
#include "batch.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

struct RowWriterSetup {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const TargetTable> target;
  const CopyConfig& config;  // It must outlive the writer.
  const WriteRules& rules;
};

// Turns the changes of one plan into statements for one table of the target as it is now. This base matches
// the columns and makes their literals. Dialect::make_row_writer() chooses the statements.
class RowWriter {
 public:
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;
  virtual ~RowWriter() = default;

  void write(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch);

 protected:
  struct WrittenColumn {
    std::size_t column;  // The index in the plan.
    const Column* target;
    std::string name;  // It is in quotes.
    bool is_assigned;
    CopiedColumn copied;
    Fill fill;
  };
  using Image = std::span<const Cell>;

  RowWriter(const Dialect& dialect, const RowWriterSetup& setup);
  // Throws TargetRefused if the target has a key that the rows cannot fill.
  void require_whole_key() const;
  // A derived constructor calls this once, if it writes to a batch.
  void set_bulk_text(std::string upsert_clause);

  virtual void write_change(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch) = 0;

  // Adds a statement that is merged with no other.
  void add(std::string statement, Batch& batch);

  // Each of these takes a cell that `image` lacks from `fallback`, and then from the column's default.
  // A view is valid until its buffer is written again. That of tuple_of() is `tuple_`.
  Value value_of(const WrittenColumn& written, Image image, Image fallback);
  std::string_view tuple_of(Image image, Image fallback);
  std::string_view literal_of(const WrittenColumn& written, Image image, Image fallback, Buffer& out);
  std::string_view key_of(Image image, Image fallback, Buffer& out);
  std::string_view key_condition(Image image, Image fallback);
  [[nodiscard]] bool has_all_columns(Image image, Image fallback) const;

  const Dialect& dialect_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const TargetTable> target_;
  std::vector<WrittenColumn> columns_;
  std::vector<const WrittenColumn*> key_;
  Batch::Text text_;
  bool lacks_key_column_ = false;  // The target has a key that the rows cannot fill, so `key_` is empty.
  bool covers_target_ = true;      // The target has no other columns.
  bool can_insert_ = true;         // None of its other columns needs a value.
  bool needs_leniency_ = false;    // The statement at hand needs Dialect::leniency().
  Buffer tuple_;
  Buffer old_key_;
  Buffer new_key_;

 private:
  [[nodiscard]] bool is_omitted_virtual(const WrittenColumn& written) const;
  void check_missing_value(const WrittenColumn& written, RowKind kind);
  std::string_view write_condition(Image image, Image fallback, Buffer& out);

  const CopyConfig& config_;
  // If a partial image lacks one of these, its default is not the source's value for certain.
  std::vector<const WrittenColumn*> hard_to_fill_;
  bool has_warned_of_zone_ = false;
  Buffer scratch_;
  Buffer condition_;
};

}  // namespace rowcast::sql
