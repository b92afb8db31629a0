rowcast_module(script PUBLIC rowcast_formats PRIVATE PkgConfig::duktape nlohmann_json::nlohmann_json)
rowcast_embed(script prelude.js)
