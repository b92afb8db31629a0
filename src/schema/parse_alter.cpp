#include <fmt/format.h>

#include "grammar.h"

namespace rowcast {
namespace {

class AlterParser {
 public:
  AlterParser(Parser& parser, Ddl& ddl) : parser_(parser), ddl_(ddl), edits_(ddl.edits) {}

  // Table options and partitioning follow other actions without a comma.
  void parse() {
    while (!parser_.at_end()) {
      if (!accept_partition_action() && !accept_light_action()) {
        if (!at_guarded_action()) edits_.rewrites_definition = true;
        parse_action();
      }
      parser_.accept(",");
    }
  }

 private:
  // With IF [NOT] EXISTS, so that it may do nothing.
  bool at_guarded_action() {
    std::size_t ahead = 1;
    while (ahead < 3 && parser_.at_any({"COLUMN", "KEY", "INDEX", "UNIQUE", "PRIMARY", "FOREIGN",
                                        "CONSTRAINT", "FULLTEXT", "SPATIAL", "PERIOD"},
                                       ahead))
      ++ahead;
    return parser_.at("IF", ahead);
  }

  void parse_action() {
    if (parser_.accept("ADD")) return parse_add();
    if (parser_.accept("DROP")) return parse_drop();
    if (parser_.accept("CHANGE")) return parse_change(true);
    if (parser_.accept("MODIFY")) return parse_change(false);
    if (parser_.accept("ALTER")) return parse_alter();
    if (parser_.accept("RENAME")) return parse_rename();
    if (parser_.accept("CONVERT TO")) return parse_conversion();
    if (parser_.accept("ORDER BY")) return skip_order();
    if (!parser_.accept("FORCE") && !accept_table_option(parser_, edits_)) parser_.fail();
  }

  // Those after which the server keeps the definition that it had.
  bool accept_light_action() {
    if (parser_.at("RENAME") && !parser_.at_any({"COLUMN", "INDEX", "KEY"}, 1)) {
      parser_.next();
      parser_.accept_any({"TO", "AS", "="});
      ddl_.renames = {{ddl_.name, parser_.table_name()}};
      return true;
    }
    if (parser_.accept_any({"ALGORITHM", "LOCK"})) {
      parser_.accept("=");
      parser_.name();
      return true;
    }
    return parser_.accept_any({"DISABLE KEYS", "ENABLE KEYS", "WITH VALIDATION", "WITHOUT VALIDATION"});
  }

  std::vector<std::string> parse_partition_names() {
    std::vector<std::string> names;
    if (parser_.accept("ALL")) return names;
    do {
      names.push_back(parser_.name());
    } while (parser_.accept(","));
    return names;
  }

  // Notes the partitions that come next, and returns them as SQL.
  std::string take_partitions(PartitionChange& change) {
    change.partitions = parse_partition_names();
    std::vector<std::string> quoted;
    for (const std::string& name : change.partitions) quoted.push_back(quote_identifier(name));
    return fmt::format("PARTITION {}", quoted.empty() ? "ALL" : fmt::format("{}", fmt::join(quoted, ", ")));
  }

  std::string take_partner(PartitionChange& change) {
    return "TABLE " + change.partner.emplace(parser_.table_name()).quoted();
  }

  // What is left of the statement, as it was written.
  std::string take_rest() {
    if (parser_.at_end()) return "";
    const Token first = parser_.peek();
    while (!parser_.at_end()) parser_.skip();
    return ' ' + parser_.text_since(first);
  }

  // Servers silently drop the rows whose value is in none of the new lists.
  bool has_value_lists_ahead() { return parser_.at("INTO ( PARTITION") && parser_.at("VALUES IN", 4); }

  bool accept_partition_change() {
    using enum PartitionChange::Kind;
    PartitionChange change;
    std::string action;
    if (parser_.accept("EXCHANGE PARTITION")) {
      change.kind = kExchange;
      action = "EXCHANGE " + take_partitions(change);
      parser_.expect("WITH TABLE");
      action += " WITH " + take_partner(change);
    } else if (parser_.accept("CONVERT PARTITION")) {
      action = "CONVERT " + take_partitions(change);
      parser_.expect("TO TABLE");
      action += " TO " + take_partner(change);
      ddl_.split_off = change.partner;
    } else if (parser_.accept("CONVERT TABLE")) {
      change.kind = kExchange;
      action = "CONVERT " + take_partner(change);
      ddl_.dropped.push_back(change.partner.value_or(TableName()));
      parser_.expect("TO PARTITION");
      action += " TO " + take_partitions(change);
      action += take_rest();
    } else if (parser_.accept("DROP PARTITION")) {
      parser_.accept("IF EXISTS");
      action = "DROP " + take_partitions(change);
    } else if (parser_.accept("TRUNCATE PARTITION")) {
      change.kind = kTruncate;
      action = "TRUNCATE " + take_partitions(change);
    } else if (parser_.at_any({"DISCARD", "IMPORT"})) {
      change.kind = parser_.at("DISCARD") ? kDiscard : kImport;
      parser_.next();
      action = change.kind == kDiscard ? "DISCARD " : "IMPORT ";
      if (parser_.accept("PARTITION")) action += take_partitions(change) + ' ';
      action += "TABLESPACE";
    } else if (parser_.accept("REORGANIZE PARTITION")) {
      parser_.accept_any({"NO_WRITE_TO_BINLOG", "LOCAL"});
      if (!parser_.at_name()) return true;
      change.kind = kReorganize;
      action = "REORGANIZE " + take_partitions(change);
      if (!has_value_lists_ahead()) return true;
      action += take_rest();
    } else {
      return false;
    }
    change.sql = fmt::format("ALTER TABLE {} {}", ddl_.name.quoted(), action);
    ddl_.partition_change = std::move(change);
    return true;
  }

  // Nothing that bears on the columns can follow one of these.
  bool accept_partition_action() {
    if (parser_.accept_any({"PARTITION BY", "REMOVE PARTITIONING"})) {
      edits_.rewrites_definition = true;
    } else if (!accept_partition_change() &&
               !parser_.accept_any({"ADD PARTITION", "COALESCE PARTITION", "ANALYZE PARTITION",
                                    "CHECK PARTITION", "OPTIMIZE PARTITION", "REBUILD PARTITION",
                                    "REPAIR PARTITION", "UPGRADE PARTITIONING", "SECONDARY_LOAD",
                                    "SECONDARY_UNLOAD"})) {
      return false;
    }
    while (!parser_.at_end()) parser_.skip();
    return true;
  }

  void parse_add() {
    if (parser_.accept("SYSTEM VERSIONING")) {
      edits_.system_versioned = true;
      return;
    }
    if (!parser_.accept("COLUMN") && accept_key_or_constraint(parser_, edits_)) return;
    const bool conditional = parser_.accept("IF NOT EXISTS");
    if (parser_.at("(")) return parse_elements(parser_, edits_, conditional);
    place(parse_column(parser_, edits_, conditional));
  }

  void parse_change(bool renames) {
    parser_.accept("COLUMN");
    const bool conditional = parser_.accept("IF EXISTS");
    std::string old_name = renames ? parser_.column_name() : "";
    ColumnSpec spec = parse_column(parser_, edits_, conditional);
    spec.replaces = renames ? std::move(old_name) : spec.column.name;
    place(std::move(spec));
  }

  void place(ColumnSpec spec) {
    spec.first = parser_.accept("FIRST");
    if (parser_.accept("AFTER")) spec.after = parser_.name();
    edits_.columns.push_back(std::move(spec));
  }

  std::string parse_existing_name() {
    parser_.accept("IF EXISTS");
    return parser_.column_name();
  }

  ColumnEdit& begin_column_edit(ColumnEdit::Kind kind) {
    parser_.accept("COLUMN");
    const bool conditional = parser_.accept("IF EXISTS");
    return edits_.column_edits.emplace_back(ColumnEdit{kind, parser_.column_name(), conditional});
  }

  void parse_drop() {
    if (parser_.accept_any({"PRIMARY KEY", "CONSTRAINT PRIMARY KEY"})) {
      edits_.dropped_keys.emplace_back("PRIMARY");
    } else if (parser_.accept_any({"INDEX", "KEY"})) {
      edits_.dropped_keys.push_back(parse_existing_name());
    } else if (parser_.accept("CONSTRAINT")) {
      edits_.dropped_constraints.push_back(parse_existing_name());
    } else if (parser_.accept("FOREIGN KEY")) {
      const bool conditional = parser_.at("IF EXISTS");
      edits_.dropped_foreign_keys.push_back({parse_existing_name(), conditional});
    } else if (parser_.accept("CHECK")) {
      parse_existing_name();
    } else if (parser_.accept("SYSTEM VERSIONING")) {
      edits_.system_versioned = false;
    } else if (parser_.accept_any({"PERIOD FOR", "PERIOD IF EXISTS FOR"})) {
      if (!parser_.at("SYSTEM_TIME")) edits_.drops_period = true;
      parser_.name();
    } else {
      begin_column_edit(ColumnEdit::Kind::kDrop);
      parser_.accept_any({"RESTRICT", "CASCADE"});
    }
  }

  void parse_alter() {
    if (parser_.accept_any({"INDEX", "KEY", "CHECK", "CONSTRAINT"})) {
      parse_existing_name();
      parser_.accept("NOT");
      parser_.name();
      return;
    }
    ColumnEdit& edit = begin_column_edit(ColumnEdit::Kind::kDefault);
    if (parser_.accept("SET DEFAULT")) return parse_default(parser_, edit.value);
    if (parser_.accept("DROP DEFAULT")) return;
    edit.kind = ColumnEdit::Kind::kVisibility;
    edit.value.column.invisible = parser_.at("SET INVISIBLE");
    if (!parser_.accept_any({"SET VISIBLE", "SET INVISIBLE"})) parser_.fail();
  }

  void parse_rename() {
    if (parser_.accept_any({"INDEX", "KEY"})) {
      std::string old_name = parse_existing_name();
      parser_.expect("TO");
      edits_.renamed_keys.emplace_back(std::move(old_name), parser_.column_name());
      return;
    }
    ColumnEdit& edit = begin_column_edit(ColumnEdit::Kind::kRename);
    parser_.expect("TO");
    edit.value.column.name = parser_.name();
  }

  void parse_conversion() {
    if (!accept_charset_option(parser_, edits_.convert_to)) parser_.fail();
    if (parser_.accept("COLLATE")) parse_collation(parser_, edits_.convert_to.collation);
  }

  // The list takes every comma after it.
  void skip_order() {
    do {
      parser_.column_name();
      parser_.accept_any({"ASC", "DESC"});
    } while (parser_.accept(","));
  }

  Parser& parser_;
  Ddl& ddl_;
  TableEdits& edits_;
};

}  // namespace

void parse_alter_table(Parser& parser, Ddl& ddl) {
  skip_lock_wait(parser);
  AlterParser(parser, ddl).parse();
}

}  // namespace rowcast
