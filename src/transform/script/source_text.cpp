#include "source_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace rowcast {
namespace {

struct ScriptToken {
  std::string_view text;
  std::size_t line = 0;
  bool is_literal = false;  // It is a string, a regex or a piece of a template.
};

bool is_word_byte(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || (c & 0x80) != 0;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, text) > 0;
}

// It finds only where tokens lie. The engine reports the faults.
class ScriptLexer {
 public:
  explicit ScriptLexer(std::string_view source) : rest_(source) {}

  std::vector<ScriptToken> tokens() {
    while (!rest_.empty()) take_next();
    return std::move(tokens_);
  }

 private:
  void take_next() {
    const char first = rest_.front();
    if (std::isspace(static_cast<unsigned char>(first)) != 0) return skip(1);
    if (rest_.starts_with("//") || rest_.starts_with("#!")) return skip(rest_.find('\n'));
    if (rest_.starts_with("/*")) return skip(std::min(rest_.find("*/", 2), rest_.size()) + 2);
    if (first == '"' || first == '\'' || (first == '/' && awaits_value())) return take(quoted_size(), true);
    if (first == '`' || (first == '}' && !braces_.empty() && braces_.back() == '$')) return take_template();
    if (is_word_byte(first))
      return take(std::ranges::find_if_not(rest_, is_word_byte) - rest_.begin(), false);
    if (first == '{') braces_ += first;
    if (first == '}' && !braces_.empty()) braces_.pop_back();
    const bool is_doubled =
        rest_.size() > 1 && rest_[1] == first && is_one_of(rest_.substr(0, 1), {"+", "-", "&", "|"});
    take(first == '=' || first == '!' ? rest_.find_first_not_of('=', 1) : is_doubled ? 2 : 1, false);
  }

  // Only there does a slash begin a regex.
  [[nodiscard]] bool awaits_value() const {
    if (tokens_.empty()) return true;
    const ScriptToken& last = tokens_.back();
    if (last.is_literal) return last.text.ends_with("${");
    return is_word_byte(last.text.front())
               ? is_one_of(last.text, {"return", "typeof", "case", "in", "of", "throw", "else", "do", "void"})
               : !is_one_of(last.text, {")", "]", "++", "--"});
  }

  [[nodiscard]] std::size_t quoted_size() const {
    const char quote = rest_.front();
    bool is_in_class = false;
    std::size_t at = 1;
    for (; at < rest_.size() && rest_[at] != '\n'; ++at) {
      if (rest_[at] == quote && !is_in_class) return at + 1;
      if (quote == '/' && (rest_[at] == '[' || rest_[at] == ']')) is_in_class = rest_[at] == '[';
      if (rest_[at] == '\\') at += rest_.substr(at + 1).starts_with("\r\n") ? 2 : 1;
    }
    return at;
  }

  void take_template() {
    if (rest_.front() == '}') braces_.pop_back();
    std::size_t at = 1;
    for (; at < rest_.size() && rest_[at] != '`'; at += rest_[at] == '\\' ? 2 : 1) {
      if (!rest_.substr(at).starts_with("${")) continue;
      braces_ += '$';
      return take(at + 2, true);
    }
    take(at + 1, true);
  }

  void take(std::size_t size, bool is_literal) {
    tokens_.push_back({rest_.substr(0, size), line_, is_literal});
    skip(size);
  }

  void skip(std::size_t size) {
    const std::string_view skipped = rest_.substr(0, size);
    line_ += std::ranges::count(skipped, '\n');
    rest_.remove_prefix(skipped.size());
  }

  std::string_view rest_;
  std::size_t line_ = 1;
  std::string braces_;  // Those that are open. A dollar sign stands for a template's.
  std::vector<ScriptToken> tokens_;
};

class SyntaxRewriter {
 public:
  explicit SyntaxRewriter(std::string_view source) : source_(source), tokens_(ScriptLexer(source).tokens()) {}

  std::string rewritten() {
    for (; at_ < tokens_.size(); ++at_) {
      follow_loops();
      mark_loop();
      // A thrown value need not be an Error, and so need not know its line.
      if (near(0) == "throw" && near(-1) != "." && near(1) != ":" && near(2) != ")")
        replace(fmt::format("throw $here({}),", tokens_[at_].line));
      if (near(0) == "length" && near(-1) == "." && near(1) == "(" && near(2) == ")") replace("$length");
      if (is_long_integer() && is_compared()) replace(fmt::format("$long('{}')", near(0)));
    }
    return result_.append(source_.substr(copied_));
  }

 private:
  enum class Bracket { kPlain, kLoopVariable, kLoopValues };

  [[nodiscard]] std::string_view near(int distance) const {
    const std::size_t index = at_ + distance;
    return index < tokens_.size() ? tokens_[index].text : "";
  }

  // It makes `for (x of $each(y))` of `for each (x in y)`.
  void follow_loops() {
    if (near(0) == "each" && near(-1) == "for") replace("");
    if (near(0) == "(")
      open_.push_back(near(-1) == "each" && near(-2) == "for" ? Bracket::kLoopVariable : Bracket::kPlain);
    if (open_.empty()) return;
    if (near(0) == "in" && open_.back() == Bracket::kLoopVariable) {
      replace("of $each(");
      open_.back() = Bracket::kLoopValues;
    }
    if (near(0) != ")") return;
    if (open_.back() == Bracket::kLoopValues) replace("))");
    open_.pop_back();
  }

  // The engine reports an endless loop at the statement before it, so one is put on the loop's own line.
  void mark_loop() {
    if (near(0) == "{") ++depth_;
    if (near(0) == "}") --depth_;
    if (!is_one_of(near(0), {"for", "while", "do"}) || near(-1) == "." || near(1) == ":" || near(2) == ")")
      return;
    if (near(0) == "while" && near(-1) != "do" && !open_dos_.empty() && open_dos_.back() == depth_)
      return open_dos_.pop_back();
    if (near(0) == "do") open_dos_.push_back(depth_);
    if (is_one_of(near(-1), {";", "{", "}"}))
      replace(fmt::format("$here({}); {}", tokens_[at_].line, near(0)));
  }

  [[nodiscard]] bool is_long_integer() const {
    constexpr std::size_t kExactDigits = 15;
    const std::string_view text = near(0);
    return text.size() > kExactDigits && text.front() != '0' && near(-1) != "." &&
           text.find_first_not_of("0123456789") == std::string_view::npos;
  }

  [[nodiscard]] bool is_compared() const {
    const auto is_equality = [](std::string_view text) {
      return is_one_of(text, {"==", "!=", "===", "!=="});
    };
    if (near(-1) == "(" && near(1) == ")") return is_one_of(near(-2), {"equals", "compareTo"});
    if (is_equality(near(1))) return is_one_of(near(-1), {"(", "&&", "||"});
    return (is_equality(near(-1)) || near(-1) == "case") &&
           !is_one_of(near(1), {"+", "-", "*", "/", "%", "."});
  }

  void replace(std::string_view text) {
    const std::size_t start = tokens_[at_].text.data() - source_.data();
    result_.append(source_.substr(copied_, start - copied_)).append(text);
    copied_ = start + tokens_[at_].text.size();
  }

  std::string_view source_;
  std::vector<ScriptToken> tokens_;
  std::size_t at_ = 0;
  std::vector<Bracket> open_;
  int depth_ = 0;
  std::vector<int> open_dos_;  // These are the depths of the loops whose `while` is yet to come.
  std::string result_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string with_standard_syntax(std::string_view source) { return SyntaxRewriter(source).rewritten(); }

}  // namespace rowcast
