#pragma once
#include "rowcast/destinations/sql/dialect.h"

// Helpers for the dialects' describe().
namespace rowcast::sql {

// Reads a type such as "numeric(12,2)": the name, and the numbers as its length and scale.
Column sized_column(std::string_view type, std::string& name);
void add_key_column(Table& table, const std::string& column);

}  // namespace rowcast::sql
