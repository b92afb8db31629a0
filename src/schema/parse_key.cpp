#include "grammar.h"

namespace rowcast {
namespace {

void parse_key_part(Parser& parser, KeySpec& spec) {
  if (parser.at("(")) {
    parser.skip();
    ++spec.key.expressions;
  } else if (parser.at("WITHOUT OVERLAPS", 1)) {
    parser.name();
    spec.without_overlaps = parser.accept("WITHOUT OVERLAPS");
  } else {
    spec.key.columns.push_back(parser.column_name());
    spec.key.prefixes.push_back(0);
    if (parser.accept("(")) {
      spec.key.prefixes.back() = parser.number();
      parser.expect(")");
    }
  }
  spec.key.descending.resize(spec.key.columns.size(), parser.at("DESC"));
  parser.accept_any({"ASC", "DESC"});
}

bool accept_key_option(Parser& parser, KeySpec& spec) {
  if (parser.at_any({"USING", "TYPE"})) {
    parse_index_type(parser, spec);
    return true;
  }
  if (parser.accept_any(
          {"KEY_BLOCK_SIZE", "COMMENT", "WITH PARSER", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE"})) {
    parser.accept("=");
    parser.next();
    return true;
  }
  return parser.accept_any({"VISIBLE", "INVISIBLE", "IGNORED", "NOT IGNORED"}) ||
         accept_engine_option(parser);
}

// What follows the words that give a key's kind.
KeySpec parse_key(Parser& parser, KeyKind kind) {
  KeySpec spec{.key = {.kind = kind}};
  parser.accept_any({"KEY", "INDEX"});
  spec.conditional = parser.accept("IF NOT EXISTS");
  if (!parser.at_any({"(", "USING"})) spec.key.name = parser.column_name();
  parse_index_type(parser, spec);
  parse_key_body(parser, spec);
  return spec;
}

// VECTOR and PERIOD are not reserved, so each can also name a column.
bool at_vector_key(Parser& parser) {
  if (!parser.mariadb() || !parser.at("VECTOR")) return false;
  if (parser.at_any({"KEY", "INDEX", "(", "IF NOT EXISTS"}, 1)) return true;
  return parser.at("(", 2) && parser.at_name(3);
}

bool accept_period(Parser& parser, TableEdits& edits) {
  const bool conditional = parser.at("PERIOD IF NOT EXISTS FOR");
  if (!parser.accept_any({"PERIOD FOR", "PERIOD IF NOT EXISTS FOR"})) return false;
  if (parser.accept("SYSTEM_TIME")) {
    parser.skip_group();
    return true;
  }
  parser.name();
  parser.expect("(");
  edits.period_conditional = conditional;
  edits.period_columns = {parser.name()};
  parser.expect(",");
  edits.period_columns.push_back(parser.name());
  parser.expect(")");
  return true;
}

void parse_constraint(Parser& parser, TableEdits& edits, const std::string& name) {
  if (parser.accept("CHECK")) {
    parser.skip_group();
    parser.accept_any({"ENFORCED", "NOT ENFORCED"});
    return;
  }
  const bool foreign = parser.accept("FOREIGN");
  const bool primary = !foreign && parser.accept("PRIMARY");
  if (!foreign && !primary) parser.expect("UNIQUE");
  KeySpec spec = parse_key(parser, foreign   ? KeyKind::kIndex
                                   : primary ? KeyKind::kPrimary
                                             : KeyKind::kUnique);
  if (foreign) {
    ForeignKey key = parse_references(parser);
    key.name = name;
    key.columns = spec.key.columns;
    edits.foreign_keys.push_back({std::move(key), spec.key.name, spec.conditional});
  }
  // A foreign key's index prefers the constraint's name; the others prefer their own.
  if (!name.empty() && (foreign || spec.key.name.empty())) spec.key.name = name;
  spec.key.for_foreign_key = foreign;
  edits.keys.push_back(std::move(spec));
}

ReferentialAction parse_referential_action(Parser& parser) {
  if (parser.accept("CASCADE")) return ReferentialAction::kCascade;
  if (parser.accept("SET NULL")) return ReferentialAction::kSetNull;
  if (!parser.accept_any({"RESTRICT", "NO ACTION", "SET DEFAULT"})) parser.fail();
  return ReferentialAction::kRestrict;
}

IndexType parse_special_type(Parser& parser) {
  if (parser.accept("FULLTEXT")) return IndexType::kFullText;
  if (parser.accept("SPATIAL")) return IndexType::kSpatial;
  return parser.accept("VECTOR") ? IndexType::kVector : IndexType::kOrdered;
}

}  // namespace

void parse_index_type(Parser& parser, KeySpec& spec) {
  if (!parser.accept_any({"USING", "TYPE"})) return;
  spec.key.hashed = parser.at("HASH");
  parser.name();
}

void parse_key_body(Parser& parser, KeySpec& spec) {
  parser.expect("(");
  do {
    parse_key_part(parser, spec);
  } while (parser.accept(","));
  parser.expect(")");
  while (accept_key_option(parser, spec)) {
  }
}

ForeignKey parse_references(Parser& parser) {
  parser.expect("REFERENCES");
  const Token first = parser.peek();
  parser.accept(".");
  ForeignKey key{.parent = {.table = parser.name()}};
  if (parser.accept(".")) key.parent = {key.parent.table, parser.name()};
  parser.note_mention(first, key.parent);
  if (parser.accept("(")) {
    do {
      key.parent_columns.push_back(parser.name());
    } while (parser.accept(","));
    parser.expect(")");
  }
  if (parser.accept("MATCH")) parser.name();
  while (parser.at_any({"ON DELETE", "ON UPDATE"}) &&
         parser.at_any({"RESTRICT", "CASCADE", "SET", "NO"}, 2)) {
    ReferentialAction& action = parser.at("ON DELETE") ? key.on_delete : key.on_update;
    parser.accept_any({"ON DELETE", "ON UPDATE"});
    action = parse_referential_action(parser);
  }
  return key;
}

bool accept_key_or_constraint(Parser& parser, TableEdits& edits) {
  const auto at_constraint = [&] { return parser.at_any({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"}); };
  if (parser.accept("CONSTRAINT")) {
    parser.accept("IF NOT EXISTS");
    const std::string name = at_constraint() ? "" : parser.column_name();
    parse_constraint(parser, edits, name);
  } else if (at_constraint()) {
    parse_constraint(parser, edits, "");
  } else if (parser.at_any({"KEY", "INDEX", "FULLTEXT", "SPATIAL"}) || at_vector_key(parser)) {
    const IndexType type = parse_special_type(parser);
    edits.keys.emplace_back(parse_key(parser, KeyKind::kIndex)).key.type = type;
  } else {
    return accept_period(parser, edits);
  }
  return true;
}

void parse_elements(Parser& parser, TableEdits& edits, bool conditional) {
  parser.expect("(");
  do {
    if (!accept_key_or_constraint(parser, edits))
      edits.columns.push_back(parse_column(parser, edits, conditional));
  } while (parser.accept(","));
  parser.expect(")");
}

}  // namespace rowcast
