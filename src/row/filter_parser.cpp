#include "filter_rule.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/row/assignments.h"

namespace rowcast {
namespace {

constexpr std::size_t kShownBytes = 30;

bool starts_word(char c) {
  const char lower = ascii_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '_' || (c & 0x80) != 0;
}

bool is_quote(char c) { return c == '`' || c == '\'' || c == '"'; }
bool is_utf8_tail(char c) { return (c & 0xc0) == 0x80; }

// Maxwell wraps quoted text in ^ and $ and reads it as a regex, so its users' filters may rely on that.
Pattern quoted_pattern(const std::string& text, const std::string& regex) {
  if (text.find_first_of("\\^$.|?*+()[{") == std::string::npos) return Pattern::exact(text);
  try {
    return Pattern::regex('^' + regex + '$').or_exact(text);
  } catch (const Error& error) {
    log::warn("In the filter, '{}' matches only that very text, since it is no regex: {}.", text,
              error.what());
    return Pattern::exact(text);
  }
}

// Punctuation is common in values, so one is a regex only where it has what nobody writes otherwise: a
// repeated dot or class, a range, an escape, a count, a choice, an anchor or a flag.
Pattern quoted_value(const std::string& text) {
  static const Pattern kRegexSigns = Pattern::regex(
      R"(\.[*+?{]|\][*+?]|\[\^|\[[^\]]*\w-\w[^\]]*\]|\\[dwsDWSp.]|\{\d+(,\d*)?\}|\||^\^|\(\?)");
  static const Pattern kMeantMore = Pattern::regex(R"([*+?(\[]|(?<![\p{L}\d])\.|\.(?![\p{L}\d]))");
  if (kRegexSigns.matches(text)) return quoted_pattern(text, "(?:" + text + ')');
  if (kMeantMore.matches(text)) {
    log::warn(
        "In the filter, the value '{0}' matches only that very text. If it is meant as a regex, as Maxwell "
        "reads it, write /^{0}$/.",
        text);
  }
  return Pattern::exact(text);
}

class RuleParser {
 public:
  RuleParser(std::string_view text, std::string_view subject, std::string_view example)
      : text_(text), subject_(subject), example_(example) {}

  std::vector<FilterRule> rules() {
    std::vector<FilterRule> rules;
    while (skip_blanks(), at_ < text_.size()) {
      rules.push_back(rule());
      accept(',');
    }
    return rules;
  }

  std::vector<ColumnAssignment> assignments() {
    std::vector<ColumnAssignment> all;
    while (skip_blanks(), at_ < text_.size()) {
      const std::size_t start = at_;
      Pattern database = pattern("expected a database");
      expect('.', "expected '.' and a table after the database");
      Pattern table = pattern("expected a table");
      expect('.', "expected '.' and a column after the table");
      Pattern column = pattern("expected a column");
      // YAML's maps come with a colon.
      if (!accept(':')) expect('=', "expected '=' after the column");
      skip_blanks();
      std::string value(word());
      if (peek() == ':' && accept(':')) value += ':' + std::string(word());
      all.push_back({std::move(database), std::move(table), std::move(column), std::move(value),
                     std::string(text_.substr(start, at_ - start))});
      accept(',');
    }
    return all;
  }

  std::vector<TableAssignment> table_assignments() {
    std::vector<TableAssignment> all;
    while (skip_blanks(), at_ < text_.size()) {
      const std::size_t start = at_;
      Pattern database = pattern("expected a database");
      expect('.', "expected '.' and a table after the database");
      Pattern table = pattern("expected a table");
      if (!accept(':')) expect('=', "expected '=' after the table");
      NameTemplate new_database = name_template("expected the new database");
      expect('.', "expected '.' and a table after the new database");
      NameTemplate new_table = name_template("expected the new table");
      all.push_back({std::move(database), std::move(table), std::move(new_database), std::move(new_table),
                     std::string(text_.substr(start, at_ - start))});
      accept(',');
    }
    return all;
  }

 private:
  NameTemplate name_template(std::string_view if_missing) {
    skip_blanks();
    const std::size_t start = at_;
    NameTemplate name{.is_literal = is_quote(peek())};
    if (name.is_literal) name.text = quoted();
    while (!name.is_literal && (starts_word(peek()) || peek() == '-' || peek() == '*' || peek() == '$'))
      name.text += text_[at_++];
    if (name.text.empty()) fail(start, if_missing);
    return name;
  }

  FilterRule rule() {
    const FilterRule::Kind rule_kind = kind();
    expect(':', "expected ':' after the kind of rule");
    Pattern database = pattern("expected a database");
    expect('.', "expected '.' and a table after the database");
    FilterRule rule{rule_kind, std::move(database), pattern("expected a table"), std::nullopt};
    if (accept('.')) rule.test = column_test();
    return rule;
  }

  FilterRule::Kind kind() {
    const std::size_t start = at_;
    const std::string name = to_ascii_lower(word());
    if (name == "include") return FilterRule::Kind::kInclude;
    if (name == "exclude") return FilterRule::Kind::kExclude;
    if (name == "blacklist") return FilterRule::Kind::kBlacklist;
    fail(start, "expected include, exclude or blacklist");
  }

  ColumnTest column_test() {
    skip_blanks();
    std::string column = is_quote(peek()) ? quoted() : std::string(word());
    if (column.empty()) fail(at_, "expected a column's name");
    expect('=', "expected '=' and a value after the column");

    skip_blanks();
    const std::size_t start = at_;
    Pattern value = is_quote(peek()) ? quoted_value(quoted()) : pattern("expected a value");
    const std::string written = to_ascii_lower(text_.substr(start, at_ - start));
    for (const std::string_view null : {"null", "'null'", "\"null\"", "`null`", "/^null$/"}) {
      if (written == null)
        return {std::move(column), Pattern::regex("null|NULL", Pattern::Scope::kWhole), true};
    }
    const bool matches_null = value.is_anything();
    return {std::move(column), std::move(value), matches_null};
  }

  Pattern pattern(std::string_view if_missing) {
    if (accept('*')) return Pattern::anything();
    if (peek() == '/') return regex();
    if (is_quote(peek())) {
      const std::string text = quoted();
      return quoted_pattern(text, text);
    }
    const std::string_view name = word();
    if (name.empty()) fail(at_, if_missing);
    return Pattern::exact(name);
  }

  Pattern regex() {
    const std::size_t start = at_;
    do {
      at_ = text_.find('/', at_ + 1);
      if (at_ == std::string_view::npos) fail(start, "this regex has no closing '/'");
    } while (text_[at_ - 1] == '\\');
    const std::string_view source = text_.substr(start + 1, at_ - start - 1);
    ++at_;
    try {
      return source.empty() ? Pattern::anything() : Pattern::regex(source);
    } catch (const Error& error) {
      fail(start, fmt::format("this regex is not valid: {}", error.what()));
    }
  }

  std::string quoted() {
    const std::size_t start = at_++;
    std::string text;
    while (at_ < text_.size()) {
      const char c = text_[at_++];
      if (c == text_[start]) return text;
      text += c == '\\' && at_ < text_.size() ? escaped() : c;
    }
    fail(start, "this quote is not closed");
  }

  // What follows a backslash in quotes: C's letters, an ASCII code in octal, or the character itself.
  char escaped() {
    const std::size_t start = at_;
    int code = 0;
    while (at_ < start + 3 && peek() >= '0' && peek() <= '7' && code < 16)
      code = code * 8 + text_[at_++] - '0';
    if (at_ > start) return static_cast<char>(code);
    const char c = text_[at_++];
    const std::size_t letter = std::string_view("abfnrtv").find(c);
    return letter == std::string_view::npos ? c : "\a\b\f\n\r\t\v"[letter];
  }

  std::string_view word() {
    const std::size_t start = at_;
    while (starts_word(peek()) || (peek() == '-' && at_ > start)) ++at_;
    return text_.substr(start, at_ - start);
  }

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  void skip_blanks() {
    while (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
  }

  bool accept(char c) {
    skip_blanks();
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void expect(char c, std::string_view problem) {
    if (!accept(c)) fail(at_, problem);
  }

  [[noreturn]] void fail(std::size_t at, std::string_view problem) const {
    const auto character = 1 + at - std::ranges::count_if(text_.substr(0, at), is_utf8_tail);
    std::size_t end = at + kShownBytes;
    while (end < text_.size() && is_utf8_tail(text_[end])) ++end;
    const std::string place =
        at == text_.size() ? "its end"
                           : fmt::format("character {} (\"{}\")", character, text_.substr(at, end - at));
    throw Error(
        "{} has a mistake at {}: {}. A name or value is *, a plain word, 'quoted text' or a /regex/, as in "
        "\"{}\".",
        subject_, place, problem, example_);
  }

  std::string_view text_;
  std::string_view subject_;
  std::string_view example_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<FilterRule> parse_filter_rules(std::string_view text) {
  return RuleParser(text, "The filter",
                    "exclude: *.*, include: shop./^order/, exclude: shop.orders.total = '0.00'")
      .rules();
}

std::vector<TableAssignment> parse_table_assignments(std::string_view text, std::string_view option,
                                                     std::string_view example) {
  return RuleParser(text, option, example).table_assignments();
}

std::vector<ColumnAssignment> parse_column_assignments(std::string_view text, std::string_view option,
                                                       std::string_view example) {
  return RuleParser(text, option, example).assignments();
}

}  // namespace rowcast
