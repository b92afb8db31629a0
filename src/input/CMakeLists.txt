rowcast_module(input PUBLIC rowcast_formats rowcast_io rowcast_kafka rowcast_pulsar PRIVATE PkgConfig::deflate nlohmann_json::nlohmann_json OpenSSL::Crypto)
