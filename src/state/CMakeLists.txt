rowcast_module(state PUBLIC rowcast_mysql PRIVATE nlohmann_json::nlohmann_json)
