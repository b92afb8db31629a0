#include "sql_tokens.h"

#include <cctype>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

bool is_word_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '$' ||
         (byte & 0x80) != 0;
}

std::size_t blank_bytes(std::string_view rest) {
  const auto through = [&](std::string_view end) {
    return std::min(rest.find(end, 2), rest.size() - end.size()) + end.size();
  };
  if (rest.starts_with("--")) return through("\n");
  if (rest.starts_with("/*")) return through("*/");
  return std::isspace(static_cast<unsigned char>(rest.front())) != 0 ? 1 : 0;
}

SqlToken quoted_token(std::string_view rest, Quoting quoting) {
  constexpr std::string_view kEscapeLetters = "bfrnt";
  const char close = rest.front() == '[' ? ']' : rest.front();
  std::string name;
  std::size_t at = 1;
  for (; at < rest.size(); ++at) {
    const bool has_next = at + 1 < rest.size();
    if (rest[at] == '\\' && quoting == Quoting::kBackslashes && has_next) {
      const std::size_t letter = kEscapeLetters.find(rest[++at]);
      name += letter == std::string_view::npos ? rest[at] : "\b\f\r\n\t"[letter];
      continue;
    }
    if (rest[at] == close && !(has_next && rest[at + 1] == close)) break;
    if (rest[at] == close) ++at;
    name += rest[at];
  }
  return {rest.substr(0, at + 1), close == '\'' ? "" : name};
}

}  // namespace

bool SqlToken::is(std::string_view word) const { return equals_ignoring_case(text, word); }

std::vector<SqlToken> tokens_of(std::string_view sql, Quoting quoting) {
  const std::string_view quotes = quoting == Quoting::kBackslashes ? "'\"`" : "'\"`[";
  std::vector<SqlToken> tokens;
  int depth = 0;
  while (!sql.empty()) {
    if (const std::size_t blank = blank_bytes(sql); blank > 0) {
      sql.remove_prefix(blank);
      continue;
    }
    SqlToken token{sql.substr(0, 1)};
    if (quotes.find(sql.front()) != std::string_view::npos) {
      token = quoted_token(sql, quoting);
    } else if (is_word_byte(sql.front())) {
      token.text = sql.substr(0, std::ranges::find_if_not(sql, is_word_byte) - sql.begin());
      if (std::isdigit(static_cast<unsigned char>(sql.front())) == 0) token.name = token.text;
    }
    if (token.is(")") || token.is("]")) --depth;
    token.depth = depth;
    if (token.is("(") || token.is("[")) ++depth;
    sql.remove_prefix(token.text.size());
    tokens.push_back(std::move(token));
  }
  return tokens;
}

std::string text_of(SqlTokens tokens) {
  if (tokens.empty()) return "";
  return {tokens.front().text.data(), tokens.back().text.data() + tokens.back().text.size()};
}

bool mentions(SqlTokens tokens, std::string_view name) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool is_called = i + 1 < tokens.size() && tokens[i + 1].is("(");
    if (!is_called && equals_ignoring_case(tokens[i].name, name)) return true;
  }
  return false;
}

TableText::TableText(SqlTokens statement) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < statement.size(); ++i) {
    const SqlToken& token = statement[i];
    const bool closes = token.depth == 0 && token.is(")");
    if (token.depth == 0 && token.is("(")) first = i + 1;
    if (closes || (token.depth == 1 && token.is(","))) {
      elements.push_back(statement.subspan(first, i - first));
      first = i + 1;
    }
    if (closes) break;
  }
  tail = statement.subspan(first);
}

}  // namespace rowcast::sql
