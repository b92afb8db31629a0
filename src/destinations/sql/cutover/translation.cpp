#include "translation.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

struct Untranslatable {};

using Terms = std::vector<Term>;

// These mean the same in every target.
const FunctionForms& standard_forms() {
  using enum Sort;
  static const FunctionForms forms = {{"not", {kBoolean}, kBoolean, "(NOT {0})"},
                                      {"and", {kBoolean, kBoolean}, kBoolean, "({0} AND {1})"},
                                      {"or", {kBoolean, kBoolean}, kBoolean, "({0} OR {1})"},
                                      {"xor", {kBoolean, kBoolean}, kBoolean, "({0} <> {1})"},
                                      {"is true", {kBoolean}, kBoolean, "({0} IS TRUE)"},
                                      {"is false", {kBoolean}, kBoolean, "({0} IS FALSE)"},
                                      {"-", {kInteger}, kInteger, "(- {0})"},
                                      {"-", {kDecimal}, kDecimal, "(- {0})"},
                                      {"-", {kReal}, kReal, "(- {0})"},
                                      {"+", {kInteger, kInteger}, kInteger, "({0} + {1})"},
                                      {"+", {kDecimal, kDecimal}, kDecimal, "({0} + {1})"},
                                      {"+", {kReal, kReal}, kReal, "({0} + {1})"},
                                      {"-", {kInteger, kInteger}, kInteger, "({0} - {1})"},
                                      {"-", {kDecimal, kDecimal}, kDecimal, "({0} - {1})"},
                                      {"-", {kReal, kReal}, kReal, "({0} - {1})"},
                                      {"*", {kInteger, kInteger}, kInteger, "({0} * {1})"},
                                      {"*", {kDecimal, kDecimal}, kDecimal, "({0} * {1})"},
                                      {"*", {kReal, kReal}, kReal, "({0} * {1})"},
                                      {"%", {kInteger, kInteger}, kInteger, "({0} % NULLIF({1}, 0))"},
                                      {"abs", {kInteger}, kInteger, "abs({0})"},
                                      {"abs", {kDecimal}, kDecimal, "abs({0})"},
                                      {"abs", {kReal}, kReal, "abs({0})"},
                                      {"round", {kInteger}, kInteger, "{0}"},
                                      {"lower", {kText}, kText, "lower({0})"},
                                      {"upper", {kText}, kText, "upper({0})"},
                                      {"trim", {kText}, kText, "trim({0})"},
                                      {"ltrim", {kText}, kText, "ltrim({0})"},
                                      {"rtrim", {kText}, kText, "rtrim({0})"},
                                      {"char_length", {kText}, kInteger, "length({0})"},
                                      {"length", {kBytes}, kInteger, "length({0})"},
                                      {"as char", {kText}, kText, "{0}"},
                                      {"as char", {kInteger}, kText, "CAST({0} AS text)"},
                                      {"as signed", {kInteger}, kInteger, "{0}"},
                                      {"as json", {kJson}, kJson, "{0}"},
                                      {"json_array", {}, kJson, "'[]'"},
                                      {"json_object", {}, kJson, "'{{}}'"}};
  return forms;
}

std::string_view usual_function_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"lcase", "lower"},     {"ucase", "upper"},          {"mod", "%"},
      {"ceil", "ceiling"},    {"substring", "substr"},     {"octet_length", "length"},
      {"ifnull", "coalesce"}, {"date", "as date"},         {"current_timestamp", "now"},
      {"dayofmonth", "day"},  {"current_date", "curdate"}, {"character_length", "char_length"}};
  const auto found = synonyms.find(name);
  return found == synonyms.end() ? name : found->second;
}

bool is_number_sort(Sort sort) {
  return sort == Sort::kInteger || sort == Sort::kDecimal || sort == Sort::kReal;
}

// Whether the text has a digit wherever the pattern has a 0, and the pattern's other characters.
bool has_digit_pattern(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(
      text, pattern, [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

Term string_term(const std::string& value) {
  if (value.find('\0') != std::string::npos) throw Untranslatable();
  std::string sql = "'";
  for (const char c : value) sql.append(c == '\'' ? 2 : 1, c);
  return {sql + '\'', Sort::kText, false, value};
}

Term number_term(const std::string& digits) {
  const Sort sort = digits.find_first_of("eE") != std::string::npos ? Sort::kReal
                    : digits.find('.') != std::string::npos         ? Sort::kDecimal
                                                                    : Sort::kInteger;
  return {digits, sort, false, digits};
}

// The source reads a string constant as the number or the time that its place calls for.
bool reads_as(const std::string& text, Sort wanted) {
  if (wanted == Sort::kJson) return true;
  if (is_number_sort(wanted)) return parse_integer<std::uint64_t>(text).has_value();
  if (wanted == Sort::kTime) return has_digit_pattern(text, "00:00:00");
  const bool is_date = has_digit_pattern(text, "0000-00-00");
  const bool fits = wanted == Sort::kDate ? is_date
                                          : wanted == Sort::kDateTime &&
                                                (is_date || has_digit_pattern(text, "0000-00-00 00:00:00"));
  return fits && text.find("-00") == std::string::npos;
}

std::optional<Term> fitted_term(Term term, Sort wanted) {
  using enum Sort;
  if (term.sort == wanted || term.sort == kNull) return term;
  if (wanted == kBoolean && is_number_sort(term.sort))
    return Term{fmt::format("({} <> 0)", term.sql), kBoolean};
  if (term.sort == kBoolean && is_number_sort(wanted))
    return Term{fmt::format("CAST({} AS integer)", term.sql), kInteger};
  if (term.sort == kText && term.literal && reads_as(*term.literal, wanted))
    return Term{is_number_sort(wanted) ? *term.literal : term.sql, wanted};
  const bool widens = (term.sort == kInteger && is_number_sort(wanted)) ||
                      (term.sort == kDecimal && wanted == kReal) ||
                      (term.sort == kDate && wanted == kDateTime);
  return widens ? std::optional(term) : std::nullopt;
}

// Only letters, digits and the commonest operators mean the same in every library of regular expressions.
bool is_portable_regex(std::string_view pattern) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '\\') continue;
    if (++i == pattern.size() ||
        std::string_view("dsw.-+*?()[]{}|^$/\\").find(pattern[i]) == std::string_view::npos)
      return false;
  }
  return !mentions_any(pattern, {"(?", "[[:<", "[[:>", "&&", "++", "*+", "?+"});
}

class Translation {
 public:
  Translation(const FunctionForms& forms, const ColumnTerms& columns) : forms_(forms), columns_(columns) {}

  Term of(const ExpressionNode& node) {
    using enum ExpressionNode::Kind;
    if (node.kind == kNull) return {"NULL", Sort::kNull};
    if (node.kind == kNumber) return number_term(node.text);
    if (node.kind == kString) return string_term(node.text);
    if (node.kind == kColumn) return required(columns_(node.text));
    if (node.text == "json_unquote") return json_text(node);
    if (node.text == "uuid_to_bin" && !node.operands.empty() && node.operands[0].text == "uuid")
      return apply("uuid_to_bin", {});
    Terms operands;
    for (const ExpressionNode& operand : node.operands) operands.push_back(of(operand));
    return call(usual_function_name(node.text), std::move(operands));
  }

  static Term fitted(Term term, Sort wanted) { return required(fitted_term(std::move(term), wanted)); }

  Term assigned(Term term, Sort wanted) {
    if (wanted == Sort::kText && term.sort == Sort::kInteger) return apply("as char", {term});
    if (wanted == Sort::kDate && term.sort == Sort::kDateTime) return apply("as date", {term});
    if (wanted == Sort::kInteger && term.sort == Sort::kDecimal) return apply("round", {term});
    if (wanted == Sort::kDecimal && term.sort == Sort::kReal) return term;
    return fitted(std::move(term), wanted);
  }

 private:
  static Term required(std::optional<Term> term) {
    if (!term) throw Untranslatable();
    return std::move(*term);
  }

  static bool any_ignores_case(const Terms& terms) { return std::ranges::any_of(terms, &Term::ignores_case); }

  static std::string joined(const Terms& terms, std::string_view separator) {
    std::string text;
    for (const Term& term : terms) text.append(text.empty() ? "" : separator).append(term.sql);
    return text;
  }

  Term call(std::string_view name, Terms operands) {
    constexpr std::string_view kComparisons[] = {"=", "<>", "<", "<=", ">", ">=", "<=>", "in"};
    if (std::ranges::count(kComparisons, name) > 0) return compare(name, std::move(operands));
    if (name == "is null") return {fmt::format("({} IS NULL)", operands.at(0).sql), Sort::kBoolean};
    if (name == "if" && operands.size() == 3) return choose(operands[0], {operands[1], operands[2]});
    if (name == "nullif" && operands.size() == 2)
      return choose(compare("=", operands), {{"NULL", Sort::kNull}, operands[0]});
    if (name == "coalesce") return operands.size() == 1 ? operands[0] : first_value(std::move(operands));
    if ((name == "greatest" || name == "least") && !operands.empty()) return extreme(name, operands);
    if (name == "concat" && !operands.empty()) return concatenate(std::move(operands));
    if (name == "like" || name == "regexp_like") return match(name, operands);
    if (name.starts_with("+ ") || name.starts_with("- ")) return shift(name, operands);
    // The source counts a position that is not positive from the end.
    const auto is_count = [](const Term& term) { return term.literal.value_or("0") != "0"; };
    if ((name == "substr" || name == "left" || name == "right") &&
        (operands.empty() || !std::all_of(operands.begin() + 1, operands.end(), is_count)))
      throw Untranslatable();
    return apply(name, operands);
  }

  std::optional<Term> try_apply(std::string_view name, const Terms& operands) {
    for (const FunctionForms* forms : {&forms_, &standard_forms()}) {
      for (const FunctionForm& form : *forms) {
        if (form.name != name || form.operands.size() != operands.size()) continue;
        fmt::dynamic_format_arg_store<fmt::format_context> arguments;
        std::size_t count = 0;
        for (; count < operands.size(); ++count) {
          const std::optional<Term> operand = fitted_term(operands[count], form.operands[count]);
          if (!operand) break;
          arguments.push_back(operand->sql);
        }
        if (count < operands.size()) continue;
        // A form that repeats an operand doubles the text at each level.
        constexpr std::size_t kLongestTerm = std::size_t{1} << 20;
        Term term{fmt::vformat(form.sql, arguments), form.result,
                  form.result == Sort::kText && any_ignores_case(operands)};
        term.is_computed = true;
        if (term.sql.size() > kLongestTerm) throw Untranslatable();
        return term;
      }
    }
    return std::nullopt;
  }

  Term apply(std::string_view name, const Terms& operands) { return required(try_apply(name, operands)); }

  // Brings the terms to the first sort that they all fit, and returns it.
  static Sort unify(Terms& terms) {
    using enum Sort;
    for (const Sort sort : {kText, kInteger, kDecimal, kReal, kBytes, kDate, kDateTime, kTime, kJson}) {
      if (!std::ranges::all_of(terms, [&](const Term& term) { return fitted_term(term, sort).has_value(); }))
        continue;
      for (Term& term : terms) term = fitted(term, sort);
      return sort;
    }
    throw Untranslatable();
  }

  Term compare(std::string_view name, Terms operands) {
    const Sort sort = unify(operands);
    // The order of text is that of a collation, which no other target has.
    const bool is_ordering = name != "=" && name != "<>" && name != "<=>" && name != "in";
    if (operands.size() < 2 || sort == Sort::kJson || (is_ordering && sort == Sort::kText))
      throw Untranslatable();
    const bool folds = any_ignores_case(operands);
    for (Term& operand : operands) {
      if (folds) operand = apply("lower", {operand});
      const bool is_inexact = sort == Sort::kDecimal && operand.is_computed;
      if (operand.sort != Sort::kNull && (sort == Sort::kDateTime || is_inexact))
        operand = try_apply("comparable", {{operand.sql, sort}}).value_or(operand);
    }
    if (name != "in")
      return {
          '(' + joined(operands, name == "<=>" ? " IS NOT DISTINCT FROM " : fmt::format(" {} ", name)) + ')',
          Sort::kBoolean};
    return {
        fmt::format("({} IN ({}))", operands[0].sql, joined({operands.begin() + 1, operands.end()}, ", ")),
        Sort::kBoolean};
  }

  static Term choose(const Term& condition, Terms values) {
    const Sort sort = unify(values);
    return {fmt::format("(CASE WHEN {} THEN {} ELSE {} END)", fitted(condition, Sort::kBoolean).sql,
                        values[0].sql, values[1].sql),
            sort, any_ignores_case(values)};
  }

  static Term first_value(Terms values) {
    const Sort sort = unify(values);
    return {fmt::format("coalesce({})", joined(values, ", ")), sort, any_ignores_case(values)};
  }

  // At the source, one NULL makes the result NULL.
  Term extreme(std::string_view name, const Terms& operands) {
    Term result = operands[0];
    for (std::size_t i = 1; i < operands.size(); ++i) result = apply(name, {result, operands[i]});
    return result;
  }

  Term concatenate(Terms parts) {
    for (Term& part : parts) part = apply("as char", {part});
    return {'(' + joined(parts, " || ") + ')', Sort::kText, any_ignores_case(parts)};
  }

  Term match(std::string_view name, const Terms& operands) {
    if (operands.size() != 2 || !operands[1].literal ||
        (name == "regexp_like" && !is_portable_regex(*operands[1].literal)))
      throw Untranslatable();
    return apply(fmt::format("{}{}", any_ignores_case(operands) ? "i" : "", name), operands);
  }

  Term shift(std::string_view name, const Terms& operands) {
    constexpr std::string_view kUnits[] = {"second", "minute", "hour", "day", "week", "month", "year"};
    const std::string unit(name.substr(2));
    if (std::ranges::count(kUnits, unit) == 0) throw Untranslatable();
    Term count = name[0] == '-' ? apply("-", {operands.at(1)}) : operands.at(1);
    if (unit == "week") count = apply("*", {count, number_term("7")});
    const bool is_calendar = unit == "month" || unit == "year";
    return apply(is_calendar ? "add calendar interval" : "add interval",
                 {operands[0], count, string_term(unit == "week" ? "day" : unit)});
  }

  Term json_text(const ExpressionNode& unquote) {
    if (unquote.operands.size() != 1) throw Untranslatable();
    const ExpressionNode& extract = unquote.operands[0];
    if (extract.text != "json_extract" || extract.operands.size() != 2) throw Untranslatable();
    const Term path = of(extract.operands[1]);
    if (!path.literal || path.literal->find_first_of("*[ ") != std::string::npos) throw Untranslatable();
    return apply("json path", {of(extract.operands[0]), path});
  }

  const FunctionForms& forms_;
  const ColumnTerms& columns_;
};

Sort sort_of_column(const Column& column) {
  using enum ColumnType;
  const ColumnType type = column.type;
  if (type == kDecimal) return Sort::kDecimal;
  if (is_real(type)) return Sort::kReal;
  if (is_numeric(type)) return Sort::kInteger;
  if (is_text(type) || has_labels(type) || type == kUuid) return Sort::kText;
  if (is_binary_string(type)) return Sort::kBytes;
  if (type == kDate) return Sort::kDate;
  if (type == kTime) return Sort::kTime;
  if (is_date_or_time(type)) return Sort::kDateTime;
  return type == kJson ? Sort::kJson : Sort::kOther;
}

}  // namespace

Term column_term(const Column& source, std::string sql) {
  return {std::move(sql), sort_of_column(source), source.collation.ends_with("_ci")};
}

std::optional<Term> translate_condition(const Expression& expression, const FunctionForms& forms,
                                        const ColumnTerms& columns) {
  const std::optional<Term> term = translate_value(expression, nullptr, forms, columns);
  return term ? fitted_term(*term, Sort::kBoolean) : std::nullopt;
}

std::optional<Term> translate_value(const Expression& expression, const Column* destination,
                                    const FunctionForms& forms, const ColumnTerms& columns) {
  if (!expression.tree) return std::nullopt;
  try {
    Translation translation(forms, columns);
    Term term = translation.of(*expression.tree);
    return destination == nullptr ? term
                                  : translation.assigned(std::move(term), sort_of_column(*destination));
  } catch (const Untranslatable&) {
    return std::nullopt;
  }
}

}  // namespace rowcast::sql
