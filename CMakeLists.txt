cmake_minimum_required(VERSION 3.25)
project(rowcast VERSION 0.1.0 LANGUAGES CXX)

option(ROWCAST_TESTS "Build the unit tests" ON)
option(ROWCAST_FAILPOINTS "Also build rowcast-failpoints, which has the fault harness's crash points" OFF)
option(ROWCAST_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(ROWCAST_SANITIZERS "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# Each module compiles as one unit, which takes a third of the time. Turn it off for quick rebuilds of one file.
option(CMAKE_UNITY_BUILD "Compile each module as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Destinations.cmake)

# A module links only those listed before it.
foreach(module
    base binlog charset schema row io options mysql state
    transform chunk formats input delivery destinations
    replicator snapshot checkpoint pipeline monitor apply verify cutover check cli)
  add_subdirectory(src/${module})
endforeach()
include(cmake/Packages.cmake)

if(ROWCAST_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(ROWCAST_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
