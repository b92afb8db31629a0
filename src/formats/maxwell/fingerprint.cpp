#include "fingerprint.h"

#include "../json_fingerprint.h"

namespace rowcast {
namespace {

// The members of a message, with those of its plaintext in place of the ciphertext.
class PlainMembers {
 public:
  PlainMembers(std::string_view value, const Cipher* cipher) {
    if (!split_json_object(value, members)) {
      members.clear();
    } else if (cipher != nullptr && !members.empty() && members.back().first == Cipher::kMemberName) {
      plaintext_ = cipher->decrypt(members.back().second).value_or("");
      members.pop_back();
      JsonMembers decrypted;
      if (split_json_object(plaintext_, decrypted)) {
        members.insert(members.end(), decrypted.begin(), decrypted.end());
      } else {
        members.clear();
      }
    }
  }
  PlainMembers(const PlainMembers&) = delete;
  PlainMembers& operator=(const PlainMembers&) = delete;

  [[nodiscard]] LineKind kind() const {
    const std::string_view type = find_member(members, "type");
    if (type == R"("bootstrap-insert")") return LineKind::kSnapshotRow;
    if (type == R"("bootstrap-start")") return LineKind::kSnapshotStart;
    return type == R"("bootstrap-complete")" ? LineKind::kSnapshotComplete : LineKind::kChange;
  }

  JsonMembers members;  // It is empty for bytes that this format cannot have written.

 private:
  std::string plaintext_;
};

}  // namespace

std::string maxwell_fingerprint(std::string_view value, const Cipher* cipher) {
  PlainMembers plain(value, cipher);
  JsonMembers& members = plain.members;
  const std::string_view type = find_member(members, "type");
  if (type.empty()) return std::string(value);
  remove_members(members, {"xid", "position", "query", "server_id", "serverId", "thread_id", "threadId",
                           "schema_id", "schemaId", "push_ts", "pushTs"});
  if (plain.kind() != LineKind::kChange) remove_members(members, {"ts"});
  // Each server writes its own text for a DROP TABLE.
  if (type == R"("table-drop")") remove_members(members, {"sql"});
  std::string fingerprint(kFingerprintStart);
  append_members(members, fingerprint);
  return fingerprint;
}

LineKind maxwell_kind_of(std::string_view value, const Cipher* cipher) {
  return PlainMembers(value, cipher).kind();
}

}  // namespace rowcast
