#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/row/pattern.h"

namespace rowcast {

// One entry of a list such as "DATABASE.TABLE.COLUMN = VALUE, ...", whose names are the filter's patterns.
struct ColumnAssignment {
  Pattern database;
  Pattern table;
  Pattern column;
  std::string value;
  std::string text;  // This is the entry as it was written.
};

// A name that is made from another. `*` stands for that name, and `$1` for a group, unless it was in quotes.
struct NameTemplate {
  std::string text;
  bool is_literal = false;
};

// One entry of a list such as "DATABASE.TABLE = DATABASE.TABLE, ...".
struct TableAssignment {
  Pattern database;
  Pattern table;
  NameTemplate new_database;
  NameTemplate new_table;
  std::string text;
};

// Both throw Error with the option's name, the place of the mistake and the example.
std::vector<TableAssignment> parse_table_assignments(std::string_view text, std::string_view option,
                                                     std::string_view example);
std::vector<ColumnAssignment> parse_column_assignments(std::string_view text, std::string_view option,
                                                       std::string_view example);

}  // namespace rowcast
