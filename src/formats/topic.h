#pragma once
#include <string>
#include <string_view>

#include "rowcast/formats/name_rules.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// Throws Error, naming the option, unless all of the template but its placeholders is fit for a topic.
void check_topic_template(std::string_view pattern, std::string_view option, const NameRules& rules);

// Fills in %{database}, %{table} and %{type}, so that the result follows the rules.
std::string fill_topic(std::string_view pattern, const TableName& source, std::string_view type,
                       const NameRules& rules);

// Returns the nearest name that follows the rules.
std::string topic_named(std::string_view name, const NameRules& rules);

}  // namespace rowcast
