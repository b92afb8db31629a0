#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/server_version.h"

// What the programs that export a schema say in comments.
namespace rowcast {

// The server that the header of a dump names, if any.
std::optional<ServerVersion> server_in_header(std::string_view script);

// The last database that these comments name, such as by "-- Database: `shop`".
std::optional<std::string> database_in_comments(std::string_view comments);

}  // namespace rowcast
