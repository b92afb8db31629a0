#include "ddl.h"

#include "../json_output.h"
#include "../message_type.h"
#include "envelope_text.h"

namespace rowcast {
namespace {

// Writes members that are each followed by a comma. Unlike in rows, characters beyond U+FFFF stay raw.
class DdlWriter {
 public:
  explicit DdlWriter(Buffer& out) : out_(out) {}

  void open(std::string_view name, char opener) {
    key(name);
    out_.append(opener);
  }

  void close(char closer) {
    append_closer(closer, out_);
    out_.append(',');
  }

  void text(std::string_view name, std::string_view value) { literal(name, json_string(value, {})); }
  void number(std::string_view name, std::uint64_t value) { literal(name, std::to_string(value)); }
  void charset(const Charset* value) {
    literal("charset", value != nullptr ? json_string(value->name(), {}) : "null");
  }

  void definition(std::string_view name, const Table* table) {
    if (table == nullptr) return;
    open(name, '{');
    text("database", table->name.database);
    charset(table->charset);
    text("table", table->name.table);
    open("primary-key", '[');
    for (const std::size_t index : table->primary_key()) text({}, table->columns[index].name);
    close(']');
    open("columns", '[');
    for (const Column& each : table->columns) column(each);
    close(']');
    close('}');
  }

 private:
  // An entry of an array has an empty name, and gets no key.
  void key(std::string_view name) {
    if (!name.empty()) out_.append('"' + std::string(name) + "\":");
  }

  void literal(std::string_view name, std::string_view json) {
    key(name);
    out_.append(json);
    out_.append(',');
  }

  void column(const Column& described) {
    using enum ColumnType;
    const ColumnType type = described.type;
    open({}, '{');
    text("type", type_name(type));
    text("name", described.name);
    if (is_integer(type)) {
      literal("signed", described.lacks_sign() ? "false" : "true");
    } else if (is_text_or_bytes(type)) {
      charset(is_binary_string(type) ? &Charset::binary() : described.charset);
    } else if (type == kTime || type == kDateTime || type == kTimestamp) {
      number("column-length", described.scale.value_or(0));
    } else if (type == kEnum || type == kSet) {
      open("enum-values", '[');
      for (const std::string& label : described.labels) text({}, label);
      close(']');
    }
    close('}');
  }

  Buffer& out_;
};

}  // namespace

void append_ddl_message(const DdlChange& change, std::string_view sql, std::string_view attributes,
                        const Envelope& envelope, const OutputConfig& config, Buffer& out) {
  using enum DdlChange::Kind;
  DdlWriter writer(out);
  writer.open({}, '{');
  writer.text("type", ddl_type(change.kind));
  writer.text("database", change.name.database);
  if (change.kind == kDatabaseCreate || change.kind == kDatabaseAlter) writer.charset(change.charset);
  if (change.kind >= kTableCreate) writer.text("table", change.name.table);
  if (change.kind == kTableAlter) writer.definition("old", change.before.get());
  if (change.kind == kTableCreate || change.kind == kTableAlter) writer.definition("def", change.after.get());
  writer.number("ts", std::uint64_t{envelope.timestamp} * 1000);
  writer.text("sql", sql);
  out.append(attributes);
  if (config.binlog_position) append_position(envelope, out);
  if (config.gtid_position) append_gtid(envelope, out);
  if (config.schema_id) writer.number("schema_id", envelope.schema_id);
  append_closer('}', out);
}

}  // namespace rowcast
