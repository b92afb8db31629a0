rowcast_module(producer PUBLIC rowcast_delivery rowcast_broker PRIVATE PkgConfig::deflate nlohmann_json::nlohmann_json)
