#pragma once
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/schema/expression.h"
#include "rowcast/schema/table.h"

// Writes the source's expressions in the SQL of another kind of database. What could mean something else
// there is not translated.
namespace rowcast::sql {

// The kind of an expression's value. The source converts freely between these, and a target does not.
enum class Sort {
  // clang-format off
  kNull, kBoolean, kInteger, kDecimal, kReal, kText, kBytes, kDate, kDateTime, kTime, kJson, kOther,
  // clang-format on
};

// An expression in the target's SQL, which can stand as an operand without more parentheses.
struct Term {
  std::string sql;
  Sort sort = Sort::kOther;
  bool ignores_case = false;           // The source compares it without regard to letter case.
  std::optional<std::string> literal;  // A constant has its value here.
  bool is_computed = false;
};

// How a target spells one function for operands of these sorts. Narrower numbers fit too, and a date fits a
// kDateTime. `sql` has {0}, {1} and so on for the operands.
struct FunctionForm {
  std::string_view name;
  std::vector<Sort> operands;
  Sort result;
  std::string_view sql;
};

// A dialect's forms, of which the first that fits counts. They have the source's names, and these besides:
//   "comparable"             a value in the form in which equal ones compare as equal
//   "ilike", "iregexp_like"  the forms that ignore letter case
//   "add interval"           a time, a count, and a unit up to 'day'
//   "add calendar interval"  the same for 'month' and 'year', which stop at the end of a month
//   "json path"              the text in a document at a path such as '$.a.b'
using FunctionForms = std::vector<FunctionForm>;
// Returns nothing for a column that the copy does not have as it is.
using ColumnTerms = std::function<std::optional<Term>(const std::string& source_column)>;

// Returns the term for a column that the target reads as `sql`.
Term column_term(const Column& source, std::string sql);

std::optional<Term> translate_condition(const Expression& expression, const FunctionForms& forms,
                                        const ColumnTerms& columns);
// With `destination`, the result is a value that such a column of the source can take.
std::optional<Term> translate_value(const Expression& expression, const Column* destination,
                                    const FunctionForms& forms, const ColumnTerms& columns);

}  // namespace rowcast::sql
