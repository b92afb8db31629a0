# Debian 12's librdkafka is too old for Kafka 4. A current one is linked statically, and uses the system's OpenSSL,
# libcurl and SASL, so the system's updates still reach those.
set(ROWCAST_RDKAFKA_PREFIX "" CACHE PATH "Has librdkafka in lib/ and include/, in place of the one that scripts/kafka installs")
set(prefix ${download_cache}/librdkafka-2.14.1)
if(ROWCAST_RDKAFKA_PREFIX)
  set(prefix ${ROWCAST_RDKAFKA_PREFIX})
endif()
find_library(rdkafka_library NAMES librdkafka.a rdkafka PATHS ${prefix} PATH_SUFFIXES lib NO_DEFAULT_PATH NO_CACHE)
if(NOT rdkafka_library)
  message(FATAL_ERROR "${prefix} has no librdkafka. Run `scripts/kafka library`, or configure with -DROWCAST_KAFKA=OFF.")
endif()
pkg_check_modules(rdkafka_needs REQUIRED IMPORTED_TARGET GLOBAL libcurl liblz4 libsasl2 libzstd openssl zlib)
add_library(rdkafka UNKNOWN IMPORTED GLOBAL)
set_target_properties(rdkafka PROPERTIES IMPORTED_LOCATION ${rdkafka_library} INTERFACE_INCLUDE_DIRECTORIES ${prefix}/include
                                         INTERFACE_LINK_LIBRARIES PkgConfig::rdkafka_needs)
# Debian 12's GNU ld turns this library's `push symbol@GOTPCREL` into a call, which crashes the producer.
target_link_options(rdkafka INTERFACE -fuse-ld=gold)
install(FILES ${prefix}/share/doc/librdkafka/LICENSES.txt DESTINATION share/doc/rowcast/librdkafka OPTIONAL)

rowcast_module(kafka PUBLIC rowcast_delivery rowcast_input rdkafka PRIVATE OpenSSL::SSL PkgConfig::deflate nlohmann_json::nlohmann_json)
