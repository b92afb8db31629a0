#include "rowcast/row/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <new>
#include <utility>

#include "rowcast/base/bytes.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::uint32_t kMatchSteps = 10'000'000;
constexpr std::uint32_t kMatchMemoryKiB = 16 * 1024;

// Java's names for the POSIX classes, which hold only ASCII.
constexpr std::string_view kPosixClasses[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                              "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};

// Rewrites the few things that Java and PCRE2 spell differently.
class JavaRegex {
 public:
  explicit JavaRegex(std::string_view source) : rest_(source) {}

  std::string translate() && {
    while (!rest_.empty()) {
      if (rest_.starts_with('\\')) {
        escape();
      } else if (in_class_) {
        class_member();
      } else if (rest_.starts_with('[')) {
        in_class_ = true;
        copy(rest_.starts_with("[^") ? 2 : 1);
        if (rest_.starts_with(']')) copy(1);
      } else {
        copy(1);
      }
    }
    return std::move(out_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void copy(std::size_t count) { out_ += take(count); }

  void class_member() {
    // PCRE2 would take these for plain characters, and so match other text than Java does.
    if (rest_.starts_with('[') || rest_.starts_with("&&")) {
      throw Error("a class within a class and && are not supported; use one class, or a look-ahead");
    }
    in_class_ = !rest_.starts_with(']');
    copy(1);
  }

  void escape() {
    if (rest_.starts_with("\\Q")) {
      copy(rest_.find("\\E"));
    } else if (rest_.starts_with("\\u") && rest_.size() >= 6) {
      out_ += fmt::format("\\x{{{}}}", take(6).substr(2));
    } else if (!posix_class()) {
      copy(2);
    }
  }

  bool posix_class() {
    const bool negated = rest_.starts_with("\\P{");
    if (!negated && !rest_.starts_with("\\p{")) return false;
    for (const std::string_view name : kPosixClasses) {
      if (!rest_.substr(3).starts_with(std::string(name) + '}')) continue;
      const std::string member = fmt::format("[:{}{}:]", negated ? "^" : "", to_ascii_lower(name));
      out_ += in_class_ ? member : '[' + member + ']';
      take(name.size() + 4);
      return true;
    }
    return false;
  }

  std::string_view rest_;
  std::string out_;
  bool in_class_ = false;
};

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
Owned<T> own(T* made, void (*release)(T*)) {
  if (made == nullptr) throw std::bad_alloc();
  return {made, release};
}

// What one thread's matches share, so that none of them allocates.
struct MatchSpace {
  Owned<pcre2_match_data> data = own(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  Owned<pcre2_match_context> context = own(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  // Null where executable memory is forbidden, and PCRE2 then interprets.
  Owned<pcre2_jit_stack> stack{pcre2_jit_stack_create(1024, std::size_t{kMatchMemoryKiB} * 1024, nullptr),
                               pcre2_jit_stack_free};

  MatchSpace() {
    pcre2_set_match_limit(context.get(), kMatchSteps);
    pcre2_set_heap_limit(context.get(), kMatchMemoryKiB);
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }
};

std::string describe(int error) {
  PCRE2_UCHAR message[256] = {};
  pcre2_get_error_message(error, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

}  // namespace

Pattern Pattern::exact(std::string_view text) { return Pattern().or_exact(text); }

Pattern Pattern::or_exact(std::string_view text) const {
  Pattern pattern = *this;
  pattern.text_ = text;
  return pattern;
}

Pattern Pattern::regex(std::string_view source, Scope scope) {
  const std::string translated = JavaRegex(source).translate();
  const auto context = own(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANY);
  const std::uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
                                (scope == Scope::kWhole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(as_bytes(translated).data(), translated.size(), options, &error, &offset, context.get());
  if (code == nullptr) throw Error("{}", describe(error));
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

  Pattern pattern;
  pattern.code_ = own(code, pcre2_code_free);
  pattern.source_ = source;
  return pattern;
}

bool Pattern::matches(std::string_view text) const {
  if (text_ == text) return true;
  if (!code_) return !text_;
  thread_local const MatchSpace kSpace;
  const Bytes subject = as_bytes(text.empty() ? "" : text);
  const int result =
      pcre2_match(code_.get(), subject.data(), subject.size(), 0, 0, kSpace.data.get(), kSpace.context.get());
  if (result >= 0 || result == PCRE2_ERROR_NOMATCH) return result >= 0;
  throw Error(
      "The regex /{}/ is too costly for a text of {} bytes ({}). Rewrite it without repetition inside "
      "repetition, then start rowcast again.",
      source_, text.size(), describe(result));
}

std::size_t Pattern::group_count() const {
  std::uint32_t count = 0;
  if (code_) pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &count);
  return count;
}

std::vector<std::string> Pattern::groups(std::string_view text) const {
  std::vector<std::string> found(group_count());
  if (found.empty()) return found;
  const auto data = own(pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  const int count = pcre2_match(code_.get(), as_bytes(text).data(), text.size(), 0, 0, data.get(), nullptr);
  const PCRE2_SIZE* const bounds = pcre2_get_ovector_pointer(data.get());
  for (std::size_t i = 1; std::cmp_less(i, count); ++i) {
    if (bounds[2 * i] != PCRE2_UNSET)
      found[i - 1] = text.substr(bounds[2 * i], bounds[2 * i + 1] - bounds[2 * i]);
  }
  return found;
}

}  // namespace rowcast
