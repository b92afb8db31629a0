#pragma once
#include "rowcast/mysql/connection.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// SHOW CREATE TABLE prints '?' for the characters of an ENUM or SET label that lie beyond the BMP. This asks
// the server for the true labels, with SELECT rights alone, and marks those that stay unconfirmed.
void recover_labels(Connection& connection, Table& table);

}  // namespace rowcast
