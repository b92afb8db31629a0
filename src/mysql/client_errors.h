#pragma once
#include <string>
#include <string_view>

#include "rowcast/mysql/connection.h"

// Turns the error codes of both client libraries into rowcast's exceptions.
namespace rowcast {

// Throws ConnectionLost if trying again may help, and otherwise an Error that names the fix.
[[noreturn]] void fail_login(const Endpoint& endpoint, unsigned code, std::string_view message);
// Throws ConnectionLost or QueryError.
[[noreturn]] void fail_statement(const std::string& address, unsigned code, const std::string& message);

}  // namespace rowcast
