rowcast_module(io PUBLIC rowcast_binlog PRIVATE SQLite::SQLite3)
