#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <sstream>

#include "rowcast/base/error.h"
#include "rowcast/options/hiding.h"
#include "sources.h"

namespace rowcast {
namespace {

constexpr int kMaxDepth = 8;

[[noreturn]] void refuse_depth(std::string_view path) {
  throw Error("{} is nested more than {} levels deep. Write each option as \"name: value\".", path,
              kMaxDepth);
}

// Turns nested keys into names, and lists into text with commas.
class Flattener {
 public:
  Flattener(const OptionTable& table, std::string_view path) : table_(table), path_(path) {}

  void add_map(const YAML::Node& map, const std::string& parent, int depth) {
    if (depth > kMaxDepth) refuse_depth(path_);
    for (const auto& entry : map) {
      const std::string name = (parent.empty() ? "" : parent + ".") + scalar(entry.first);
      spend(name.size());
      if (entry.second.IsNull()) continue;
      if (const FoundOption found = table_.find(name);
          entry.second.IsMap() && found.spec != nullptr && found.spec->takes_map) {
        settings_.push_back({found, assignments(entry.second), origin(entry.first)});
        continue;
      }
      if (entry.second.IsMap()) {
        add_map(entry.second, name, depth + 1);
        continue;
      }
      const FoundOption option = parent.empty() ? table_.find(name) : table_.find_by_words(name);
      if (option.spec == nullptr && table_.find(parent).spec != nullptr) {
        throw Error(
            "{} ({}) takes a value or a list, not nested keys. Put quotes around a value with a colon.",
            parent, origin(entry.first));
      }
      settings_.push_back({option, entry.second.IsSequence() ? joined(entry.second) : scalar(entry.second),
                           origin(entry.first)});
    }
  }

  Settings take() { return std::move(settings_); }

 private:
  [[nodiscard]] std::string origin(const YAML::Node& node) const {
    return fmt::format("{}, line {}", path_, node.Mark().line + 1);
  }

  // Aliases can make a small file expand without bound.
  void spend(std::size_t bytes) {
    spent_ += bytes + 1;
    if (spent_ <= 2 * kMaxConfigFileBytes) return;
    throw Error("{} expands to more than {} KiB of options. Write it without aliases.", path_,
                2 * kMaxConfigFileBytes >> 10);
  }

  std::string scalar(const YAML::Node& node) {
    const bool has_own_tag = node.Tag().size() > 1 && node.Tag().starts_with('!');
    if (!node.IsScalar() || has_own_tag) {
      throw Error("{} should hold plain text. Put quotes around a value that starts with !, [ or {{.",
                  origin(node));
    }
    spend(node.Scalar().size());
    return node.Scalar();
  }

  std::string assignments(const YAML::Node& map) {
    std::string text;
    for (const auto& entry : map)
      text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", scalar(entry.first), assigned(entry.second));
    return text;
  }

  // The action null needs no quotes.
  std::string assigned(const YAML::Node& value) { return value.IsNull() ? "null" : scalar(value); }

  std::string joined(const YAML::Node& list) {
    std::string text;
    for (const auto& item : list) {
      if (!text.empty()) text += ',';
      // A filter rule without quotes, such as "- exclude: db.*", is a map to YAML.
      const bool is_rule = item.IsMap() && item.size() == 1;
      text += is_rule ? scalar(item.begin()->first) + ": " + assigned(item.begin()->second) : scalar(item);
    }
    return text;
  }

  const OptionTable& table_;
  std::string_view path_;
  std::size_t spent_ = 0;
  Settings settings_;
};

class IgnoredEvents : public YAML::EventHandler {
  using Mark = YAML::Mark;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, YAML::anchor_t) override {}
  void OnAlias(const Mark&, YAML::anchor_t) override {}
  void OnScalar(const Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}
};

// YAML::Load passes over all after the first document, and YAML::LoadAll never ends on some mistakes.
void refuse_second_document(const std::string& text, std::string_view path) {
  std::istringstream input(text);
  YAML::Parser parser(input);
  IgnoredEvents sink;
  if (parser.HandleNextDocument(sink) && parser.HandleNextDocument(sink)) {
    throw Error("{} holds more than one YAML document. Remove the --- between them, and indent keys alike.",
                path);
  }
}

YAML::Node load(const std::string& text, std::string_view path) {
  try {
    refuse_second_document(text, path);
    return YAML::Load(text);
  } catch (const YAML::DeepRecursion&) {
    refuse_depth(path);
  } catch (const YAML::Exception& error) {
    // After a colon, the library quotes the file, which may be a password.
    throw Error(
        "{}, line {}, is not valid YAML: {}. Indent with spaces, and put quotes around a value that "
        "holds a colon or starts with a sign such as *.",
        path, error.mark.line + 1, error.msg.substr(0, error.msg.find(':')));
  }
}

}  // namespace

Settings parse_yaml(const OptionTable& table, const std::string& text, std::string_view path) {
  const YAML::Node root = load(text, path);
  if (root.IsNull()) return {};
  if (!root.IsMap())
    throw Error("{} should hold lines of \"name: value\", with a blank after the colon.", path);
  Flattener flattener(table, path);
  // The file of a Pulsar sink has its settings under this key, and where it runs beside it.
  const bool is_of_sink = root["configs"] && root["configs"].IsMap();
  for (const auto& entry : is_of_sink ? root : YAML::Node()) {
    if (entry.first.IsScalar()) refuse_beside_sink_settings(entry.first.Scalar(), path);
  }
  flattener.add_map(is_of_sink ? root["configs"] : root, "", 1);
  return flattener.take();
}

}  // namespace rowcast
