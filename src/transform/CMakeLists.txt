# Debian 12 has no QuickJS, so it is linked statically.
set(ROWCAST_QUICKJS_PREFIX "" CACHE PATH "Has QuickJS in lib/quickjs/ and include/quickjs/, in place of conda-forge's")
set(prefix ${ROWCAST_QUICKJS_PREFIX})
if(NOT prefix)
  set(prefix ${download_cache}/quickjs-2025.09.13)
  execute_process(COMMAND bash -c ". scripts/lib/install.sh && install_quickjs" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(quickjs STATIC IMPORTED GLOBAL)
set_target_properties(quickjs PROPERTIES IMPORTED_LOCATION ${prefix}/lib/quickjs/libquickjs.a
                                         INTERFACE_INCLUDE_DIRECTORIES ${prefix}/include)
# The header holds the library's licence.
install(FILES ${prefix}/include/quickjs/quickjs.h DESTINATION share/doc/rowcast/quickjs)

rowcast_module(transform PUBLIC rowcast_options rowcast_row PRIVATE OpenSSL::Crypto quickjs nlohmann_json::nlohmann_json)
rowcast_embed(transform script/prelude.js)
