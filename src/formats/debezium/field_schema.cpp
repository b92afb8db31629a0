// Chooses the schema that a column gets.
#include <fmt/format.h>

#include "field_writer.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/packed_rows.h"
#include "scalars.h"

namespace rowcast::debezium {
namespace {

using enum ColumnType;

bool has_characters(ColumnType type) { return is_text(type) || has_labels(type); }

std::string allowed_labels(std::vector<std::string> labels) {
  for (std::string& label : labels) {
    for (std::size_t at = label.find(','); at != std::string::npos; at = label.find(',', at + 2))
      label.insert(at, 1, '\\');
  }
  return fmt::format("{}", fmt::join(labels, ","));
}

int jdbc_code(const Column& column) {
  constexpr std::pair<std::string_view, int> kAliasCodes[] = {
      {"numeric", 2}, {"real", 7}, {"nchar", -15}, {"nvarchar", -9}};
  for (const auto& [alias, code] : kAliasCodes) {
    if (column.alias == alias) return code;
  }
  if (column.boolean) return 16;
  return traits_of(column.type).debezium_jdbc_code;
}

}  // namespace

JdbcType jdbc_type(const Column& column) {
  JdbcType type{jdbc_code(column),
                column.boolean         ? "boolean"
                : column.alias.empty() ? std::string(type_name(column.type))
                                       : column.alias,
                column.length, column.scale};
  if (column.is_unsigned) type.name += " unsigned";
  if (column.zerofill) type.name += " zerofill";
  std::ranges::transform(type.name, type.name.begin(), [](unsigned char c) { return std::toupper(c); });
  if (column.boolean) type.length.reset();
  if (column.type == kEnum) type.length = 1;
  if (column.type == kSet) type.length = static_cast<std::uint32_t>(2 * column.labels.size() - 1);
  if (has_time_of_day(column.type)) {
    type.length = column.scale.value_or(0) == 0 ? std::nullopt : type.scale;
    type.scale.reset();
  }
  return type;
}

FieldWriter::FieldWriter(const Plan& plan, std::size_t column, const Setup& setup)
    : table_(plan.table.get()),
      column_(column),
      plan_(&plan.columns[column]),
      config_(&setup.config),
      converter_(setup.converter),
      from_snapshot_(setup.from_snapshot),
      scratch_(&setup.scratch),
      name_(adjusted_name(plan_->column->name, config_->field_names, NameOf::kField)),
      member_(buffer_of(in_quotes(name_) + ':')),
      plain_(*plan_, OutputConfig(), setup.scratch) {
  choose_form();
  schema_.optional |= plan_->column->nullable;
  find_default();
}

void FieldWriter::set_form(Form form, ConnectSchema schema) {
  form_ = form;
  schema_ = std::move(schema);
}

void FieldWriter::choose_form() {
  const Column& column = *plan_->column;
  if (is_date_or_time(column.type) || column.type == kYear) return choose_time();
  if (is_numeric(column.type)) return choose_number();
  if (is_spatial(column.type)) return choose_spatial();
  if (is_binary_string(column.type))
    return set_form(Form::kBinary,
                    required(config_->binaries == DebeziumConfig::Binaries::kBytes ? "bytes" : "string"));
  if (column.type == kJson) return set_form(Form::kJson, logical("string", "io.debezium.data.Json"));
  if (column.type == kVector) {
    set_form(Form::kPlain, array_of(required("float"), Presence::kRequired));
    schema_.name = "io.debezium.data.FloatVector";
    schema_.version = 1;
  } else if (column.type == kEnum || column.type == kSet) {
    set_form(column.type == kEnum && !column.labels.empty() ? Form::kPlain : Form::kString,
             logical("string", column.type == kEnum ? "io.debezium.data.Enum" : "io.debezium.data.EnumSet"));
    schema_.parameters.emplace_back("allowed", allowed_labels(column.labels));
  } else {
    set_form(Form::kPlain, required("string"));
  }
}

void FieldWriter::choose_number() {
  const Column& column = *plan_->column;
  if (column.boolean || (column.type == kBit && column.length.value_or(1) == 1)) {
    set_form(Form::kBoolean, required("boolean"));
  } else if (column.type == kBit) {
    set_form(Form::kBits, logical("bytes", "io.debezium.data.Bits"));
    schema_.parameters.emplace_back("length", std::to_string(column.length.value_or(1)));
  } else if (column.type == kFloat || column.type == kDouble) {
    const bool is_float = column.alias == "real" || (column.type == kFloat && !column.scale);
    const bool is_as_stored = is_float == (column.type == kFloat) && !(from_snapshot_ && is_float);
    set_form(is_as_stored ? Form::kPlain : Form::kReal, required(is_float ? "float" : "double"));
  } else if (column.type == kDecimal && config_->decimals == DebeziumConfig::Decimals::kPrecise) {
    choose_decimal(plan_->precision, plan_->scale);
  } else if (column.type == kDecimal) {
    const bool as_double = config_->decimals == DebeziumConfig::Decimals::kDouble;
    set_form(as_double ? Form::kReal : Form::kString, required(as_double ? "double" : "string"));
  } else if (plan_->encoding == Encoding::kSigned) {
    set_form(Form::kPlain, required(fmt::format("int{}", machine_bits_of(column.type))));
  } else if (column.type != kBigInt) {
    set_form(Form::kPlain, required(fmt::format("int{}", machine_bits_of(signed_holder_of(column.type)))));
  } else if (config_->big_unsigned == DebeziumConfig::Unsigned::kPrecise) {
    choose_decimal(20, 0);
  } else {
    set_form(Form::kWrapped, required("int64"));
  }
}

void FieldWriter::choose_decimal(std::uint32_t precision, std::uint32_t scale) {
  set_form(converter_.numeric_decimals ? Form::kBigDecimal : Form::kUnscaled,
           logical("bytes", "org.apache.kafka.connect.data.Decimal"));
  schema_.parameters.emplace_back("scale", std::to_string(scale));
  schema_.parameters.emplace_back("connect.decimal.precision", std::to_string(precision));
}

void FieldWriter::choose_time() {
  using enum DebeziumConfig::Times;
  const Column& column = *plan_->column;
  if (column.type == kYear) return set_form(Form::kYear, logical("int32", "io.debezium.time.Year"));
  if (column.type == kTimestamp)
    return set_form(Form::kTimestamp, logical("string", "io.debezium.time.ZonedTimestamp"));
  const DebeziumConfig::Times mode = config_->times;
  const bool in_milliseconds =
      mode == kConnect || (mode == kAdaptive && column.type == kDateTime && plan_->scale <= 3);
  nanoseconds_per_unit_ = mode == kIsoString     ? 0
                          : mode == kNanoseconds ? 1
                          : in_milliseconds      ? 1'000'000
                                                 : 1000;
  const char* const unit = mode == kIsoString                        ? "Iso"
                           : column.type == kDate || in_milliseconds ? ""
                           : mode == kNanoseconds                    ? "Nano"
                                                                     : "Micro";
  const bool is_narrow = column.type == kDate || (column.type == kTime && mode == kConnect);
  set_form(column.type == kDate   ? Form::kDate
           : column.type == kTime ? Form::kTime
                                  : Form::kDateTime,
           logical(mode == kIsoString ? "string"
                   : is_narrow        ? "int32"
                                      : "int64",
                   fmt::format("{}.{}{}",
                               mode == kConnect ? "org.apache.kafka.connect.data" : "io.debezium.time", unit,
                               column.type == kDate   ? "Date"
                               : column.type == kTime ? "Time"
                                                      : "Timestamp")));
}

void FieldWriter::choose_spatial() {
  if (plan_->column->type == kPoint) {
    set_form(Form::kPoint, struct_of({{"x", required("double")},
                                      {"y", required("double")},
                                      {"wkb", nullable("bytes")},
                                      {"srid", nullable("int32")}},
                                     "io.debezium.data.geometry.Point", 1));
    schema_.doc = "Geometry (POINT)";
    return;
  }
  ConnectSchema extensions = nullable("map");
  extensions.inner = fmt::format(R"("keys":{0},"values":{0},)", required("string").text());
  set_form(Form::kGeometry,
           struct_of({{"wkb", required("bytes")}, {"srid", nullable("int32")}, {"extensions", extensions}},
                     "io.debezium.data.geometry.Geometry", 2, Presence::kOptional));
  schema_.doc = "Geometry";
}

// A default goes through the same writer as a value, but for the trailing zeros of CURRENT_TIMESTAMP.
void FieldWriter::find_default() {
  const Column& column = *plan_->column;
  const bool is_clock = column.default_kind == DefaultKind::kCurrentTimestamp;
  if ((!is_clock && column.default_kind != DefaultKind::kLiteral) ||
      (is_clock && column.type == kTimestamp && column.nullable))
    return;
  Buffer text;
  const bool was_snapshot = std::exchange(from_snapshot_, is_clock && column.type == kTimestamp);
  try {
    const PackedValue value =
        is_clock ? PackedValue(column, "0000-00-00 00:00:00") : PackedValue::of_default(column);
    if (!append_value(value.plan(), value.cell(), text) &&
        (is_clock || (!column.nullable && converter_.null_becomes_default())) && form_ != Form::kTime)
      append_moment({1970, 1, 1}, text);
  } catch (const Error& failure) {
    log::debug("The default of {} in {} is left out of its schema: {}", column.name, table_->name.quoted(),
               failure.what());
    text.clear();
  }
  from_snapshot_ = was_snapshot;
  schema_.default_value = text.text();
}

void FieldWriter::use_in_key(std::optional<KeyHash> hash) {
  is_in_key_ = true;
  if (!hash) return;
  key_hash_ = hash;
  set_form(Form::kKeyHash, plan_->column->nullable ? nullable("string") : required("string"));
}

void FieldWriter::use_in_value(const ColumnAction& action) {
  action.mask != nullptr ? apply_mask(*action.mask) : propagate_source_type();
}

void FieldWriter::apply_mask(const Mask& mask) {
  const Column& column = *plan_->column;
  const std::uint32_t length = jdbc_type(column).length.value_or(UINT32_MAX);
  if (mask.kind != Mask::Kind::kTruncate) {
    schema_.parameters.emplace_back("masked", "true");
  } else if (length > mask.characters) {
    schema_.parameters.emplace_back("truncateLength", std::to_string(mask.characters));
  } else {
    return;
  }
  if (!has_characters(column.type) && !is_binary_string(column.type) && column.type != kJson) return;
  form_ = Form::kMasked;
  mask_ = &mask;
  if (mask.kind == Mask::Kind::kSaltedHash) most_masked_bytes_ = length;
  if (!schema_.default_value.empty()) find_default();
}

void FieldWriter::propagate_source_type() {
  const Column& column = *plan_->column;
  const std::string table = table_->name.database + '.' + table_->name.table + '.';
  const JdbcType type = jdbc_type(column);
  if (config_->propagated_columns.match(table + column.name) ||
      config_->propagated_types.match(table + type.name)) {
    schema_.parameters.emplace_back("__debezium.source.column.type", type.name);
    if (type.length)
      schema_.parameters.emplace_back("__debezium.source.column.length", std::to_string(*type.length));
    if (type.scale)
      schema_.parameters.emplace_back("__debezium.source.column.scale", std::to_string(*type.scale));
    schema_.parameters.emplace_back("__debezium.source.column.name", column.name);
  }
}

}  // namespace rowcast::debezium
