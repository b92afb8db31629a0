#pragma once
#include "rowcast/check/checks.h"

namespace rowcast::check {

// Each has its text and its fix.
using Faults = std::vector<std::pair<std::string, std::string>>;

// Adds the first few of them, and counts the rest.
void list_faults(Grade grade, const std::string& subject, const Faults& faults, Findings& findings);

void server_settings(Connection& session, const SourceNeeds& needs, Findings& findings);
void table_rules(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings);
void tables(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings);
void foreign_keys(Connection& session, const SourceNeeds& needs, Findings& findings);

}  // namespace rowcast::check
