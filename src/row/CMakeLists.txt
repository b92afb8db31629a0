find_package(dragonbox REQUIRED)
rowcast_module(row PUBLIC rowcast_binlog rowcast_schema dragonbox::dragonbox PRIVATE PkgConfig::pcre2 OpenSSL::Crypto)
