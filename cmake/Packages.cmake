# What `cmake --install` and `cpack` put where. Paths are relative, so one tree fits /usr and /usr/local.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/rowcast.1 ${generated}/rowcast ${generated}/_rowcast ${generated}/rowcast.fish
  COMMAND rowcast --help man > ${generated}/rowcast.1
  COMMAND rowcast --help bash > ${generated}/rowcast
  COMMAND rowcast --help zsh > ${generated}/_rowcast
  COMMAND rowcast --help fish > ${generated}/rowcast.fish
  DEPENDS rowcast
  COMMENT "Generating the man page and the completions")
add_custom_target(manual ALL DEPENDS ${generated}/rowcast.1)

# The template is the same service with a config file, credentials and state for each instance.
file(READ packaging/systemd/rowcast.service.in unit)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/systemd/rowcast.service.in)
function(rowcast_unit file of config credentials state)
  file(CONFIGURE OUTPUT ${generated}/${file} CONTENT "${unit}" @ONLY)
  install(FILES ${generated}/${file} DESTINATION lib/systemd/system)
endfunction()
rowcast_unit(rowcast.service "" config.properties credentials rowcast)
rowcast_unit(rowcast@.service " for %i" %i.properties %i.credentials rowcast-%i)

install(TARGETS rowcast DESTINATION bin)
install(FILES ${generated}/rowcast.1 DESTINATION share/man/man1)
install(FILES ${generated}/rowcast DESTINATION share/bash-completion/completions)
install(FILES ${generated}/_rowcast DESTINATION share/zsh/vendor-completions)
install(FILES ${generated}/rowcast.fish DESTINATION share/fish/vendor_completions.d)
install(FILES packaging/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME rowcast.conf)
install(DIRECTORY config/ DESTINATION share/rowcast)
install(DIRECTORY docs DESTINATION share/doc/rowcast)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/rowcast)
install(FILES LICENSE DESTINATION share/doc/rowcast RENAME copyright)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME rowcast-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The rowcast authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "change data capture for MySQL and MariaDB")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Reads a server's binlog and delivers each committed row change to stdout,\na file, Kafka, Pulsar or a SQL database.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, procps") # For useradd, and the kill of ExecReload.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
include(CPack)
