rowcast_module(cli PUBLIC rowcast_replicator rowcast_monitor rowcast_apply rowcast_check rowcast_file rowcast_none PRIVATE yaml-cpp nlohmann_json::nlohmann_json PkgConfig::deflate)
target_compile_definitions(rowcast_cli PRIVATE ROWCAST_VERSION="${PROJECT_VERSION}")

add_executable(rowcast main.cpp)
target_link_libraries(rowcast PRIVATE rowcast_cli)

if(ROWCAST_FAILPOINTS)
  get_property(objects GLOBAL PROPERTY failpoint_objects)
  add_executable(rowcast-failpoints main.cpp ${objects})
  target_link_libraries(rowcast-failpoints PRIVATE rowcast_cli)
endif()
