rowcast_module(mysql PUBLIC rowcast_row rowcast_io rowcast_options PRIVATE PkgConfig::mariadb OpenSSL::SSL ${MYSQLCPPCONN_LIBRARY})
target_include_directories(rowcast_mysql PRIVATE missing_headers)
