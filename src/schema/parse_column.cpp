#include "column_rules.h"
#include "grammar.h"

namespace rowcast {
namespace {

class ColumnParser {
 public:
  ColumnParser(Parser& parser, TableEdits& edits) : parser_(parser), edits_(edits) {}

  ColumnSpec parse(bool conditional) {
    spec_.conditional = conditional;
    column_.name = parser_.column_name();
    const bool serial = parser_.at("SERIAL");
    if (serial) {
      column_.is_unsigned = true;
      make_serial();
    }
    parse_type(parser_, spec_);
    while (accept_type_modifier() || accept_value_rule() || accept_generation() || accept_constraint() ||
           accept_storage()) {
    }
    if (serial) column_.nullable = false;
    if (parser_.mariadb()) settle_json();
    declare_keys();
    return std::move(spec_);
  }

 private:
  void make_serial() {
    column_.auto_increment = true;
    column_.nullable = false;
    unique_ = true;
  }

  void name_charset(const Charset* charset) {
    if (charset != nullptr && (is_string(column_.type) || column_.charset != nullptr))
      column_.charset = charset;
  }

  bool accept_type_modifier() {
    if (parser_.accept("UNSIGNED")) {
      column_.is_unsigned = column_.type != ColumnType::kYear;
    } else if (parser_.accept("ZEROFILL")) {
      column_.is_unsigned = column_.zerofill = column_.type != ColumnType::kYear;
    } else if (accept_charset_keyword(parser_)) {
      name_charset(parse_charset_name(parser_));
    } else if (parser_.accept("COLLATE")) {
      const Charset* implied = parse_collation(parser_, spec_.collation);
      if (column_.charset == nullptr || column_.type == ColumnType::kJson) name_charset(implied);
    } else if (parser_.accept("ASCII")) {
      name_charset(Charset::named("latin1"));
    } else if (parser_.accept("UNICODE")) {
      name_charset(Charset::named("ucs2"));
    } else if (parser_.accept("BYTE")) {
      name_charset(&Charset::binary());
    } else if (parser_.accept("BINARY")) {
      if (!spec_.collation.given()) spec_.collation.ending = "bin";
    } else {
      return parser_.accept("SIGNED");
    }
    return true;
  }

  bool accept_value_rule() {
    if (parser_.accept("NOT NULL")) {
      parser_.accept("ENABLE");
      column_.nullable = false;
    } else if (parser_.accept_any({"NULL", "\\ N"})) {
      column_.nullable = spec_.explicit_null = true;
    } else if (parser_.accept("DEFAULT")) {
      parse_default(parser_, spec_);
    } else if (parser_.accept("ON UPDATE")) {
      if (!accept_current_timestamp(parser_)) parser_.fail();
      column_.on_update = true;
    } else if (parser_.accept("AUTO_INCREMENT")) {
      column_.auto_increment = true;
      column_.nullable = false;
    } else if (parser_.accept("SERIAL DEFAULT VALUE")) {
      make_serial();
    } else {
      return false;
    }
    return true;
  }

  bool accept_generation() {
    if (parser_.accept_any({"VIRTUAL", "STORED", "PERSISTENT", "WITHOUT SYSTEM VERSIONING"})) return true;
    if (parser_.accept("WITH SYSTEM VERSIONING")) {
      edits_.system_versioned = true;
      return true;
    }
    if (!parser_.accept_any({"GENERATED ALWAYS AS", "AS"})) return false;
    column_.generated = true;
    if (parser_.accept("ROW START")) {
      column_.period_role = PeriodRole::kRowStart;
    } else if (parser_.accept("ROW END")) {
      column_.period_role = PeriodRole::kRowEnd;
    } else {
      parse_generating_expression();
    }
    return true;
  }

  // It notes every word. Those that name no column go once the table's columns are known.
  void parse_generating_expression() {
    parser_.expect("(");
    for (std::size_t depth = 1; depth != 0;) {
      if (parser_.at_name()) {
        column_.generated_from.push_back(fold_case(parser_.name()));
        continue;
      }
      depth += parser_.at("(") ? 1 : 0;
      depth -= parser_.at(")") ? 1 : 0;
      parser_.next();
    }
  }

  bool accept_constraint() {
    if (parser_.accept_any({"PRIMARY KEY", "KEY"})) {
      primary_ = true;
      column_.nullable = false;
    } else if (parser_.accept_any({"UNIQUE KEY", "UNIQUE"})) {
      unique_ = true;
    } else if (parser_.accept("CONSTRAINT")) {
      if (!parser_.at_any({"CHECK", "REFERENCES"})) constraint_name_ = parser_.name();
    } else if (parser_.accept("CHECK")) {
      parse_check();
    } else if (parser_.at("REFERENCES")) {
      // Earlier servers read the clause and ignore it.
      const std::uint32_t first_to_honour = parser_.mariadb() ? 100500 : 90000;
      references_ = parse_references(parser_);
      if (parser_.context().server.number < first_to_honour) references_.reset();
    } else {
      return parser_.accept_any({"ENFORCED", "NOT ENFORCED"});
    }
    return true;
  }

  void parse_check() {
    checks_json_ = parser_.at("( JSON_VALID (") && parser_.at_name(3) && parser_.at(") )", 4);
    if (!*checks_json_) return parser_.skip_group();
    parser_.expect("( JSON_VALID (");
    checks_json_ = fold_case(parser_.name()) == fold_case(column_.name);
    parser_.expect(") )");
  }

  bool accept_storage() {
    if (parser_.accept("INVISIBLE")) {
      column_.invisible = true;
    } else if (parser_.accept("VISIBLE")) {
      column_.invisible = false;
    } else if (parser_.accept("COMPRESSED")) {
      if (parser_.accept("=")) parser_.name();
      column_.compressed = true;
    } else if (parser_.accept("COMMENT")) {
      column_.comment = parse_comment(parser_);
    } else if (parser_.accept_any({"COLUMN_FORMAT", "STORAGE", "SRID", "ENGINE_ATTRIBUTE",
                                   "SECONDARY_ENGINE_ATTRIBUTE", "WITH COMPRESSION_DICTIONARY",
                                   "MASKING POLICY"})) {
      parser_.accept("=");
      parser_.next();
    } else {
      return parser_.accept("NOT SECONDARY") || accept_engine_option(parser_);
    }
    return true;
  }

  // MariaDB's JSON is LONGTEXT with a json_valid check, which a check of the column's own replaces.
  void settle_json() {
    constexpr std::uint32_t kFirstWithCheck = 100403;
    const bool declared = column_.type == ColumnType::kJson;
    if (!declared && column_.type != ColumnType::kLongText) return;
    if (declared && !spec_.collation.given()) spec_.collation.ending = "bin";
    const bool implied = declared && parser_.context().server.number >= kFirstWithCheck;
    column_.type = checks_json_.value_or(implied) ? ColumnType::kJson : ColumnType::kLongText;
  }

  void declare_keys() {
    const auto declare = [&](Key key) {
      key.columns = {column_.name};
      edits_.keys.push_back({.key = std::move(key), .conditional = spec_.conditional});
    };
    if (primary_) declare({.kind = KeyKind::kPrimary});
    if (unique_ && !(primary_ && parser_.mariadb())) declare({.kind = KeyKind::kUnique});
    if (!references_) return;
    references_->name = constraint_name_;
    references_->columns = {column_.name};
    edits_.foreign_keys.push_back({.key = *references_, .conditional = spec_.conditional, .is_inline = true});
    declare({.name = constraint_name_, .for_foreign_key = true});
  }

  Parser& parser_;
  TableEdits& edits_;
  ColumnSpec spec_;
  Column& column_ = spec_.column;
  bool primary_ = false;
  bool unique_ = false;
  std::optional<ForeignKey> references_;
  std::string constraint_name_;
  std::optional<bool> checks_json_;  // Empty without a check.
};

}  // namespace

ColumnSpec parse_column(Parser& parser, TableEdits& edits, bool conditional) {
  return ColumnParser(parser, edits).parse(conditional);
}

}  // namespace rowcast
