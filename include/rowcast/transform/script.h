#pragma once
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/row/row_map.h"

namespace rowcast {

// A value that a script has stored. Its text is JSON, but for a string, which has no quotes or escapes.
struct ScriptValue {
  enum class Kind { kNull, kBoolean, kInteger, kDecimal, kReal, kText, kJson };

  Kind kind = Kind::kNull;
  std::string text = "null";
};

struct ScriptMember {
  std::string name;
  ScriptValue value;
};

// What a script has done to one of a row's maps.
struct MapEdits {
  struct Edit {
    std::size_t column;
    std::optional<ScriptValue> value;  // There is none if the column was removed.
  };

  std::vector<Edit> edits;  // They are in the order of their columns.
  std::vector<ScriptMember> added;

  [[nodiscard]] bool empty() const { return edits.empty() && added.empty(); }
  [[nodiscard]] const Edit* of(std::size_t column) const {
    const auto found = std::ranges::lower_bound(edits, column, {}, &Edit::column);
    return found != edits.end() && found->column == column ? &*found : nullptr;
  }
};

// Where a script wants a change's messages to go.
struct Redirection {
  std::optional<std::string> topic;
  std::optional<std::string> partition_string;
};

struct ScriptResult {
  bool is_suppressed = false;
  MapEdits data;
  MapEdits old_data;
  std::vector<ScriptMember> extra_attributes;
  bool replaces_query = false;
  std::optional<std::string> query;
  Redirection redirection;
};

// Says which of a row's cells a script finds in `data` and in `old_data`. The plan must outlive it.
class ScriptView {
 public:
  ScriptView(const Plan& plan, bool zero_dates_are_null)
      : plan_(plan), zero_dates_are_null_(zero_dates_are_null) {}

  // Both return null for a column that the map lacks.
  [[nodiscard]] static const Cell* in_data(const RowMap& row, std::size_t column) {
    return cell_in(row.after, row.before, column);
  }
  [[nodiscard]] const Cell* in_old_data(const RowMap& row, std::size_t column);
  [[nodiscard]] bool is_null(std::size_t column, const Cell& cell) const;

 private:
  const Plan& plan_;
  bool zero_dates_are_null_;
  Buffer texts_;
};

// Runs a script on the rows of one plan.
class TableScript {
 public:
  virtual ~TableScript() = default;

  // The result lasts until the script's next run. Throws Undeliverable with the script's line.
  virtual const ScriptResult& process(const RowMap& row) = 0;
};

// A change that has no columns: a schema change, a TRUNCATE or a change of partitions.
struct ScriptNotice {
  const TableName& table;
  std::string_view type;
  const Envelope& envelope;
  std::string facts = "{}";  // The script can also read the members of this JSON object.
};

// A user's script, with its state. One thread at a time may use it and all that it has compiled.
class Script {
 public:
  static constexpr std::string_view kDdlType = "ddl";

  virtual ~Script() = default;

  [[nodiscard]] virtual std::unique_ptr<TableScript> compile(std::shared_ptr<const Plan> plan) = 0;
  // It works as TableScript::process() does.
  virtual const ScriptResult& process(const ScriptNotice& notice) = 0;
};

// Gives rows the statement that a script has left.
class EditedEnvelopes {
 public:
  // Returns the row's own envelope, or one that lasts as long as the result and until the next call.
  [[nodiscard]] const Envelope* of(const RowMap& row, const ScriptResult& result) {
    if (!result.replaces_query) return row.envelope;
    edited_ = *row.envelope;
    edited_.serial = --serial_;
    edited_.query = result.query;
    return &edited_;
  }

 private:
  Envelope edited_;
  std::uint64_t serial_ = UINT64_MAX;  // Those of chunks count up from 0.
};

}  // namespace rowcast
