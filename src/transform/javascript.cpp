#include "rowcast/transform/javascript.h"

#include <duktape.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/log.h"
#include "rowcast/binlog/position.h"
#include "rowcast/charset/charset.h"
#include "rowcast/row/json_string.h"

namespace rowcast {
namespace {

constexpr std::string_view kPrelude =
#include "prelude.js.inc"
    ;

// The engine keeps a character beyond U+FFFF as two, and reads it as that only from escapes.
constexpr JsonEscapes kEngineEscapes{.surrogate_pairs = true};

std::string with_surrogate_escapes(std::string_view source) {
  std::string escaped;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (static_cast<std::uint8_t>(source[at]) < 0xF0) {
      escaped += source[at];
      continue;
    }
    const std::string quoted = json_string(source.substr(at, 4), kEngineEscapes);
    escaped.append(quoted, 1, quoted.size() - 2);
    at += 3;
  }
  return escaped;
}

void check_encoding(const std::string& file_name, std::string_view source) {
  for (std::size_t number = 1; !source.empty(); ++number) {
    const std::string_view line = source.substr(0, source.find('\n'));
    if (Charset::utf8mb4().to_utf8(line) != line) {
      throw Error(
          "Cannot load the script {}: line {} is not UTF-8; it may be ISO 8859-1. Save the file as UTF-8.",
          file_name, number);
    }
    source.remove_prefix(std::min(line.size() + 1, source.size()));
  }
}

duk_ret_t write_script_log(duk_context* engine) {
  duk_size_t size = 0;
  const auto* text = static_cast<const char*>(duk_get_buffer_data(engine, 1, &size));
  log::write(static_cast<log::Level>(duk_get_int(engine, 0)), {text, size});
  return 0;
}

std::string members_text(const ScriptMap& map) {
  std::string text = "[";
  for (const ScriptMember& member : map) {
    fmt::format_to(std::back_inserter(text), "{}[{},{},{}]", text.size() > 1 ? "," : "",
                   json_string(member.name, kEngineEscapes),
                   member.is_document ? json_string(member.value, kEngineEscapes) : member.value,
                   member.is_document);
  }
  return text + ']';
}

ScriptMap members_in(const nlohmann::json& result, const ScriptMap& given) {
  ScriptMap map;
  map.reserve(result.size());
  for (const nlohmann::json& member : result) {
    map.emplace_back(member[1].is_string() ? ScriptMember{.value = member[1]} : given.at(member[1])).name =
        member[0];
  }
  return map;
}

std::optional<std::string> optional_text(const nlohmann::json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<std::string>());
}

class Javascript final : public Script {
 public:
  Javascript(std::string file_name, std::string_view source)
      : file_name_(std::move(file_name)), heap_(duk_create_heap_default(), duk_destroy_heap) {
    duk_context* const engine = heap_.get();
    if (engine == nullptr) throw std::bad_alloc();
    // Leaves the prelude's function at the bottom of the stack.
    duk_eval_lstring(engine, kPrelude.data(), kPrelude.size());
    duk_push_global_object(engine);
    duk_push_c_function(engine, write_script_log, 2);
    duk_call(engine, 2);

    const std::string escaped = with_surrogate_escapes(source);
    duk_push_string(engine, file_name_.c_str());
    if (duk_pcompile_lstring_filename(engine, 0, escaped.data(), escaped.size()) != 0 ||
        duk_pcall(engine, 0) != 0) {
      throw Error("Cannot load the script {}. It must be ECMAScript 5.1, without Java's classes.",
                  take_failure());
    }
    if (duk_get_global_string(engine, "process_row") == 0 &&
        duk_get_global_string(engine, "process_ddl") == 0) {
      throw Error(
          "The script {} defines neither process_row nor process_ddl. Define one, or leave out javascript.",
          file_name_);
    }
    duk_set_top(engine, 1);
  }

  void process(ScriptEvent& event) override {
    duk_context* const engine = heap_.get();
    const std::string input =
        fmt::format(R"({{"is_ddl":{},"facts":{},"data":{},"old_data":{},"query":{}}})", event.is_ddl,
                    event.facts, members_text(event.data), members_text(event.old_data),
                    event.query ? json_string(*event.query, kEngineEscapes) : "null");
    duk_dup(engine, 0);
    duk_push_lstring(engine, input.data(), input.size());
    if (duk_pcall(engine, 1) != 0) fail(take_failure());
    const auto result = nlohmann::json::parse(duk_get_string(engine, -1), nullptr, false);
    duk_pop(engine);
    if (result.is_discarded()) fail(file_name_ + ": a name, topic or query holds half of a surrogate pair");
    event.suppressed = result["suppressed"];
    event.data = members_in(result["data"], event.data);
    event.old_data = members_in(result["old_data"], event.old_data);
    event.extra_attributes = members_in(result["extra_attributes"], {});
    event.query = optional_text(result["query"]);
    event.topic = optional_text(result["topic"]);
    event.partition_string = optional_text(result["partition_string"]);
  }

 private:
  [[noreturn]] static void fail(const std::string& failure) {
    throw Undeliverable(
        "The script has failed at {}. Mend it and start rowcast again: it goes on with that change.",
        failure);
  }

  // The innermost line of the user's file, and the error.
  std::string take_failure() {
    duk_context* const engine = heap_.get();
    const std::string message = duk_safe_to_string(engine, -1);
    duk_peval_string(engine, "Duktape.lastTrace");
    const std::string trace = duk_safe_to_string(engine, -1);
    duk_set_top(engine, 1);
    const std::size_t place = trace.find(file_name_ + ':');
    const int line = place == std::string::npos ? 0 : std::atoi(&trace[place + file_name_.size() + 1]);
    return line > 0 ? fmt::format("{}, line {}: {}", file_name_, line, message)
                    : fmt::format("{}: {}", file_name_, message);
  }

  std::string file_name_;
  std::unique_ptr<duk_context, void (*)(duk_context*)> heap_;
};

}  // namespace

std::shared_ptr<Script> load_javascript(const std::string& file_name, std::string_view source) {
  check_encoding(file_name, source);
  return std::make_shared<Javascript>(file_name, source);
}

}  // namespace rowcast
