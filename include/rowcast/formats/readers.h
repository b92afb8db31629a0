#pragma once
#include <array>

#include "rowcast/formats/json_syntax.h"
#include "rowcast/formats/parsed_change.h"

namespace rowcast::readers {

// A value as a message has it.
struct UntypedValue {
  enum class Kind { kAbsent, kNull, kNumber, kString, kBytes, kComposite };

  Kind kind = Kind::kAbsent;
  std::string text;      // A boolean is the number 0 or 1.
  std::string_view raw;  // This is its JSON text, if it came as JSON.

  static UntypedValue of_json(std::string_view json);
};

struct UntypedColumn {
  std::string name;
  std::optional<Column> declared;
  std::string logical;  // Debezium's name for its type.
  UntypedValue before;
  UntypedValue after;
};

// Where a row stood in the source's stream.
struct Origin {
  std::array<std::string_view, 3> parts;  // The origin is unknown if the first part is empty.
  // It is set where the parts name only an event, or several: those of a compressed transaction or a batch.
  std::optional<std::uint64_t> row_in_event;
  std::string_view sent_at;
};

// A change whose values have yet to get types.
struct UntypedChange {
  ParsedChange head;
  std::vector<UntypedColumn> columns;
  std::vector<std::string> key;
  Origin origin;
  // Gives a value as the server would print it in such a column. Throws DecodeError.
  std::string (*print)(const UntypedColumn& from, const UntypedValue& datum, const Column& column) = nullptr;

  // Finds the column or adds it. `hint` is its likely index.
  UntypedColumn& column(std::string_view name, std::size_t hint);
  // Puts the members of a JSON object on one side of the row.
  void take_image(std::string_view object, UntypedValue UntypedColumn::*side);
};

// Converts a message's time, which counts in units of `unit_us`. One outside the years 1970 to 2262 gives 0.
constexpr std::int64_t microseconds_of(std::int64_t count, std::int64_t unit_us) {
  return count > 0 && count < INT64_MAX / 1000 / unit_us ? count * unit_us : 0;
}

// Looks up the members of a JSON object. Throws DecodeError for any other text.
class JsonObject {
 public:
  explicit JsonObject(std::string_view text);

  [[nodiscard]] const JsonMembers& members() const { return members_; }
  // Returns a member's JSON text, which is empty if the member is missing or null.
  [[nodiscard]] std::string_view raw(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::vector<std::string_view> items(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;

 private:
  JsonMembers members_;
};

std::string unquoted(std::string_view json_string);
// Parses a type as DDL spells it. Throws DecodeError.
Column column_of_type(std::string_view type);

using TakeUntyped = std::function<void(UntypedChange&)>;

void read_maxwell(const JsonObject& value, std::string_view key, const TakeUntyped& take);
void read_canal(const JsonObject& value, const TakeUntyped& take);
void read_debezium(const JsonObject& value, std::string_view key, const TakeUntyped& take);
void read_tombstone(std::string_view topic, std::string_view key, const TakeUntyped& take);
void read_avro(std::string_view datum, const TakeUntyped& take);
void read_flat_avro(std::string_view schema, std::string_view datum, UntypedChange& untyped);

// Prints a JSON value of Maxwell's format.
std::string print_plain(const UntypedColumn& from, const UntypedValue& datum, const Column& column);
// Prints a value of a flat record, where JSON may come as a string, and a time as ISO text or in
// milliseconds.
std::string print_flat(const UntypedColumn& from, const UntypedValue& datum, const Column& column);
std::string print_debezium(const UntypedColumn& from, const UntypedValue& datum, const Column& column);

// `bytes` are a big-endian two's complement.
std::string unscaled_text(std::string_view bytes, std::size_t scale);
// `logical` is one of Debezium's names, such as MicroTimestamp.
std::string temporal_text(std::string_view logical, std::string_view number);

}  // namespace rowcast::readers
