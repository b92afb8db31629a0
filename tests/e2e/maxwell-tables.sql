-- The columns of Maxwell's state that a takeover reads.
CREATE DATABASE maxwell;
USE maxwell;
CREATE TABLE positions (server_id INT UNSIGNED, binlog_file VARCHAR(255), binlog_position INT UNSIGNED,
  gtid_set VARCHAR(4096), client_id VARCHAR(255) CHARSET latin1, last_heartbeat_read BIGINT);
CREATE TABLE heartbeats (server_id INT UNSIGNED, client_id VARCHAR(255) CHARSET latin1, heartbeat BIGINT);
CREATE TABLE `schemas` (id BIGINT PRIMARY KEY, binlog_file VARCHAR(255), binlog_position INT UNSIGNED,
  last_heartbeat_read BIGINT, gtid_set VARCHAR(4096), base_schema_id BIGINT, deltas MEDIUMTEXT CHARSET utf8,
  server_id INT UNSIGNED, version SMALLINT, deleted TINYINT);
CREATE TABLE `databases` (id BIGINT PRIMARY KEY, schema_id BIGINT, name VARCHAR(255), charset VARCHAR(255));
CREATE TABLE `tables` (id BIGINT PRIMARY KEY, schema_id BIGINT, database_id BIGINT, name VARCHAR(255),
  charset VARCHAR(255), pk VARCHAR(1024));
CREATE TABLE `columns` (id BIGINT PRIMARY KEY, schema_id BIGINT, table_id BIGINT, name VARCHAR(255),
  charset VARCHAR(255), coltype VARCHAR(255), is_signed TINYINT, enum_values TEXT, column_length TINYINT);
CREATE TABLE bootstrap (id BIGINT AUTO_INCREMENT PRIMARY KEY, database_name VARCHAR(255) CHARSET utf8,
  table_name VARCHAR(255) CHARSET utf8, where_clause TEXT, is_complete TINYINT DEFAULT 0, inserted_rows BIGINT DEFAULT 0,
  total_rows BIGINT DEFAULT 0, created_at DATETIME, started_at DATETIME, completed_at DATETIME,
  client_id VARCHAR(255) CHARSET latin1 DEFAULT 'maxwell', comment VARCHAR(255) CHARSET utf8);
