find_package(GTest REQUIRED)

# One program for each folder here or in src/destinations, named after the module that it tests.
file(GLOB folders CONFIGURE_DEPENDS * ${PROJECT_SOURCE_DIR}/src/destinations/*)
list(TRANSFORM folders REPLACE ".*/" "" OUTPUT_VARIABLE modules)
list(REMOVE_DUPLICATES modules)
get_property(left_out GLOBAL PROPERTY left_out_modules)
foreach(module ${modules})
  file(GLOB sources CONFIGURE_DEPENDS ${module}/*_test.cpp ${PROJECT_SOURCE_DIR}/src/destinations/${module}/*_test.cpp)
  if(NOT sources OR module IN_LIST left_out)
    continue()
  endif()
  add_executable(${module}_test ${sources})
  target_include_directories(${module}_test PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module}_test PRIVATE rowcast_${module} GTest::gmock GTest::gtest_main
                                               nlohmann_json::nlohmann_json PkgConfig::zstd PkgConfig::deflate)
  if(module STREQUAL monitor)
    target_link_libraries(monitor_test PRIVATE PkgConfig::httplib)
  endif()
  # Optimising test bodies costs minutes of compilation and gains nothing.
  target_compile_options(${module}_test PRIVATE -O0)
  set_target_properties(${module}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                                                  INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF)
  add_test(NAME ${module} COMMAND ${module}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
