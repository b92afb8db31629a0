rowcast_module(format PUBLIC rowcast_row PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json)
rowcast_embed(format ${PROJECT_SOURCE_DIR}/config/record.avsc)
