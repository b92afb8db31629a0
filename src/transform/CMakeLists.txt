rowcast_module(transform PUBLIC rowcast_row PRIVATE PkgConfig::duktape nlohmann_json::nlohmann_json)
rowcast_embed(transform prelude.js)
