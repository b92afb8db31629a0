#pragma once
#include "omission.h"
#include "rowcast/mysql/connection.h"
#include "rowcast/schema/expression.h"

namespace rowcast {

struct SourceTable {
  Table table;
  TableExtras extras;
};

// The captured tables as the source defines them now.
struct SourceSurvey {
  ServerVersion server;
  std::vector<SourceTable> tables;  // They are sorted by name.
};

using TableTest = std::function<bool(const TableName&)>;

// Adds the source's views, triggers, routines, events and sequences to `omissions`. A column whose default
// draws from a sequence of MariaDB's comes back as one with AUTO_INCREMENT.
SourceSurvey survey_source(Connection& session, const TableTest& is_copied, Omissions& omissions);

}  // namespace rowcast
