rowcast_module(kafka PUBLIC rowcast_delivery rowcast_input rdkafka PRIVATE OpenSSL::SSL PkgConfig::deflate nlohmann_json::nlohmann_json)
