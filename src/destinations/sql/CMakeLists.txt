pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
rowcast_module(sql PUBLIC rowcast_delivery rowcast_mysql rowcast_state PRIVATE PkgConfig::libpq PkgConfig::httplib nlohmann_json::nlohmann_json)
