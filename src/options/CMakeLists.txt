rowcast_module(options PUBLIC rowcast_base PRIVATE rowcast_charset rowcast_io yaml-cpp nlohmann_json::nlohmann_json)
