rowcast_module(transform PUBLIC rowcast_options rowcast_row PRIVATE OpenSSL::Crypto PkgConfig::duktape nlohmann_json::nlohmann_json)
rowcast_embed(transform prelude.js)
