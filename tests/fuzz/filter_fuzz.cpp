#include <cstdlib>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/row/filter.h"

// The input is a table's name, a line feed, and the rules.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace rowcast;
  log::set_level(log::Level::kError);
  const std::string_view input = as_text({data, size});
  const std::size_t line_end = input.find('\n');
  const std::string_view rules = input.substr(line_end + 1);

  auto table = std::make_shared<Table>();
  table->name = {"d", std::string(input.substr(0, line_end))};
  table->columns.emplace_back().name = "c";
  Plan plan;
  plan.table = table;
  const Cell null[] = {{nullptr, 0, Cell::State::kNull}};
  RowMap row;
  row.plan = &plan;
  row.after = null;

  // The second text starts as a rule does, which the fuzzer would be slow to find.
  for (const std::string& text : {std::string(rules), "exclude:d." + std::string(rules)}) {
    try {
      const Filter filter(text);
      const bool may_pass = filter.may_include_rows(table->name);
      const auto row_filter = filter.compile(plan);
      if (row_filter) (void)row_filter->includes(row);
      if (filter.includes(table->name) && !may_pass) std::abort();
      if (filter.blacklists(table->name) && may_pass) std::abort();
    } catch (const Error&) {
      continue;  // A refusal is a proper answer.
    }
  }
  return 0;
}
