#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

std::unique_ptr<Dialect> connect_to_mysql(const Url& url);
std::unique_ptr<Dialect> connect_to_postgres(const Url& url);
std::unique_ptr<Dialect> connect_to_sqlite(const Url& url);
std::unique_ptr<Dialect> connect_to_clickhouse(const Url& url);

// Reads a type such as "numeric(12,2)": the name, and the numbers as its length and scale.
Column sized_column(std::string_view type, std::string& name);
void add_key_column(Table& table, const std::string& column);

}  // namespace rowcast::sql
