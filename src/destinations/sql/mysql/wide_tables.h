#pragma once
#include <optional>
#include <string>

#include "rowcast/schema/table.h"

namespace rowcast::sql {

// InnoDB keeps short strings inside a row of about 8,000 bytes, and TEXT and BLOB outside it. Returns the
// table with as many strings turned into those as it needs to fit, or as it is if that would not be enough.
Table narrowed_for_innodb(Table table);

// If the server has refused a CREATE or ALTER TABLE because InnoDB cannot hold so many columns, this returns
// the same statement for MyISAM, which holds all that any source can have.
std::optional<std::string> for_wider_engine(const std::string& statement, int error);

}  // namespace rowcast::sql
