# Builds the folder of that name as the library rowcast_<name>, and enters it in the registry. Of one that
# is switched off, only options.cpp is compiled, so that every build has the same options and manual.
function(rowcast_destination name)
  cmake_parse_arguments(PARSE_ARGV 1 is OPTIONAL "" "")
  string(TOUPPER ROWCAST_${name} switch)
  if(is_OPTIONAL)
    option(${switch} "Build the destination ${name}, whose libraries are then required" ON)
  endif()

  string(APPEND declarations "DestinationKind ${name}_kind();\n")
  if(is_OPTIONAL AND NOT ${switch})
    string(APPEND entries "      {\"${name}\", ${name}_kind(), std::nullopt},\n")
    list(APPEND left_out_sources ${name}/options.cpp)
    set_property(GLOBAL APPEND PROPERTY left_out_modules ${name})
  else()
    string(APPEND declarations "DestinationFactory ${name}_factory();\n")
    string(APPEND entries "      {\"${name}\", ${name}_kind(), ${name}_factory()},\n")
    list(APPEND libraries rowcast_${name})
    add_subdirectory(${name})
  endif()
  return(PROPAGATE declarations entries left_out_sources libraries)
endfunction()

# Makes the library rowcast_destinations from the destinations that have been entered.
function(rowcast_destination_registry)
  configure_file(registered.cpp.in registered.cpp @ONLY)
  add_library(rowcast_destinations STATIC registry.cpp ${CMAKE_CURRENT_BINARY_DIR}/registered.cpp ${left_out_sources})
  # Two folders may use the same private names.
  set_source_files_properties(${left_out_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(rowcast_destinations PUBLIC rowcast_delivery rowcast_input PRIVATE ${libraries})
endfunction()
