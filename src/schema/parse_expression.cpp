#include <algorithm>

#include "parser.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/expression.h"

namespace rowcast {
namespace {

// Each method reads one level of the server's precedence, from the loosest to the tightest.
class ExpressionParser {
 public:
  using Node = ExpressionNode;

  explicit ExpressionParser(Parser& parser) : parser_(parser) {}

  Node disjunction() { return chain({"or", "xor"}, &ExpressionParser::conjunction); }

 private:
  // This bounds the depth of a tree, and so the recursion of all who walk it.
  static constexpr std::size_t kMostCalls = 400;

  static Node call(std::string name, std::vector<Node> operands) {
    return {Node::Kind::kCall, std::move(name), std::move(operands)};
  }

  Node chain(std::initializer_list<std::string_view> operators, Node (ExpressionParser::*tighter)()) {
    Node left = (this->*tighter)();
    for (std::string_view previous;;) {
      const auto* const found =
          std::ranges::find_if(operators, [&](std::string_view each) { return parser_.accept(each); });
      if (found == operators.end()) return left;
      // XOR binds more tightly than OR, which one level cannot express.
      if (previous == "or" && *found == "xor") parser_.fail();
      previous = *found;
      count_call();
      left = call(std::string(*found), {std::move(left), (this->*tighter)()});
    }
  }

  Node conjunction() { return chain({"and"}, &ExpressionParser::negation); }

  Node negation() {
    count_call();
    return parser_.accept("NOT") ? call("not", {negation()}) : comparison();
  }

  Node comparison() {
    constexpr std::pair<std::string_view, std::string_view> kOperators[] = {
        {"< = >", "<=>"}, {"< =", "<="}, {"> =", ">="}, {"< >", "<>"},
        {"! =", "<>"},    {"=", "="},    {"<", "<"},    {">", ">"}};
    Node left = sum();
    for (;; count_call()) {
      const auto* const found =
          std::ranges::find_if(kOperators, [&](const auto& each) { return parser_.accept(each.first); });
      if (found != std::end(kOperators)) {
        left = call(std::string(found->second), {std::move(left), sum()});
      } else if (parser_.at_any({"IS", "NOT", "BETWEEN", "IN", "LIKE", "REGEXP"})) {
        const bool is_negated = parser_.accept_any({"IS NOT", "NOT"});
        parser_.accept("IS");
        left = predicate(std::move(left));
        if (is_negated) left = call("not", {std::move(left)});
      } else {
        return left;
      }
    }
  }

  Node predicate(Node subject) {
    if (parser_.accept("NULL")) return call("is null", {std::move(subject)});
    if (parser_.accept("TRUE")) return call("is true", {std::move(subject)});
    if (parser_.accept("FALSE")) return call("is false", {std::move(subject)});
    if (parser_.accept("LIKE")) return call("like", {std::move(subject), sum()});
    if (parser_.accept("REGEXP")) return call("regexp_like", {std::move(subject), sum()});
    if (parser_.accept("IN")) {
      std::vector<Node> operands = arguments();
      operands.insert(operands.begin(), std::move(subject));
      return call("in", std::move(operands));
    }
    parser_.expect("BETWEEN");
    Node low = call(">=", {subject, sum()});
    parser_.expect("AND");
    return call("and", {std::move(low), call("<=", {std::move(subject), sum()})});
  }

  Node sum() {
    Node left = product();
    while (parser_.at_any({"+", "-"})) {
      count_call();
      std::string name(parser_.next().text);
      const bool is_interval = parser_.accept("INTERVAL");
      Node right = is_interval ? sum() : product();
      if (is_interval) name += ' ' + to_ascii_lower(parser_.name());
      left = call(std::move(name), {std::move(left), std::move(right)});
    }
    return left;
  }

  Node product() { return chain({"*", "/", "div", "%", "mod"}, &ExpressionParser::unary); }

  Node unary() {
    if (!parser_.at_any({"-", "!"})) return primary();
    count_call();
    const bool is_minus = parser_.next().text == "-";
    return call(is_minus ? "-" : "not", {unary()});
  }

  Node primary() {
    if (parser_.at(Token::Kind::kNumber)) return {Node::Kind::kNumber, parser_.bytes()};
    if (parser_.at(Token::Kind::kName)) return {Node::Kind::kColumn, parser_.name()};
    if (parser_.at(Token::Kind::kString) ||
        (parser_.at_name() && parser_.at(Token::Kind::kString, 1) && !parser_.at("CASE")))
      return string();
    if (parser_.accept("NULL")) return {};
    if (parser_.accept("TRUE")) return {Node::Kind::kNumber, "1"};
    if (parser_.accept("FALSE")) return {Node::Kind::kNumber, "0"};
    if (parser_.accept("CASE")) return branches(parser_.at("WHEN") ? std::nullopt : std::optional(sum()));
    if (parser_.accept("CAST (")) return closed(cast());
    if (parser_.accept("CONVERT (")) return closed(conversion());
    if (parser_.accept("(")) return closed(disjunction());
    std::string name = to_ascii_lower(parser_.name());
    return call(std::move(name), arguments());
  }

  Node closed(Node inner) {
    parser_.expect(")");
    return inner;
  }

  // Outside ASCII, only text in UTF-8 is certain to mean what it shows.
  Node string() {
    const std::string prefix = parser_.at_name() ? to_ascii_lower(parser_.name()) : "";
    std::string value = parser_.bytes();
    const bool is_ascii = std::ranges::all_of(value, [](char c) { return (c & 0x80) == 0; });
    if (prefix == "_binary" || (!is_ascii && !prefix.empty() && !prefix.starts_with("_utf8"))) parser_.fail();
    return {Node::Kind::kString, std::move(value)};
  }

  Node branches(const std::optional<Node>& subject) {
    if (!parser_.accept("WHEN")) {
      Node otherwise = parser_.accept("ELSE") ? disjunction() : Node();
      parser_.expect("END");
      return otherwise;
    }
    Node condition = subject ? call("=", {*subject, disjunction()}) : disjunction();
    parser_.expect("THEN");
    return call("if", {std::move(condition), disjunction(), branches(subject)});
  }

  Node cast() {
    Node subject = disjunction();
    parser_.expect("AS");
    const std::string type = to_ascii_lower(parser_.name());
    if (parser_.accept("CHARSET") && !to_ascii_lower(parser_.name()).starts_with("utf8")) parser_.fail();
    return call("as " + type, {std::move(subject)});
  }

  // The server adds these where the charsets of operands differ.
  Node conversion() {
    Node subject = disjunction();
    parser_.expect("USING");
    if (!to_ascii_lower(parser_.name()).starts_with("utf8")) parser_.fail();
    return call("as char", {std::move(subject)});
  }

  std::vector<Node> arguments() {
    std::vector<Node> operands;
    parser_.expect("(");
    count_call();
    while (!parser_.accept(")")) {
      if (!operands.empty()) parser_.expect(",");
      // A long list of constants makes no deep tree.
      const bool is_constant = parser_.at_any({",", ")"}, parser_.at(Token::Kind::kString, 1) ? 2 : 1);
      operands.push_back(is_constant ? primary() : disjunction());
    }
    return operands;
  }

  void count_call() {
    if (++calls_ > kMostCalls) parser_.fail();
  }

  Parser& parser_;
  std::size_t calls_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, const ServerVersion& server) {
  const StatementContext context{.server = server};
  Expression expression{std::string(text)};
  try {
    for (Parser names(text, context); !names.at_end();) {
      if (names.at(Token::Kind::kName)) {
        expression.columns.push_back(names.name());
      } else {
        names.next();
      }
    }
    Parser parser(text, context);
    ExpressionNode tree = ExpressionParser(parser).disjunction();
    parser.expect_end();
    expression.tree = std::move(tree);
  } catch (const Error&) {
    expression.tree.reset();
  }
  return expression;
}

}  // namespace rowcast
