#pragma once
#include <string>
#include <string_view>

#include "rowcast/schema/table.h"

namespace rowcast {

// Throws Error, naming the option, unless all of the template but its placeholders is fit for a topic.
void check_topic_template(std::string_view pattern, std::string_view option);

// Fills in %{database}, %{table} and %{type}, so that Kafka accepts the result.
std::string fill_topic(std::string_view pattern, const TableName& source, std::string_view type);

// The same for a whole name.
std::string topic_named(std::string_view name);

}  // namespace rowcast
