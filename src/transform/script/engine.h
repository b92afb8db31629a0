#pragma once
#include <quickjs/quickjs.h>

#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace rowcast::js {

// Stands for the exception that is pending in the engine.
struct Thrown {};

// Owns one reference to a value. It must not outlive its engine.
class Value {
 public:
  Value() = default;
  // Throws Thrown for the mark of an exception.
  Value(JSContext* context, JSValue value) : context_(context), value_(value) {
    if (JS_IsException(value) != 0) throw Thrown();
  }
  Value(Value&& other) noexcept : context_(other.context_), value_(other.release()) {}
  Value& operator=(Value&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(value_, other.value_);
    return *this;
  }
  ~Value() { JS_FreeValue(context_, value_); }

  [[nodiscard]] JSValue get() const { return value_; }
  [[nodiscard]] JSValue copy() const { return JS_DupValue(context_, value_); }
  [[nodiscard]] JSValue release() { return std::exchange(value_, JS_UNDEFINED); }
  // Whether the script has kept a reference to this object.
  [[nodiscard]] bool is_shared() const {
    return static_cast<const JSRefCountHeader*>(JS_VALUE_GET_PTR(value_))->ref_count > 1;
  }

 private:
  JSContext* context_ = nullptr;
  JSValue value_ = JS_UNDEFINED;
};

// QuickJS with limits on time and memory. Its methods throw Thrown.
class Engine {
 public:
  Engine(std::string file_name, std::size_t memory_limit);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] static Engine& of(JSContext* context) {
    return *static_cast<Engine*>(JS_GetContextOpaque(context));
  }
  [[nodiscard]] JSContext* context() const { return context_.get(); }
  [[nodiscard]] JSRuntime* runtime() const { return runtime_.get(); }

  // Starts the clock for the next piece of the script, on any thread.
  void begin_run();
  Value evaluate(const std::string& source, const std::string& file_name);
  Value call(const Value& function, std::span<JSValue> arguments);

  [[nodiscard]] Value own(JSValue value) const { return {context(), value}; }
  [[nodiscard]] Value string(std::string_view text) const {
    return own(JS_NewStringLen(context(), text.data(), text.size()));
  }
  [[nodiscard]] Value property(const Value& object, const char* name) const {
    return own(JS_GetPropertyStr(context(), object.get(), name));
  }
  void set_property(const Value& object, const char* name, Value value) const;
  void set_function(const Value& object, const char* name, JSCFunction* function, int arguments) const;
  [[nodiscard]] std::string text_of(JSValue value) const;

  // Does the work of a function that the script calls, whose caller cannot pass a C++ exception on.
  template <typename Result, typename Work>
  static Result guarded(JSContext* context, Result on_failure, const Work& work) noexcept {
    try {
      return work();
    } catch (const Thrown&) {
      return on_failure;
    } catch (...) {
      of(context).abort_with(std::current_exception());
      return on_failure;
    }
  }

  void note_throw(int line) { line_of_throw_ = line; }
  // After Thrown, returns the script's innermost line and the error. It throws what guarded() has caught.
  [[nodiscard]] std::string take_failure();

 private:
  struct Allocator;

  void abort_with(std::exception_ptr failure);
  bool must_stop();
  [[nodiscard]] int line_of(const Value& thrown) const;

  std::string file_name_;
  std::size_t memory_limit_;
  std::size_t memory_ = 0;
  bool lacks_memory_ = false;
  bool is_late_ = false;
  std::optional<std::chrono::nanoseconds> run_start_;
  int line_of_throw_ = 0;
  std::exception_ptr own_failure_;
  std::unique_ptr<JSRuntime, void (*)(JSRuntime*)> runtime_;
  std::unique_ptr<JSContext, void (*)(JSContext*)> context_;
};

}  // namespace rowcast::js
