rowcast_module(formats PUBLIC rowcast_transform PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json)
rowcast_embed(formats ${PROJECT_SOURCE_DIR}/config/record.avsc)
