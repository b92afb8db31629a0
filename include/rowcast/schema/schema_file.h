#pragma once
#include <memory>
#include <string>
#include <vector>

#include "rowcast/base/server_version.h"
#include "rowcast/schema/schema.h"

namespace rowcast {

// Stands for the database of a script that names none.
constexpr std::string_view kAnyDatabase = "*";

// The definitions in a user's script. What its versioned comments mean depends on the server, so it is read
// once for each server that is asked about. Every call may throw Error with the path, the line and the cause.
class SchemaFile {
 public:
  // `database` is that of the tables for which no statement names one. If it is empty, a comment may name it;
  // failing that, they serve any database.
  SchemaFile(std::string path, std::string script, std::string database);

  // Under the name asked for, or null. If no table has that very name, one in another letter case will do.
  [[nodiscard]] std::shared_ptr<const Table> find(const TableName& name, ServerVersion server) const;
  // Puts that database and all its tables into `schema`.
  void copy_database(const std::string& name, ServerVersion server, Schema& schema) const;

 private:
  struct Reading {
    ServerVersion server;
    Schema exact;
    Schema in_any_case;
  };

  [[nodiscard]] Reading read_as(ServerVersion server) const;
  [[nodiscard]] std::shared_ptr<const Reading> reading_of(ServerVersion server) const;

  std::string path_;
  std::string script_;
  std::string database_;
  mutable std::vector<std::shared_ptr<const Reading>> readings_;
};

}  // namespace rowcast
