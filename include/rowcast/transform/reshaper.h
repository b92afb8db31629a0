#pragma once
#include <memory>
#include <unordered_map>

#include "rowcast/transform/projection.h"
#include "rowcast/transform/script.h"

namespace rowcast {

class PackedType;

// Turns what a script has done to one plan's rows into cells, for outputs whose columns have types. A value
// keeps its column's type if that can hold it. A column that is removed stays in the plan as a null, and the
// projection drops it.
class Reshaper {
 public:
  enum class Output {
    kMessages,  // A column takes another type where its own cannot hold a value.
    kCopy,      // Such a value is refused, and `old_data` is of no account.
  };
  // It keeps at most this many projections, and so should those who compile them.
  static constexpr std::size_t kMostShapes = 256;

  Reshaper(std::shared_ptr<const Projection> projection, Output output);
  ~Reshaper();

  // Changes the row, and returns its projection. Both last until the next call. Throws Undeliverable.
  const std::shared_ptr<const Projection>& apply(const MapEdits& data, const MapEdits& old_data, RowMap& row);

 private:
  // One column that the script has touched. A value is null if the script has not stored one.
  struct Touch {
    std::size_t column;  // Added columns follow the table's own.
    std::string_view name;
    const ScriptValue* value = nullptr;
    const ScriptValue* old_value = nullptr;
    bool is_removed = false;
    bool is_old_removed = false;

    const PackedType* type = nullptr;  // A removed column has none.
    bool has_null = false;
  };

  void gather(const MapEdits& data, const MapEdits& old_data);
  Touch& touch_of(std::size_t column, std::string_view name);
  void remove(const Touch& touch);
  void store(Touch& touch, const RowMap& row);
  // Returns nothing if the image before is to lack the column.
  std::optional<ScriptValue> old_value_of(const Touch& touch, const RowMap& row, const ScriptValue& value);
  const PackedType* usual_type_of(const Touch& touch, const ScriptValue& value);
  bool pack(const PackedType& type, const ScriptValue& value, Cell& cell);
  const std::shared_ptr<const Projection>& shape();
  [[nodiscard]] std::shared_ptr<const Projection> make_shape() const;

  std::shared_ptr<const Projection> projection_;
  const Table& table_;
  Output output_;
  ScriptView view_;
  std::vector<std::unique_ptr<PackedType>> own_types_;
  // A null in an added column keeps the type of the value before it.
  std::unordered_map<std::string, const PackedType*> added_types_;
  std::unordered_map<std::string, std::shared_ptr<const Projection>> shapes_;

  std::vector<Touch> touches_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
  Buffer bytes_;
  std::vector<std::pair<Cell*, std::size_t>>
      starts_;  // The buffer may move, so cells get their addresses last.
  std::string shape_key_;
};

}  // namespace rowcast
