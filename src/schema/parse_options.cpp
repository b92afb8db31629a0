#include "grammar.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/details.h"

namespace rowcast {
namespace {

std::string parse_engine_name(Parser& parser) {
  std::string engine = to_ascii_lower(parser.name_or_string());
  if (engine == "heap") return "memory";
  if (engine == "innobase") return "innodb";
  if (engine == "merge") return "mrg_myisam";
  if (engine == "maria") return "aria";
  return engine;
}

// Those that take one value, with or without an equals sign, and leave the columns alone.
bool accept_plain_option(Parser& parser) {
  // clang-format off
  const bool known = parser.accept_any({
      "AUTO_INCREMENT", "ROW_FORMAT", "AUTOEXTEND_SIZE", "AVG_ROW_LENGTH", "CHECKSUM", "COMPRESSION",
      "CONNECTION", "DATA DIRECTORY", "DELAY_KEY_WRITE", "ENCRYPTION", "ENGINE_ATTRIBUTE", "INDEX DIRECTORY",
      "INSERT_METHOD", "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "PAGE_CHECKSUM", "PASSWORD",
      "SECONDARY_ENGINE", "SECONDARY_ENGINE_ATTRIBUTE", "STATS_AUTO_RECALC", "STATS_PERSISTENT",
      "STATS_SAMPLE_PAGES", "STORAGE", "TABLESPACE", "TABLE_CHECKSUM", "TRANSACTIONAL", "UNION"});
  // clang-format on
  if (!known) return false;
  parser.accept("=");
  parser.accept("+");
  parser.skip();
  return true;
}

}  // namespace

bool accept_charset_keyword(Parser& parser) {
  return parser.accept_any({"CHARACTER SET", "CHARSET", "CHAR SET"});
}

const Charset* parse_charset_name(Parser& parser) {
  const Charset* charset = Charset::named(parser.name_or_string());
  if (charset == nullptr) throw Error("unknown character set");
  return charset;
}

const Charset* parse_collation(Parser& parser, CollationChoice& choice) {
  if (parser.accept("DEFAULT")) {
    if (!choice.given()) choice.is_default = true;
    return nullptr;
  }
  const std::string name = to_ascii_lower(parser.name_or_string());
  if (name.starts_with("uca")) {
    choice = {.ending = name};
    return nullptr;
  }
  const Charset* charset = Charset::of_collation(name);
  if (charset == nullptr) throw Error("unknown collation");
  choice = {.name = standard_collation(name)};
  return charset;
}

std::string parse_comment(Parser& parser) {
  parser.accept("=");
  return parser.name_or_string();
}

bool accept_charset_option(Parser& parser, CharsetChoice& choice) {
  if (parser.at("DEFAULT") && parser.at_any({"CHARACTER", "CHARSET", "CHAR", "COLLATE"}, 1)) parser.next();
  if (accept_charset_keyword(parser)) {
    parser.accept("=");
    if (parser.accept("DEFAULT")) {
      choice.inherits = true;
    } else {
      choice.named = parse_charset_name(parser);
    }
    return true;
  }
  if (!parser.accept("COLLATE")) return false;
  parser.accept("=");
  if (parser.at("DEFAULT") && !parser.mariadb()) choice.inherits = true;
  const Charset* implied = parse_collation(parser, choice.collation);
  if (choice.named == nullptr) choice.named = implied;
  return true;
}

bool accept_engine_option(Parser& parser) {
  if (!parser.at_name() || !parser.at("=", 1)) return false;
  parser.next();
  parser.next();
  parser.skip();
  return true;
}

bool accept_table_option(Parser& parser, TableEdits& edits) {
  if (parser.accept_any({"ENGINE", "STORAGE ENGINE"})) {
    parser.accept("=");
    edits.engine = parse_engine_name(parser);
  } else if (parser.accept("COMMENT")) {
    edits.comment = parse_comment(parser);
  } else if (parser.accept("WITH SYSTEM VERSIONING")) {
    edits.system_versioned = true;
  } else if (parser.accept("SEQUENCE")) {
    parser.accept("=");
    edits.sequence = parser.next().text == "1";
  } else {
    return accept_charset_option(parser, edits.charset) || parser.accept("START TRANSACTION") ||
           accept_plain_option(parser) || accept_engine_option(parser);
  }
  return true;
}

void skip_lock_wait(Parser& parser) {
  if (parser.accept("NOWAIT") || !parser.accept("WAIT")) return;
  parser.accept("+");
  parser.next();
}

}  // namespace rowcast
