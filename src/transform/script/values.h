#pragma once
#include <unordered_map>
#include <vector>

#include "engine.h"
#include "rowcast/transform/script.h"

namespace rowcast::js {

// Numbers with more digits than a double holds. Equal ones are the same object, so that == compares them.
// It must outlive the engine.
class LongNumbers {
 public:
  static void declare_class(const Engine& engine);
  // Returns null for any other value.
  [[nodiscard]] static const std::string* digits_of(JSValue value);
  [[nodiscard]] Value make(const Engine& engine, const Value& prototype, std::string_view digits);

 private:
  struct Number;

  std::unordered_map<std::string, JSValue> living_;  // It holds no reference to them.
};

// Turns cells into a script's values, and those into what outputs take.
class Values {
 public:
  Values(Engine& engine, LongNumbers& long_numbers) : engine_(engine), long_numbers_(long_numbers) {}

  // Takes what it needs from the object that the prelude returns.
  void use_prelude(const Value& exports);
  // Forgets the cells of the last row.
  void begin_row() { read_.clear(); }

  // The cell has a value, and lasts until the next row.
  [[nodiscard]] Value load(const ColumnPlan& column, const Cell& cell);
  // `digits` are those of an integer or a decimal.
  [[nodiscard]] Value number(std::string_view digits);
  [[nodiscard]] ScriptValue stored(JSValue value);
  // Returns the digits of a long number or of a DECIMAL, and nothing for any other value.
  [[nodiscard]] std::optional<std::string> digits_of(JSValue value);

 private:
  // A number knows nothing of its column, so this finds the zeros that end its text.
  struct ReadNumber {
    double value;
    const ColumnPlan* column;
    Cell cell;
  };

  Value load_integer(const ColumnPlan& column, const Cell& cell);
  Value load_list(const ColumnPlan& column, const Cell& cell);
  Value remembered(double value, const ColumnPlan& column, const Cell& cell);
  [[nodiscard]] const ReadNumber* origin_of(JSValue value) const;
  std::string_view text_of(const ColumnPlan& column, const Cell& cell);
  ScriptValue stored_number(JSValue value);
  ScriptValue stored_object(JSValue value);

  Engine& engine_;
  LongNumbers& long_numbers_;
  Value long_prototype_;
  Value document_prototype_;
  Value to_json_;
  std::vector<ReadNumber> read_;
  Buffer text_;
};

}  // namespace rowcast::js
