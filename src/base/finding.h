// What the stages observe, as data.
#pragma once

#include <concepts>
#include <utility>

#include "base/text.h"

namespace cleat {

enum class Cause : uint8_t {
  none,
#define CLEAT_CAUSE(name, ...) name,
#include "base/causes.def"
#undef CLEAT_CAUSE
  count
};

struct Finding {
  explicit operator bool() const { return cause != Cause::none; }
  void fields(auto& each) { each(cause, facts); }

  Cause cause = Cause::none;
  Strings facts{};
};

using Findings = std::vector<Finding>;

// A fact has no default value, so leaving one out, or swapping two, does not compile.
struct Fact : std::string_view {
  Fact(const std::convertible_to<std::string_view> auto& text) : std::string_view(text) {}
};

inline Finding make_finding(Cause cause, std::initializer_list<std::string_view> facts) {
  return {cause, Strings(facts.begin(), facts.end())};
}

// A finding is made as cause::unreadable{.file = path, .error = text}.
namespace cause {
#define CLEAT_CAUSE(name, ...)                                                    \
  struct name {                                                                   \
    operator Finding() const { return make_finding(Cause::name, {__VA_ARGS__}); } \
    __VA_OPT__(Fact __VA_ARGS__;)                                                 \
  };
#include "base/causes.def"
#undef CLEAT_CAUSE
}  // namespace cause

// Whether it says that a process crashed, exited or hung.
inline bool is_death(const Finding& finding) {
  return finding.cause == Cause::crashed || finding.cause == Cause::exited ||
         finding.cause == Cause::vanished || finding.cause == Cause::hung;
}

// Whether it says that a driver failed to open a library at run time. Its first fact is the
// library.
inline bool is_unopened_library(const Finding& note) {
  return note.cause == Cause::could_not_open || note.cause == Cause::could_not_load;
}
// Empty unless it is a failed build's.
inline std::string build_log_of(const Finding& fault) {
  return fault.cause == Cause::build_failed && fault.facts.size() == 2 ? fault.facts[1] : "";
}

// A value, or the finding that explains why there is none. The value is then empty, not invalid.
template <class Value>
class Result {
 public:
  Result(Value value) : value_(std::move(value)) {}
  Result(std::convertible_to<Finding> auto failure) : failure_(std::move(failure)) {}

  explicit operator bool() const { return !failure_; }
  const Value& operator*() const { return value_; }
  Value& operator*() { return value_; }
  const Value* operator->() const { return &value_; }
  const Finding& failure() const { return failure_; }

 private:
  Value value_{};
  Finding failure_;
};

}  // namespace cleat
