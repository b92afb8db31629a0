#include "script_notices.h"

#include <fmt/format.h>

#include "json_output.h"
#include "maxwell/ddl.h"

namespace rowcast {
namespace {

const ScriptResult& left_alone() {
  static const ScriptResult kResult;
  return kResult;
}

}  // namespace

const ScriptResult& process_ddl(const OutputConfig& config, const DdlChange& change, std::string_view sql,
                                const Envelope& envelope) {
  if (!config.script) return left_alone();
  // Maxwell's format has no message for some statements that Debezium's tells of.
  Buffer message;
  change.kind <= DdlChange::Kind::kTableDrop ? append_ddl_message(change, sql, "", envelope, config, message)
                                             : message.append("{}");
  return config.script->process({change.name, Script::kDdlType, envelope,
                                 fmt::format(R"({{"sql":{},"change":{}}})", in_quotes(sql), message.text())});
}

const ScriptResult& process_notice(const OutputConfig& config, const TableName& table, std::string_view type,
                                   std::string_view members, const Envelope& envelope) {
  if (!config.script) return left_alone();
  if (!members.empty()) members.remove_suffix(1);
  return config.script->process({table, type, envelope, fmt::format("{{{}}}", members)});
}

std::string partition_members(const PartitionChange& change) {
  std::vector<std::string> names;
  for (const std::string& name : change.partitions) names.push_back(in_quotes(name));
  std::string members = fmt::format(R"("partitions":[{}],)", fmt::join(names, ","));
  if (change.partner) {
    members += fmt::format(R"("with":{{"database":{},"table":{}}},)", in_quotes(change.partner->database),
                           in_quotes(change.partner->table));
  }
  return members;
}

}  // namespace rowcast
