#include <algorithm>
#include <array>
#include <map>

#include "block_depth.h"
#include "dump_comments.h"
#include "parser.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/schema_file.h"

namespace rowcast {
namespace {

constexpr auto kNowhere = std::string_view::npos;
constexpr std::uint32_t kAssumedMysql = 80400;
constexpr std::uint32_t kAssumedMariadb = 110400;

std::string_view rest_of_line(std::string_view text, std::size_t from) {
  return text.substr(from, text.find('\n', from) - from);
}

bool is_utf8_text(std::string_view text) { return Charset::utf8mb4().to_utf8(text) == text; }

// A name or a label would silently get a '?'. Other strings, such as comments, may hold any bytes.
void require_utf8_names(std::string_view sql, const StatementContext& context) {
  if (!context.client_charset->is_utf8() || is_utf8_text(sql)) return;
  bool in_labels = false;
  for (Parser parser(sql, context); !parser.at_end();) {
    in_labels = parser.at_any({"ENUM (", "SET ("}) || (in_labels && !parser.at(")"));
    const bool matters = in_labels || parser.at_name();
    if (!is_utf8_text(parser.next().text) && matters) {
      throw Error(
          "a name or a label is not UTF-8. Save the file as UTF-8, or name its character set before this "
          "line, "
          "such as by SET NAMES latin1;");
    }
  }
}

std::uint64_t parse_sql_mode(std::string_view names) {
  using namespace sql_mode;
  constexpr auto kModes = std::to_array<std::pair<std::string_view, std::uint64_t>>({
      {"ANSI_QUOTES", kAnsiQuotes},
      {"ANSI", kAnsiQuotes | kRealAsFloat},
      {"REAL_AS_FLOAT", kRealAsFloat},
      {"NO_BACKSLASH_ESCAPES", kNoBackslashEscapes},
      {"EMPTY_STRING_IS_NULL", kEmptyStringIsNull},
      {"ORACLE", kAnsiQuotes | kOracle},
      {"MSSQL", kAnsiQuotes | kMssql},
      {"MAXDB", kAnsiQuotes | kMaxdb},
      {"DB2", kAnsiQuotes},
      {"POSTGRESQL", kAnsiQuotes},
  });
  std::uint64_t mode = 0;
  for (const std::string_view name : split_list(names, ',')) {
    for (const auto& [known, bits] : kModes) mode |= equals_ignoring_case(name, known) ? bits : 0;
  }
  return mode;
}

// Plays the parts of the command-line client and of the session.
class ScriptRunner {
 public:
  ScriptRunner(std::string_view script, StatementContext context, Schema& schema)
      : script_(script),
        initial_(std::move(context)),
        context_(initial_),
        schema_(schema),
        heeds_comments_(initial_.database.empty() || initial_.database == kAnyDatabase) {}

  void run() {
    while (at_ < script_.size()) {
      try {
        run_next();
      } catch (const Error& error) {
        throw Error("line {}: {}", 1 + std::ranges::count(script_.substr(0, statement_start_), '\n'),
                    error.what());
      }
    }
  }

 private:
  [[nodiscard]] std::size_t offset_of(const Token& token) const { return token.text.data() - script_.data(); }

  void run_next() {
    const std::size_t start = at_;
    Lexer lexer(script_.substr(start), context_);
    const Token first = lexer.next();
    statement_start_ = offset_of(first);
    const std::string_view comments = script_.substr(start, statement_start_ - start);
    if (heeds_comments_) {
      if (const auto name = database_in_comments(comments))
        context_.database = Charset::utf8mb4().to_utf8(*name);
    }
    if (run_client_line(first)) return;
    const std::size_t end = find_end(first, lexer);
    // phpMyAdmin puts a table in the place of each view, often one that no server would take.
    if (comments.find("Stand-in structure for view") != kNowhere) is_before_stand_in_ = true;
    if (equals_ignoring_case(first.text, "CREATE") && std::exchange(is_before_stand_in_, false)) return;
    execute(script_.substr(start, end - start));
  }

  // Returns false unless what starts there needs no delimiter.
  bool run_client_line(const Token& first) {
    const std::size_t after = offset_of(first) + first.text.size();
    // Files that were joined each bring a byte order mark.
    if (const std::string_view rest = without_byte_order_mark(first.text); rest != first.text) {
      at_ = after - rest.size();
      return true;
    }
    if (equals_ignoring_case(first.text, "DELIMITER")) {
      read_delimiter(after);
      return true;
    }
    if (equals_ignoring_case(first.text, "SOURCE") || script_.substr(offset_of(first)).starts_with("\\."))
      throw Error("the script reads another file. Put that file's text in its place");
    // The tools write their warning about a password to stderr, which is often saved with the dump.
    const bool is_warning = script_.substr(after).starts_with(": [Warning] ") ||
                            script_.substr(offset_of(first)).starts_with("Warning: Using a password");
    const bool is_bare_use = equals_ignoring_case(first.text, "USE") && is_only_a_name(after);
    if (!is_warning && !is_bare_use) return false;
    const std::string_view line = rest_of_line(script_, offset_of(first));
    if (is_bare_use) execute(line);
    at_ = offset_of(first) + line.size();
    return true;
  }

  [[nodiscard]] bool is_only_a_name(std::size_t from) const {
    Lexer lexer(script_.substr(from), context_);
    const Token name = lexer.next();
    const Token next = lexer.next();
    const auto breaks_line = [&](std::size_t start, const Token& token) {
      return script_.substr(start, offset_of(token) - start).find('\n') != kNowhere;
    };
    return !breaks_line(from, name) && delimiter_in(name) == kNowhere && breaks_line(offset_of(name), next);
  }

  // Moves past the statement that starts with `token`, and returns where its text ends. Between two of the
  // client's delimiters, the server splits at semicolons. Scripts for other clients have no DELIMITER at all.
  std::size_t find_end(Token token, Lexer& lexer) {
    const bool has_own_delimiter = delimiter_ != ";";
    // Its programs declare their variables outside any block.
    const bool is_oracle = (context_.sql_mode & sql_mode::kOracle) != 0;
    BlockDepth blocks;
    for (; token.kind != Token::Kind::kEnd; token = lexer.next()) {
      if (token.kind == Token::Kind::kUnclosed) throw Error("a quote or comment is never closed");
      if (const std::size_t end = has_own_delimiter ? delimiter_in(token) : kNowhere; end != kNowhere) {
        at_ = end + delimiter_.size();
        return end;
      }
      const bool may_split = !has_own_delimiter || !(is_oracle || lexer.in_versioned_comment());
      if (token.kind == Token::Kind::kSymbol && token.text == ";" && may_split && !blocks.is_inside_block()) {
        at_ = offset_of(token) + 1;
        return offset_of(token);
      }
      blocks.take(token, lexer);
    }
    if (blocks.is_inside_block())
      throw Error("the body of a stored program never ends. Put it between DELIMITER lines, or leave it out");
    return at_ = script_.size();
  }

  // A delimiter such as $$ can end a word.
  [[nodiscard]] std::size_t delimiter_in(const Token& token) const {
    if (token.kind == Token::Kind::kString || token.text.starts_with('`') || token.text.starts_with('"'))
      return kNowhere;
    const std::size_t found =
        script_.substr(offset_of(token), token.text.size() + delimiter_.size() - 1).find(delimiter_);
    return found == kNowhere ? kNowhere : offset_of(token) + found;
  }

  void read_delimiter(std::size_t from) {
    constexpr std::size_t kLongest = 16;
    const std::string_view line = rest_of_line(script_, from);
    delimiter_ = trim(line).substr(0, trim(line).find_first_of(" \t"));
    if (delimiter_.empty() || delimiter_.size() > kLongest)
      throw Error("DELIMITER needs 1 to {} characters", kLongest);
    at_ = from + line.size();
  }

  void execute(std::string_view sql) {
    const StatementContext context = context_;
    Parser parser(sql, context);
    if (parser.accept("USE")) {
      require_utf8_names(sql, context);
      context_.database = parser.name();
      heeds_comments_ = false;
    } else if (!parser.at("SET STATEMENT") && parser.accept("SET")) {
      do {
        assign(parser);
        while (!parser.at_end() && !parser.at(",")) parser.skip();
      } while (parser.accept(","));
    } else if (!parser.at_any({"SELECT", "DO", "CALL", "BEGIN", "COMMIT", "ROLLBACK", "INSERT", "REPLACE",
                               "PREPARE", "EXECUTE", "DEALLOCATE"})) {
      const Statement statement = parse_statement(sql, context);
      if (statement.kind == Statement::Kind::kDdl) require_utf8_names(sql, context);
      if (statement.kind == Statement::Kind::kDml && statement.written.empty()) parser.fail();
      check(apply(statement, schema_));
    }
  }

  static void check(const DdlOutcome& outcome) {
    for (const auto& [name, reason] : outcome.forgotten) {
      if (name.table.empty()) throw Error("{}", reason);
      throw Error("cannot read the definition of {}: {}", name.quoted(), reason);
    }
    for (const DdlChange& change : outcome.changes) {
      const bool defines =
          change.kind == DdlChange::Kind::kTableCreate || change.kind == DdlChange::Kind::kTableAlter;
      if (defines && !change.after)
        throw Error("{} depends on a table that is not defined before it", change.name.quoted());
    }
  }

  // Reads a name such as sql_mode, @@session.sql_mode or @saved, in lower case. Only a user's variable keeps
  // its @.
  static std::string parse_variable(Parser& parser) {
    if (parser.accept("@ @")) return to_ascii_lower(parser.column_name());
    if (parser.accept("@")) return '@' + to_ascii_lower(parser.name_or_string());
    parser.accept_any({"SESSION", "LOCAL"});
    return to_ascii_lower(parser.name());
  }

  void assign(Parser& parser) {
    const bool names = parser.accept_any({"NAMES", "CHARACTER SET", "CHARSET"});
    const std::string variable = names ? "character_set_client" : parse_variable(parser);
    if (!names && !parser.accept_any({"=", ": ="})) return;
    std::string value;  // Empty for what the session began with.
    if (parser.at("@")) {
      value = variables_[parse_variable(parser)];
    } else if (parser.at(Token::Kind::kString) || (parser.at_name() && !parser.at("DEFAULT"))) {
      value = parser.name_or_string();
    }
    variables_[variable] = value;
    if (variable == "sql_mode") context_.sql_mode = parse_sql_mode(value);
    if (variable == "character_set_client") {
      context_.client_charset = value.empty() ? initial_.client_charset : Charset::named(value);
      if (context_.client_charset == nullptr) throw Error("unknown character set");
      // Exports say utf8 whatever they hold.
      if (context_.client_charset->is_utf8()) context_.client_charset = &Charset::utf8mb4();
    }
  }

  std::string_view script_;
  StatementContext initial_;
  StatementContext context_;
  Schema& schema_;
  bool heeds_comments_;  // Whether they may name the database.
  bool is_before_stand_in_ = false;
  std::size_t at_ = 0;
  std::size_t statement_start_ = 0;
  std::string_view delimiter_ = ";";
  std::map<std::string, std::string> variables_;
};

}  // namespace

void apply_script(std::string_view script, StatementContext context, Schema& schema) {
  if (script.starts_with("\xFF\xFE") || script.starts_with("\xFE\xFF") ||
      script.substr(0, 2).find('\0') != kNowhere) {
    throw Error("line 1: the text is UTF-16. Save it as UTF-8, or write it with mysqldump's --result-file.");
  }
  if (script.starts_with("\x1F\x8B")) throw Error("line 1: the file is compressed. Unpack it with gunzip.");
  if (script.starts_with("PK\x03\x04")) throw Error("line 1: the file is a zip archive. Unpack it.");
  if (context.server.number == 0) {
    context.server = server_in_header(script).value_or(
        ServerVersion{context.server.mariadb, context.server.mariadb ? kAssumedMariadb : kAssumedMysql});
  }
  ScriptRunner(script, std::move(context), schema).run();
}

}  // namespace rowcast
