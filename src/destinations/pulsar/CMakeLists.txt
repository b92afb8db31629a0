rowcast_module(pulsar PUBLIC rowcast_delivery rowcast_input PRIVATE ${CMAKE_DL_LIBS} PkgConfig::deflate nlohmann_json::nlohmann_json)
add_subdirectory(plugin)
