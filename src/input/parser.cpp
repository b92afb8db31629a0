#include "rowcast/input/parser.h"

#include <deque>

#include "row_identity.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/readers.h"
#include "rowcast/row/packed_rows.h"

namespace rowcast {
namespace {

using readers::UntypedChange;
using readers::UntypedColumn;
using readers::UntypedValue;

// Java writes a small decimal as 2.5E-11.
std::string without_exponent(std::string number) {
  constexpr int kFarthest = 100;
  const std::size_t mark = number.find_first_of("eE");
  if (mark == std::string::npos) return number;
  const auto exponent = parse_integer<int>(number.substr(mark + (number[mark + 1] == '+' ? 2 : 1)));
  if (!exponent || *exponent > kFarthest || *exponent < -kFarthest) return number;
  const std::size_t sign = number.starts_with('-') ? 1 : 0;
  const std::string zeros(kFarthest + 1, '0');
  std::string digits = zeros + number.substr(sign, mark - sign);
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1).append(zeros).insert(point + *exponent, 1, '.');
  digits.erase(digits.find_last_not_of('0') + 1)
      .erase(0, std::min(digits.find_first_not_of('0'), digits.find('.') - 1));
  if (digits.ends_with('.')) digits.pop_back();
  return number.substr(0, sign) + digits;
}

// The narrowest type that keeps the value as it is written.
Column guess_column(const UntypedValue& datum) {
  constexpr std::size_t kMostDigits = 65;
  constexpr std::size_t kMostDecimals = 30;
  if (datum.kind == UntypedValue::Kind::kComposite) return {.type = ColumnType::kJson};
  if (datum.kind == UntypedValue::Kind::kBytes) return {.type = ColumnType::kLongBlob};
  if (datum.kind != UntypedValue::Kind::kNumber) return {.type = ColumnType::kLongText};
  if (parse_integer<std::int64_t>(datum.text)) return {.type = ColumnType::kBigInt};
  const std::size_t decimals = datum.text.size() - std::min(datum.text.find('.'), datum.text.size() - 1) - 1;
  if (datum.text.find_first_of("eE") != std::string::npos || decimals > kMostDecimals ||
      datum.text.size() > kMostDigits + 2)
    return {.type = ColumnType::kDouble};
  return {.type = ColumnType::kDecimal, .length = kMostDigits, .scale = static_cast<std::uint8_t>(decimals)};
}

Column guess_column(const UntypedColumn& column) {
  const auto has_value = [](const UntypedValue& datum) { return datum.kind > UntypedValue::Kind::kNull; };
  Column guess = guess_column(has_value(column.after) ? column.after : column.before);
  if (!has_value(column.before) || !has_value(column.after)) return guess;
  Column other = guess_column(column.before);
  if (column.before.kind != column.after.kind) return {.type = ColumnType::kJson};
  // Of two numbers, a real holds more than a decimal, and a decimal more than an integer.
  const auto width = [](const Column& each) {
    return std::tuple(is_real(each.type), each.type == ColumnType::kDecimal, each.scale);
  };
  return width(other) > width(guess) ? other : guess;
}

// What a message cannot be packed into, or does not say enough for, becomes the nearest thing that holds it.
Column packable(Column column, const UntypedColumn& from) {
  using enum ColumnType;
  const UntypedValue& sample = from.after.kind > UntypedValue::Kind::kNull ? from.after : from.before;
  const bool is_wkt = is_spatial(column.type) && !from.declared && sample.kind == UntypedValue::Kind::kString;
  if (column.type == kEnum || column.type == kSet) {
    std::size_t length = 0;
    for (const std::string& label : column.labels)
      length = column.type == kEnum ? std::max(length, label.size()) : length + label.size() + 1;
    column = length > 0 && length <= 255
                 ? Column{.type = kVarChar, .length = static_cast<std::uint32_t>(length)}
                 : Column{.type = kLongText};
  }
  if (is_wkt || (column.type == kDecimal && !column.length)) column = {.type = kLongText};
  if (column.type == kBinary && !column.length) column.type = kLongBlob;
  const bool holds_text = is_text(column.type) || column.type == kJson;
  return {.name = from.name,
          .type = column.type,
          .length = column.length,
          .scale = column.scale,
          .charset = holds_text                    ? &Charset::utf8mb4()
                     : is_binary_type(column.type) ? &Charset::binary()
                                                   : nullptr,
          .is_unsigned = column.lacks_sign(),
          .alias = column.alias};
}

}  // namespace

class MessageParser::Builder {
 public:
  explicit Builder(Config config) : config_(std::move(config)) {}

  void finish(UntypedChange& untyped, std::string_view topic, const Table* hint, const Take& take) {
    ParsedChange& change = untyped.head;
    const auto has_row = [&] {
      return change.kind == ParsedChange::Kind::kRow || change.kind == ParsedChange::Kind::kTombstone;
    };
    if (has_row() && !topic.empty() && config_.place_in_topic) config_.place_in_topic(topic, change);
    if (!has_row()) return take(change);
    if (untyped.columns.empty()) throw DecodeError("its row has no columns");
    if (change.table.table.empty()) throw DecodeError("it names no table");
    const std::shared_ptr<const Table> known =
        hint == nullptr && config_.hints ? config_.hints(change.table) : nullptr;
    change.plan = plan_of(table_of(untyped, hint != nullptr ? hint : known.get()));
    RowMap& row = change.row;
    row.plan = change.plan.get();
    row.envelope = &envelope_;
    if (row.kind != RowKind::kInsert) row.before = pack(untyped, &UntypedColumn::before, images_[0]);
    if (row.kind != RowKind::kDelete) row.after = pack(untyped, &UntypedColumn::after, images_[1]);
    if (!untyped.origin.parts[0].empty())
      change.identity = [this, &untyped] { return identity_.of(untyped, config_); };
    take(change);
  }

 private:
  struct Image {
    Buffer bytes;
    std::vector<Cell> cells;
  };

  Table table_of(UntypedChange& untyped, const Table* hint) const {
    Table table{.name = untyped.head.table, .charset = &Charset::utf8mb4()};
    for (const UntypedColumn& from : untyped.columns) {
      auto known = hint == nullptr || from.declared ? std::nullopt : hint->find_column_in_any_case(from.name);
      // The known type may be that of its hash.
      if (known && hint->columns[*known].type == ColumnType::kChar &&
          config_.transforms.action_of(table.name, from.name).is_hidden())
        known.reset();
      untyped.head.has_guessed_types |= !known && !from.declared;
      table.columns.push_back(packable(from.declared ? *from.declared
                                       : known       ? hint->columns[*known]
                                                     : guess_column(from),
                                       from));
    }
    Key key{.name = "PRIMARY", .kind = KeyKind::kPrimary};
    for (const std::string& name : untyped.key) {
      const auto column = table.find_column_in_any_case(name);
      if (!column) return table;
      key.columns.push_back(table.columns[*column].name);
    }
    if (!key.columns.empty()) table.keys.push_back(std::move(key));
    return table;
  }

  std::shared_ptr<const Plan> plan_of(Table table) {
    constexpr std::size_t kPlansPerTable = 8;
    std::deque<std::shared_ptr<const Plan>>& plans = plans_[table.name];
    const auto found = std::ranges::find_if(plans, [&](const auto& plan) { return *plan->table == table; });
    if (found != plans.end()) return *found;
    if (plans.size() == kPlansPerTable) plans.pop_back();
    return plans.emplace_front(plan_for_packing(std::make_shared<const Table>(std::move(table)), true));
  }

  std::span<const Cell> pack(const UntypedChange& untyped, UntypedValue UntypedColumn::*side,
                             Image& image) const {
    image.bytes.reset(kKeptScratchBytes);
    image.cells.assign(untyped.columns.size(), {});
    for (std::size_t i = 0; i < untyped.columns.size(); ++i) {
      const UntypedValue& datum = untyped.columns[i].*side;
      const ColumnPlan& column = untyped.head.plan->columns[i];
      const std::size_t start = image.bytes.size();
      try {
        if (datum.kind > UntypedValue::Kind::kNull) {
          std::string text = untyped.print(untyped.columns[i], datum, *column.column);
          if (is_exact_number(column.column->type)) text = without_exponent(std::move(text));
          pack_value(column, text, image.bytes);
        }
      } catch (const DecodeError& failure) {
        throw DecodeError("column {} of {}: {}", quote_identifier(column.column->name),
                          untyped.head.table.quoted(),
                          config_.transforms.action_of(untyped.head.table, column.column->name).is_hidden()
                              ? "its value does not fit"
                              : failure.what());
      }
      image.cells[i].size = static_cast<std::uint32_t>(image.bytes.size() - start);
      if (datum.kind != UntypedValue::Kind::kAbsent)
        image.cells[i].state =
            datum.kind == UntypedValue::Kind::kNull ? Cell::State::kNull : Cell::State::kValue;
    }
    const std::uint8_t* at = image.bytes.bytes().data();
    for (Cell& cell : image.cells) cell.data = std::exchange(at, at + cell.size);
    return image.cells;
  }

  Config config_;
  input::RowIdentity identity_;
  std::map<TableName, std::deque<std::shared_ptr<const Plan>>> plans_;
  Envelope envelope_;
  Image images_[2];
};

MessageParser::MessageParser(Config config) : builder_(std::make_unique<Builder>(std::move(config))) {}
MessageParser::MessageParser() : MessageParser(Config{}) {}
MessageParser::~MessageParser() = default;

void MessageParser::parse(const InputMessage& message, const Take& take) {
  const auto finish = [&](UntypedChange& untyped) {
    builder_->finish(untyped, message.topic, nullptr, take);
  };
  if (!message.value) return readers::read_tombstone(message.topic, message.key, finish);
  if (message.value->starts_with('\2')) return readers::read_avro(*message.value, finish);  // Version 1.
  if (!trim(*message.value).starts_with('{')) throw DecodeError("it is in none of the four formats");
  const readers::JsonObject value(*message.value);
  // output_records writes such lines.
  if (message.topic.empty() && value.has("topic") && value.has("value")) {
    const std::string topic = value.text("topic") + (value.text("topic").empty() ? "." : "");
    const std::string_view inner = value.raw("value");
    return parse({.topic = topic,
                  .key = value.raw("key"),
                  .value = inner.empty() ? std::nullopt : std::optional(inner)},
                 take);
  }
  if (value.has("isDdl")) return readers::read_canal(value, finish);
  if ((value.has("database") && value.has("type")) || value.has("encrypted"))
    return readers::read_maxwell(value, message.key, finish);
  readers::read_debezium(value, message.key, finish);
}

void MessageParser::parse_flat(const InputMessage& message, const Table& table, const Take& take) {
  UntypedChange given;
  if (message.key.starts_with('{') && (!message.value || message.schema.empty()))
    given.take_image(message.key, &UntypedColumn::after);
  if (message.value && message.schema.empty()) given.take_image(*message.value, &UntypedColumn::after);
  if (message.value && !message.schema.empty())
    readers::read_flat_avro(message.schema, *message.value, given);

  UntypedChange untyped{.print = readers::print_flat};
  untyped.head.kind = ParsedChange::Kind::kRow;
  untyped.head.table = table.name;
  for (const Column& column : table.columns)
    untyped.columns.push_back({.name = column.name, .after = {UntypedValue::Kind::kNull}});
  bool matches = false;
  for (UntypedColumn& field : given.columns) {
    const auto column = table.find_column_in_any_case(field.name);
    if (column) untyped.columns[*column].after = std::move(field.after);
    matches |= column.has_value();
  }
  if (!matches) throw DecodeError("none of its fields is a column of {}", quote_identifier(table.name.table));
  for (const std::size_t column : table.primary_key()) untyped.key.push_back(table.columns[column].name);
  builder_->finish(untyped, "", &table, take);
}

}  // namespace rowcast
