#include <string_view>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "security.h"

namespace rowcast::kafka {
namespace {

// Reads `MODULE FLAG name=value ... ;`.
class JaasReader {
 public:
  explicit JaasReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() { return (rest_ = trim(rest_)).empty(); }

  bool accept(char mark) {
    if (at_end() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word() {
    if (accept('"')) return quoted('"');
    if (accept('\'')) return quoted('\'');
    const std::string_view bare = rest_.substr(0, rest_.find_first_of(" \t\r\n=;\"'"));
    if (bare.empty()) malformed();
    rest_.remove_prefix(bare.size());
    return std::string(bare);
  }

  [[noreturn]] static void malformed() {
    throw Error(
        "kafka.sasl.jaas.config is not one login module in the form `MODULE required username=\"NAME\" "
        "password=\"SECRET\";`. Correct it, or set kafka.sasl.username and kafka.sasl.password instead.");
  }

 private:
  char next() {
    if (rest_.empty()) malformed();
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  char escaped() {
    const char c = next();
    const std::size_t control = std::string_view("abfnrtv").find(c);
    return control == std::string_view::npos ? c : "\a\b\f\n\r\t\v"[control];
  }

  std::string quoted(char quote) {
    std::string text;
    for (char c = next(); c != quote; c = next()) text += c == '\\' ? escaped() : c;
    return text;
  }

  std::string_view rest_;
};

}  // namespace

void translate_jaas(Given& given) {
  const auto text = take(given, "sasl.jaas.config");
  if (!text || text->empty()) return;
  JaasReader reader(*text);
  const std::string module = reader.word();
  reader.word();  // The control flag, which means nothing for a single module.
  Given options;
  while (!reader.at_end() && !reader.accept(';')) {
    const std::string name = reader.word();
    if (!reader.accept('=')) JaasReader::malformed();
    options[name] = reader.word();
  }
  if (!reader.at_end()) JaasReader::malformed();

  if (!module.ends_with("PlainLoginModule") && !module.ends_with("ScramLoginModule")) {
    throw Error(
        "kafka.sasl.jaas.config names a Java login module other than PlainLoginModule and ScramLoginModule. "
        "Use one of those, or librdkafka's own kafka.sasl.kerberos.* or kafka.sasl.oauthbearer.* settings.");
  }
  for (const std::string name : {"username", "password"}) {
    const auto value = take(options, name);
    if (!value) throw Error("kafka.sasl.jaas.config has no {0}. Add {0}=\"...\" to it.", name);
    given.try_emplace("sasl." + name, *value);
  }
  if (equals_ignoring_case(take(options, "tokenauth").value_or(""), "true")) {
    throw Error(
        "kafka.sasl.jaas.config asks for a delegation token, which librdkafka lacks. Use a SCRAM account.");
  }
}

}  // namespace rowcast::kafka
