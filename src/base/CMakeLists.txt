rowcast_module(base PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::uriparser spdlog::spdlog nlohmann_json::nlohmann_json)
