#include "values.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "rowcast/row/value_text.h"

namespace rowcast::js {
namespace {

constexpr double kExactLimit = 9007199254740992.0;  // Every integer below this is a double.

JSClassID long_class() {
  static const JSClassID kId = [] {
    JSClassID id = 0;
    return JS_NewClassID(&id);
  }();
  return kId;
}

// Returns the number if a double prints with its digits.
std::optional<double> as_double(std::string_view digits) {
  constexpr std::size_t kExactDigits = 15;
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const std::size_t first = digits.find_first_not_of("-0.");
  const std::size_t last = digits.find_last_not_of("0.");
  const std::size_t point = digits.find('.');
  const bool is_whole = first == std::string_view::npos || last < point;
  const bool is_exact = is_whole || last - first + (first < point ? 0 : 1) <= kExactDigits;
  return is_exact && std::abs(value) < kExactLimit ? std::optional(value) : std::nullopt;
}

ScriptValue exact_number(std::string digits) {
  using enum ScriptValue::Kind;
  return {digits.find('.') == std::string::npos ? kInteger : kDecimal, std::move(digits)};
}

}  // namespace

struct LongNumbers::Number {
  LongNumbers& owner;
  std::string digits;
};

void LongNumbers::declare_class(const Engine& engine) {
  const JSClassDef definition = {
      "LongNumber", [](JSRuntime*, JSValue object) {
        const std::unique_ptr<Number> number(static_cast<Number*>(JS_GetOpaque(object, long_class())));
        number->owner.living_.erase(number->digits);
      }};
  if (JS_NewClass(engine.runtime(), long_class(), &definition) < 0) throw std::bad_alloc();
}

const std::string* LongNumbers::digits_of(JSValue value) {
  const auto* const number = static_cast<const Number*>(JS_GetOpaque(value, long_class()));
  return number == nullptr ? nullptr : &number->digits;
}

Value LongNumbers::make(const Engine& engine, const Value& prototype, std::string_view digits) {
  auto number = std::make_unique<Number>(Number{*this, std::string(digits)});
  if (const auto found = living_.find(number->digits); found != living_.end())
    return engine.own(JS_DupValue(engine.context(), found->second));
  Value object = engine.own(JS_NewObjectProtoClass(engine.context(), prototype.get(), long_class()));
  living_.emplace(number->digits, object.get());
  JS_SetOpaque(object.get(), number.release());
  return object;
}

void Values::use_prelude(const Value& exports) {
  long_prototype_ = engine_.property(exports, "longPrototype");
  document_prototype_ = engine_.property(exports, "documentPrototype");
  to_json_ = engine_.property(exports, "toJson");
}

std::string_view Values::text_of(const ColumnPlan& column, const Cell& cell) {
  text_.reset(kKeptScratchBytes);
  append_value_text(column, cell, text_);
  return text_.text();
}

Value Values::load(const ColumnPlan& column, const Cell& cell) {
  using enum Encoding;
  const Encoding encoding = column.encoding;
  if (encoding <= kYear) return load_integer(column, cell);
  if (encoding == kFloat || encoding == kDouble) return remembered(read_real(column, cell), column, cell);
  if (encoding == kSet || (encoding == kVector && is_whole_vector(cell))) return load_list(column, cell);
  const std::string_view text = text_of(column, cell);
  if (encoding == kDecimal) {
    const std::optional<double> value = as_double(text);
    return value ? remembered(*value, column, cell) : number(text);
  }
  if (encoding != kBinaryJson && encoding != kTextJson) return engine_.string(text);
  Value document = engine_.own(JS_NewObjectProto(engine_.context(), document_prototype_.get()));
  engine_.set_property(document, "json", engine_.string(text));
  return document;
}

Value Values::load_integer(const ColumnPlan& column, const Cell& cell) {
  const std::int64_t value = read_integer(column, cell);
  const bool is_true = value >= 0 || column.encoding == Encoding::kSigned;
  if (is_true && std::in_range<std::int32_t>(value))
    return engine_.own(JS_NewInt64(engine_.context(), value));
  const auto real = static_cast<double>(value);
  return is_true && std::abs(real) < kExactLimit ? remembered(real, column, cell)
                                                 : number(text_of(column, cell));
}

Value Values::load_list(const ColumnPlan& column, const Cell& cell) {
  Value list = engine_.own(JS_NewArray(engine_.context()));
  std::uint32_t size = 0;
  const auto add = [&](Value item) {
    if (JS_DefinePropertyValueUint32(engine_.context(), list.get(), size++, item.release(), JS_PROP_C_W_E) <
        0)
      throw Thrown();
  };
  if (column.encoding == Encoding::kSet) {
    for (std::uint64_t left = read_set_members(column, cell); left != 0; left &= left - 1)
      add(engine_.string(column.column->labels[std::countr_zero(left)]));
    return list;
  }
  for (std::size_t at = 0; at < cell.size; at += sizeof(float)) {
    const double entry = read_real({.encoding = Encoding::kFloat}, {cell.data + at, sizeof(float)});
    add(engine_.own(JS_NewFloat64(engine_.context(), entry)));
  }
  return list;
}

// The engine keeps small integers apart from doubles, so 2 is not taken for a DECIMAL's 2.00.
Value Values::remembered(double value, const ColumnPlan& column, const Cell& cell) {
  read_.push_back({value, &column, cell});
  return engine_.own(__JS_NewFloat64(engine_.context(), value));
}

const Values::ReadNumber* Values::origin_of(JSValue value) const {
  if (JS_VALUE_GET_NORM_TAG(value) != JS_TAG_FLOAT64) return nullptr;
  const auto found = std::find_if(read_.rbegin(), read_.rend(), [&](const ReadNumber& read) {
    return read.value == JS_VALUE_GET_FLOAT64(value);
  });
  return found == read_.rend() ? nullptr : &*found;
}

Value Values::number(std::string_view digits) {
  const std::optional<double> value = as_double(digits);
  return value ? engine_.own(JS_NewFloat64(engine_.context(), *value))
               : long_numbers_.make(engine_, long_prototype_, digits);
}

std::optional<std::string> Values::digits_of(JSValue value) {
  if (const std::string* const digits = LongNumbers::digits_of(value)) return *digits;
  const ReadNumber* const origin = origin_of(value);
  if (origin == nullptr || origin->column->encoding != Encoding::kDecimal) return std::nullopt;
  return std::string(text_of(*origin->column, origin->cell));
}

ScriptValue Values::stored(JSValue value) {
  using enum ScriptValue::Kind;
  if (JS_IsString(value) != 0) return {kText, engine_.text_of(value)};
  if (JS_IsNumber(value) != 0) return stored_number(value);
  if (JS_IsBool(value) != 0) return {kBoolean, engine_.text_of(value)};
  if (JS_IsBigInt(engine_.context(), value) != 0) return {kInteger, engine_.text_of(value)};
  if (const std::string* const digits = LongNumbers::digits_of(value)) return exact_number(*digits);
  return JS_IsObject(value) != 0 ? stored_object(value) : ScriptValue();
}

ScriptValue Values::stored_number(JSValue value) {
  using enum ScriptValue::Kind;
  if (JS_VALUE_GET_TAG(value) == JS_TAG_INT) return {kInteger, std::to_string(JS_VALUE_GET_INT(value))};
  const double real = JS_VALUE_GET_FLOAT64(value);
  if (!std::isfinite(real)) return {};
  if (const ReadNumber* const origin = origin_of(value)) {
    std::string text(text_of(*origin->column, origin->cell));
    return origin->column->encoding <= Encoding::kDecimal ? exact_number(std::move(text))
                                                          : ScriptValue{kReal, std::move(text)};
  }
  return {real == std::trunc(real) && std::abs(real) < kExactLimit ? kInteger : kReal,
          engine_.text_of(value)};
}

ScriptValue Values::stored_object(JSValue value) {
  const Value json = engine_.call(to_json_, {&value, 1});
  if (JS_IsString(json.get()) == 0) return {};
  std::string text = engine_.text_of(json.get());
  if (!text.starts_with('"')) return {ScriptValue::Kind::kJson, std::move(text)};
  return stored(engine_.own(JS_ParseJSON(engine_.context(), text.c_str(), text.size(), "")).get());
}

}  // namespace rowcast::js
