#pragma once
#include <string>

#include "ddl.h"

// How the servers choose a collation.
namespace rowcast {

// A charset and one of its collations. Either is null or empty if it is unknown.
struct TextRules {
  const Charset* charset = nullptr;
  std::string collation;
};

// Returns the collation that `choice` means for that charset, which is its default if there is no choice.
std::string collation_for(const Charset* charset, const CollationChoice& choice,
                          const StatementContext& context);

// Returns what the clauses of a table or a database make of its `present` default. `outer` is the default of
// the database or the server around it.
TextRules chosen_rules(const CharsetChoice& choice, const TextRules& present, const TextRules& outer,
                       const StatementContext& context);

// Whether its values are text, which a collation compares.
bool is_collated(const Column& column);

}  // namespace rowcast
