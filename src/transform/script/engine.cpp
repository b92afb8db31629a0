#include "engine.h"

#include <fmt/format.h>
#include <malloc.h>

#include <ctime>

namespace rowcast::js {
namespace {

constexpr std::chrono::seconds kLongestRun(5);

// A process that is suspended or starved has not looped.
std::chrono::nanoseconds processor_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

template <typename Made>
Made* allocated(Made* made) {
  if (made == nullptr) throw std::bad_alloc();
  return made;
}

}  // namespace

// Small blocks may pass the limit until must_stop() is asked, since an error needs some to tell its line.
struct Engine::Allocator {
  static void* resize(JSMallocState* state, void* block, std::size_t size) {
    constexpr std::size_t kSmallBytes = 4096;
    Engine& engine = *static_cast<Engine*>(state->opaque);
    const std::size_t old_size = malloc_usable_size(block);
    if (size > std::max(old_size, kSmallBytes) && engine.memory_ - old_size + size > engine.memory_limit_) {
      engine.lacks_memory_ = true;
      return nullptr;
    }
    void* resized = nullptr;
    if (size == 0) {
      std::free(block);
    } else if (resized = std::realloc(block, size); resized == nullptr) {
      return nullptr;
    }
    state->malloc_size = engine.memory_ = engine.memory_ - old_size + malloc_usable_size(resized);
    return resized;
  }

  static constexpr JSMallocFunctions kFunctions = {
      [](JSMallocState* state, std::size_t size) { return resize(state, nullptr, size); },
      [](JSMallocState* state, void* block) { resize(state, block, 0); }, resize,
      [](const void* block) { return malloc_usable_size(const_cast<void*>(block)); }};
};

Engine::Engine(std::string file_name, std::size_t memory_limit)
    : file_name_(std::move(file_name)),
      memory_limit_(memory_limit),
      runtime_(allocated(JS_NewRuntime2(&Allocator::kFunctions, this)), JS_FreeRuntime),
      context_(allocated(JS_NewContext(runtime())), JS_FreeContext) {
  JS_SetContextOpaque(context(), this);
  JS_SetInterruptHandler(
      runtime(),
      [](JSRuntime*, void* engine) { return static_cast<int>(static_cast<Engine*>(engine)->must_stop()); },
      this);
}

void Engine::begin_run() {
  JS_UpdateStackTop(runtime());
  run_start_.reset();
  lacks_memory_ = is_late_ = false;
  line_of_throw_ = 0;
}

// The engine asks after some thousands of steps, so that most runs never read the clock.
bool Engine::must_stop() {
  if (memory_ > memory_limit_) JS_RunGC(runtime());
  lacks_memory_ |= memory_ > memory_limit_;
  const std::chrono::nanoseconds now = processor_time();
  if (!run_start_) run_start_ = now;
  is_late_ = now - *run_start_ > kLongestRun;
  return memory_ > memory_limit_ || is_late_;
}

Value Engine::evaluate(const std::string& source, const std::string& file_name) {
  return own(JS_Eval(context(), source.c_str(), source.size(), file_name.c_str(), JS_EVAL_TYPE_GLOBAL));
}

Value Engine::call(const Value& function, std::span<JSValue> arguments) {
  return own(
      JS_Call(context(), function.get(), JS_UNDEFINED, static_cast<int>(arguments.size()), arguments.data()));
}

void Engine::set_property(const Value& object, const char* name, Value value) const {
  if (JS_SetPropertyStr(context(), object.get(), name, value.release()) < 0) throw Thrown();
}

void Engine::set_function(const Value& object, const char* name, JSCFunction* function, int arguments) const {
  Value made = own(JS_NewCFunction(context(), function, name, arguments));
  if (JS_DefinePropertyValueStr(context(), object.get(), name, made.release(),
                                JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE) < 0)
    throw Thrown();
}

std::string Engine::text_of(JSValue value) const {
  std::size_t size = 0;
  const char* const text = JS_ToCStringLen(context(), &size, value);
  if (text == nullptr) throw Thrown();
  std::string copy(text, size);
  JS_FreeCString(context(), text);
  return copy;
}

// A script must not catch the failure to read a cell, and go on without its value.
void Engine::abort_with(std::exception_ptr failure) {
  own_failure_ = std::move(failure);
  JS_Throw(context(), JS_NULL);
  JS_SetUncatchableException(context(), 1);
}

int Engine::line_of(const Value& thrown) const {
  if (JS_IsError(context(), thrown.get()) == 0) return line_of_throw_;
  const std::string stack = text_of(property(thrown, "stack").get());
  const std::size_t place = stack.find(file_name_ + ':');
  return place == std::string::npos ? line_of_throw_ : std::atoi(&stack[place + file_name_.size() + 1]);
}

std::string Engine::take_failure() {
  const Value thrown = own(JS_GetException(context()));
  if (own_failure_) std::rethrow_exception(std::exchange(own_failure_, nullptr));
  std::string cause;
  if (is_late_) cause = fmt::format("it has run for {} seconds without an end", kLongestRun.count());
  if (lacks_memory_) cause = fmt::format("it needs more than the {} MB of memory_limit", memory_limit_ >> 20);
  run_start_.reset();
  int line = 0;
  try {
    line = line_of(thrown);
    if (cause.empty()) cause = text_of(thrown.get());
  } catch (const Thrown&) {
    JS_FreeValue(context(), JS_GetException(context()));
    if (cause.empty()) cause = "it has thrown a value without a text";
  }
  if (cause.ends_with("cannot convert bigint to number"))
    cause += ". To add to an integer of more than 53 bits, write x.toBigInt() + 1n, or Number(x) + 1";
  return line > 0 ? fmt::format("{}, line {}: {}", file_name_, line, cause)
                  : fmt::format("{}: {}", file_name_, cause);
}

}  // namespace rowcast::js
