#include "rowcast/input/printer.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"
#include "rowcast/row/json_string.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

std::string_view operation_of(const ParsedChange& change) {
  constexpr std::string_view kKinds[] = {
      "", "tombstone", "ddl", "truncate", "snapshot-start", "snapshot-complete", "marker"};
  constexpr std::string_view kRowKinds[] = {"insert", "update", "delete"};
  if (change.kind == ParsedChange::Kind::kPartitions) return change.partition_change;
  if (change.kind != ParsedChange::Kind::kRow) return kKinds[static_cast<std::size_t>(change.kind)];
  return change.row.snapshot != SnapshotMark::kNone ? "snapshot"
                                                    : kRowKinds[static_cast<std::size_t>(change.row.kind)];
}

// Returns the value as JSON, in which only numbers and NULL go without quotes.
std::string shown_value(const ColumnPlan& column, const Cell& cell) {
  if (cell.state != Cell::State::kValue) return "null";
  Buffer text;
  append_value_text(column, cell, text);
  const bool is_number = column.encoding <= Encoding::kDouble && text.text().back() <= '9';
  return is_number ? std::string(text.text()) : json_string(text.text(), {});
}

struct ShownColumn {
  std::string_view name;
  std::string type;
  std::string value;
  std::string old;  // It is empty if the value has not changed.
};

std::vector<ShownColumn> shown_columns(const ParsedChange& change, const Transforms& transforms) {
  std::vector<ShownColumn> columns;
  const RowMap& row = change.row;
  for (std::size_t i = 0; change.plan && i < change.plan->columns.size(); ++i) {
    const ColumnPlan& column = change.plan->columns[i];
    const Cell& cell = data_cell(row, i);
    if (cell.state == Cell::State::kAbsent ||
        transforms.action_of(change.table, column.column->name).is_hidden())
      continue;
    const bool has_changed = row.kind == RowKind::kUpdate && row.before[i].state != Cell::State::kAbsent &&
                             !has_same_bytes(row.before[i], cell);
    const bool is_unknown = change.has_guessed_types && cell.state == Cell::State::kNull && !has_changed;
    const std::string guess = column.encoding == Encoding::kText       ? "string"
                              : column.encoding == Encoding::kTextJson ? "json"
                                                                       : "number";
    columns.push_back({column.column->name,
                       is_unknown                 ? "?"
                       : change.has_guessed_types ? guess
                                                  : type_text(*column.column),
                       shown_value(column, cell), has_changed ? shown_value(column, row.before[i]) : ""});
  }
  return columns;
}

void print_json(const InputMessage& message, const ParsedChange& change, const Transforms& transforms,
                Buffer& out) {
  const auto quoted = [](std::string_view text) { return json_string(text, {}); };
  out.append(fmt::format(R"({{"stream":{},"place":{},"operation":{},"database":{},"table":{})",
                         quoted(message.stream), quoted(message.place), quoted(operation_of(change)),
                         quoted(change.table.database), quoted(change.table.table)));
  if (!change.text.empty()) out.append(",\"text\":" + quoted(change.text));
  std::string_view joint = ",\"columns\":[";
  for (const ShownColumn& column : shown_columns(change, transforms)) {
    out.append(fmt::format(R"({}{{"name":{},"type":{},"value":{}{}{}}})", std::exchange(joint, ","),
                           quoted(column.name), quoted(column.type), column.value,
                           column.old.empty() ? "" : ",\"old\":", column.old));
  }
  out.append(joint == "," ? "]}\n" : "}\n");
}

}  // namespace

void print_change(const InputMessage& message, const ParsedChange& change, PrintStyle style,
                  const Transforms& transforms, Buffer& out) {
  if (style == PrintStyle::kJson) return print_json(message, change, transforms, out);
  constexpr int kRowColours[] = {32, 33, 31};
  constexpr int kBold = 1;
  constexpr int kFaint = 2;
  const auto paint = [&](int code, std::string_view text) {
    return style == PrintStyle::kColour ? fmt::format("\033[{}m{}\033[0m", code, printable(text))
                                        : printable(text);
  };
  std::string operation(operation_of(change));
  std::ranges::transform(operation, operation.begin(), [](unsigned char c) { return std::toupper(c); });
  const std::string name =
      change.table.database + (change.table.table.empty() ? "" : '.' + change.table.table);
  out.append(fmt::format(
      "{} {}  {}\n",
      paint(change.plan ? kRowColours[static_cast<std::size_t>(change.row.kind)] : 36, operation),
      paint(kBold, name),
      paint(kFaint, fmt::format("{}{}", message.topic.empty() ? "" : fmt::format("{}, ", message.stream),
                                message.place))));
  if (!change.text.empty()) out.append(fmt::format("  {}\n", printable(change.text)));
  const std::vector<ShownColumn> columns = shown_columns(change, transforms);
  std::size_t name_width = 0;
  std::size_t type_width = 0;
  for (const ShownColumn& column : columns) {
    name_width = std::max(name_width, column.name.size());
    type_width = std::max(type_width, column.type.size());
  }
  for (const ShownColumn& column : columns) {
    out.append(fmt::format("  {:<{}}  {}  {}{}\n", printable(column.name), name_width,
                           paint(kFaint, fmt::format("{:<{}}", column.type, type_width)), column.value,
                           column.old.empty() ? "" : paint(33, "  was " + column.old)));
  }
}

}  // namespace rowcast
