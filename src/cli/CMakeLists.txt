rowcast_module(cli PUBLIC rowcast_destinations rowcast_pipeline rowcast_monitor rowcast_check
               PRIVATE nlohmann_json::nlohmann_json PkgConfig::deflate)
# The commands that work on a SQL copy are built only with that destination.
if(ROWCAST_SQL)
  target_link_libraries(rowcast_cli PRIVATE rowcast_apply rowcast_verify rowcast_cutover)
  set_source_files_properties(commands/without_copies.cpp PROPERTIES HEADER_FILE_ONLY ON)
else()
  set_source_files_properties(commands/apply_command.cpp commands/cutover_command.cpp commands/verify_command.cpp
                              PROPERTIES HEADER_FILE_ONLY ON)
endif()
target_compile_definitions(rowcast_cli PRIVATE ROWCAST_VERSION="${PROJECT_VERSION}")

add_executable(rowcast main.cpp)
target_link_libraries(rowcast PRIVATE rowcast_cli)

if(ROWCAST_FAILPOINTS)
  get_property(objects GLOBAL PROPERTY failpoint_objects)
  add_executable(rowcast-failpoints main.cpp ${objects})
  target_link_libraries(rowcast-failpoints PRIVATE rowcast_cli)
endif()
