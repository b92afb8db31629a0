#pragma once
#include <optional>
#include <string>
#include <vector>

#include "rowcast/transform/projection.h"
#include "value_writer.h"

namespace rowcast {

// Stands in for a hidden column where a key needs it. Without a secret, its methods throw Undeliverable.
// The projection must outlive it.
class KeyHash {
 public:
  KeyHash(const Projection& projection, std::size_t column) : projection_(&projection), column_(column) {}

  // Both append a JSON string. `cell` holds a value.
  void append(const Cell& cell, Buffer& out) const;
  void append_of_text(std::string_view text, Buffer& out) const;

 private:
  const Projection* projection_;
  std::size_t column_;
};

// Writes the values of a table's primary key as JSON, with a hash for each that is hidden.
class KeyColumns {
 public:
  // Says whether the values end up inside a ciphertext.
  enum class Exposure { kReadable, kEncrypted };

  KeyColumns(const Projection& projection, const OutputConfig& config, Exposure exposure, Buffer& scratch);

  [[nodiscard]] std::size_t size() const { return parts_.size(); }
  [[nodiscard]] const std::string& name(std::size_t part) const {
    return table_->columns[parts_[part].column].name;
  }

  void append(std::size_t part, const RowMap& row, Buffer& out) const {
    const Part& each = parts_[part];
    const Cell& cell = data_cell(row, each.column);
    each.hash && !each.writer.is_null(cell) ? each.hash->append(cell, out) : each.writer.append(cell, out);
  }
  // Appends the value that a script has left.
  void append(std::size_t part, const RowMap& row, const MapEdits& edits, Buffer& out) const;

 private:
  struct Part {
    std::size_t column;
    ValueWriter writer;
    std::optional<KeyHash> hash;
  };

  const Table* table_;
  std::vector<Part> parts_;
};

}  // namespace rowcast
