rowcast_module(input PUBLIC rowcast_formats rowcast_io PRIVATE PkgConfig::deflate nlohmann_json::nlohmann_json OpenSSL::Crypto)
