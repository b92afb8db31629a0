#include <algorithm>
#include <deque>
#include <limits>

#include "json_path.h"
#include "json_value.h"
#include "rowcast/base/byte_reader.h"
#include "rowcast/row/binary_json.h"

namespace rowcast {
namespace {

enum class Operation : std::uint8_t { kReplace, kInsert, kRemove };

[[noreturn]] void fail_misfit() { fail_json("a partial update does not fit the old document"); }

// A value that stays in its stored form until a path leads into it.
struct JsonNode {
  std::string_view key;
  JsonValue value;
  bool opened = false;
  std::vector<JsonNode*> members;
};

// Where a leg points among a container's members, or where such a member would go.
struct JsonPlace {
  std::ptrdiff_t index;
  bool exists;
};

JsonPlace locate(const JsonNode& parent, const PathLeg& leg) {
  if (leg.key.has_value() != parent.value.is_object()) fail_misfit();
  const std::vector<JsonNode*>& members = parent.members;
  if (leg.key) {
    const auto rank = [](std::string_view key) { return std::pair(key.size(), key); };
    const auto found = std::ranges::lower_bound(members, rank(*leg.key), {},
                                                [&](const JsonNode* node) { return rank(node->key); });
    return {found - members.begin(), found != members.end() && (*found)->key == *leg.key};
  }
  if (leg.index >= members.size()) return {leg.from_end ? 0 : std::ssize(members), false};
  return {static_cast<std::ptrdiff_t>(leg.from_end ? members.size() - 1 - leg.index : leg.index), true};
}

template <typename T>
void store(Buffer& out, std::size_t at, std::size_t number) {
  if (number > std::numeric_limits<T>::max()) fail_json("a partial update outgrows the format");
  const auto value = static_cast<T>(number);
  std::memcpy(out.data() + at, &value, sizeof value);
}

JsonType written_type(const JsonNode& node) {
  if (!node.opened) return node.value.type;
  return node.value.is_object() ? JsonType::kLargeObject : JsonType::kLargeArray;
}

// Offsets count from a container's own start, so whatever was not opened is copied as it is.
void append_node(const JsonNode& node, Buffer& out) {
  if (!node.opened) return out.append(node.value.bytes());
  constexpr std::size_t kOffsetBytes = 4;
  constexpr std::size_t kKeyEntry = kOffsetBytes + 2;
  constexpr std::size_t kValueEntry = 1 + kOffsetBytes;
  const bool is_object = node.value.is_object();
  const std::size_t count = node.members.size();
  const std::size_t start = out.size();
  const std::size_t header = 2 * kOffsetBytes + count * (kValueEntry + (is_object ? kKeyEntry : 0));
  out.end_at(std::fill_n(out.room(header), header, '\0'));

  std::size_t entry = start + 2 * kOffsetBytes;
  for (std::size_t i = 0; is_object && i < count; ++i, entry += kKeyEntry) {
    store<std::uint32_t>(out, entry, out.size() - start);
    store<std::uint16_t>(out, entry + kOffsetBytes, node.members[i]->key.size());
    out.append(node.members[i]->key);
  }
  for (const JsonNode* member : node.members) {
    out.data()[entry] = static_cast<char>(written_type(*member));
    if (is_inlined(member->value.type, kOffsetBytes)) {
      std::ranges::copy(as_text(member->value.bytes()), out.data() + entry + 1);
    } else {
      store<std::uint32_t>(out, entry + 1, out.size() - start);
      append_node(*member, out);
    }
    entry += kValueEntry;
  }
  store<std::uint32_t>(out, start, count);
  store<std::uint32_t>(out, start + kOffsetBytes, out.size() - start);
}

class Editor {
 public:
  explicit Editor(Bytes document) : root_(add({}, JsonValue::of_document(document))) {}

  void replace(std::span<const PathLeg> path, const JsonValue& value) {
    JsonNode& node = follow(path);
    node = {node.key, value};
  }

  void insert(std::span<const PathLeg> path, const JsonValue& value) {
    JsonNode& parent = parent_of(path);
    const PathLeg& leg = path.back();
    const JsonPlace place = locate(parent, leg);
    if (leg.key && place.exists) return replace(path, value);
    const std::string_view key =
        leg.key ? std::string_view(new_keys_.emplace_back(*leg.key)) : std::string_view();
    parent.members.insert(parent.members.begin() + place.index, add(key, value));
  }

  void remove(std::span<const PathLeg> path) {
    JsonNode& parent = parent_of(path);
    const JsonPlace place = locate(parent, path.back());
    if (!place.exists) fail_misfit();
    parent.members.erase(parent.members.begin() + place.index);
  }

  void append_document(Buffer& out) const {
    out.append(static_cast<char>(written_type(*root_)));
    append_node(*root_, out);
  }

 private:
  JsonNode* add(std::string_view key, const JsonValue& value) {
    return &nodes_.emplace_back(JsonNode{key, value});
  }

  JsonNode& open(JsonNode& node) {
    if (node.opened) return node;
    if (!node.value.is_container()) fail_misfit();
    JsonContainer container(node.value.type, node.value.bytes());
    node.members.reserve(container.count());
    for (std::size_t i = 0; i < container.count(); ++i) {
      node.members.push_back(add(node.value.is_object() ? container.key(i) : std::string_view(),
                                 container.value(i, container.type(i))));
    }
    node.opened = true;
    return node;
  }

  JsonNode& follow(std::span<const PathLeg> path) {
    JsonNode* node = root_;
    for (const PathLeg& leg : path) {
      // The server takes any other value as an array of one.
      if (!leg.key && leg.index == 0 && !node->value.is_array()) continue;
      const JsonPlace place = locate(open(*node), leg);
      if (!place.exists) fail_misfit();
      node = node->members[place.index];
    }
    return *node;
  }

  JsonNode& parent_of(std::span<const PathLeg> path) {
    if (path.empty()) fail_misfit();
    return open(follow(path.first(path.size() - 1)));
  }

  std::deque<JsonNode> nodes_;
  std::deque<std::string> new_keys_;
  JsonNode* root_;
};

Bytes take_counted(ByteReader& reader, const char* field) { return reader.take(reader.packed(field), field); }

}  // namespace

void apply_json_diffs(Bytes document, Bytes diffs, Buffer& out) {
  Editor editor(document);
  for (ByteReader reader(diffs); !reader.empty();) {
    const Operation operation{reader.u8("a JSON update")};
    if (operation > Operation::kRemove) fail_json("a partial update has an unknown operation");
    const std::vector<PathLeg> path = parse_json_path(as_text(take_counted(reader, "a JSON update's path")));
    if (operation == Operation::kRemove) {
      editor.remove(path);
      continue;
    }
    const JsonValue value = JsonValue::of_document(take_counted(reader, "a JSON update's value"));
    if (operation == Operation::kReplace) {
      editor.replace(path, value);
    } else {
      editor.insert(path, value);
    }
  }
  editor.append_document(out);
}

}  // namespace rowcast
