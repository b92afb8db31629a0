#pragma once
#include <vector>

#include "rowcast/row/row_map.h"

namespace rowcast {

// Storage for the cells of one row, reused from row to row.
class RowSlot {
 public:
  RowMap row;

 private:
  friend class RowCursor;

  // An empty buffer for a value that the event does not hold whole.
  Buffer& spare_buffer();

  std::vector<Cell> cells_;  // The before image, then the after image, hidden columns included.
  std::vector<Buffer> buffers_;
  std::size_t buffers_in_use_ = 0;
};

// Splits a rows event into rows. The plan and the event's bytes must outlive it and the rows.
class RowCursor {
 public:
  // Throws DecodeError if the event does not have the plan's width.
  RowCursor(const Plan& plan, const RowsEvent& event);

  // Sets the plan, kind and cells of `slot.row`, which hold until that slot is filled again. Returns false
  // at the end. Compressed columns and partial JSON updates arrive whole. Throws DecodeError for damage, and
  // Error with the remedy for a partial update whose old document the image lacks.
  // Each cell's bytes are followed by Buffer::kSlack readable ones.
  bool next(RowSlot& slot);

  // A faster way through an event whose rows only need splitting, into cells that the caller keeps.
  [[nodiscard]] bool only_splits() const { return only_splits_; }
  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] std::size_t cells_per_row() const { return kind_ == RowKind::kUpdate ? 2 * width_ : width_; }
  void split_next(Cell* cells, RowMap& row);

 private:
  // The columns that one side of each row holds.
  struct Image {
    Bytes bitmap;
    std::size_t count = 0;
  };

  bool next_in_general(RowSlot& slot);
  void show(RowKind kind, const Cell* before, const Cell* after, RowMap& row) const;
  void read_row(RowSlot& slot, Cell* before, Cell* after);
  void read_image(const Image& image, RowSlot& slot, Cell* cells);
  void split_whole_image(Cell* cells);
  void split_partial_image(const Image& image, Cell* cells);
  void expand_columns(RowSlot& slot, Cell* cells) const;
  Bytes read_partial_columns();
  void apply_partial_updates(Bytes partial, RowSlot& slot, const Cell* before, Cell* after) const;

  const Plan* plan_;
  RowKind kind_;
  bool partial_json_;
  Image before_;
  Image after_;
  Bytes rest_;
  std::size_t width_;  // Hidden columns included.
  std::size_t shown_width_;
  bool only_splits_;  // Every image is whole, and every row and value is shown as it stands.
  bool empty_row_waits_ = false;
};

}  // namespace rowcast
