#pragma once
#include <unordered_map>

#include "row_columns.h"
#include "rowcast/transform/script.h"

namespace rowcast {

// Writes the `data` and `old` that a script has left of one plan's rows. Its arguments must outlive it.
class EditedColumns {
 public:
  EditedColumns(const Projection& projection, const OutputConfig& config, Buffer& scratch)
      : projection_(projection),
        config_(config),
        columns_(projection, config, scratch),
        view_(*projection.plan, config.null_zerodates) {}

  // It works as RowColumns::append() does.
  void append(const RowMap& row, const ScriptResult& result, Buffer& out);

 private:
  void append_data(const RowMap& row, const MapEdits& edits, Buffer& out);
  void append_old(const RowMap& row, const MapEdits& edits, Buffer& out);
  // Both return whether the map has such a member, even if it is a null that is not written.
  bool append_column(std::size_t place, const Cell& cell, const MapEdits& edits, Buffer& out) const;
  bool append_added(const MapEdits& edits, Buffer& out);
  void append_stored(std::string_view comma_and_name, const ScriptValue& value, Buffer& out) const;
  // The result is empty for a name that is hidden.
  const std::string& comma_and_name(const std::string& added);

  const Projection& projection_;
  const OutputConfig& config_;
  RowColumns columns_;
  ScriptView view_;
  std::unordered_map<std::string, std::string> added_names_;
};

}  // namespace rowcast
