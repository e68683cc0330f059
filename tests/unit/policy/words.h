// The policy's values in plain words, so that a row of a table reads as a sentence.
#pragma once

#include <gmock/gmock.h>

#include "guard/policy/doubt.h"

namespace cleat {

inline std::string name_of_cause(const Finding& finding) {
  constexpr std::array names = {
      "none",
#define CLEAT_CAUSE(name, ...) #name,
#include "base/causes.def"
#undef CLEAT_CAUSE
  };
  return names.at(static_cast<size_t>(finding.cause));
}

inline std::string in_words(Reach reach) {
  constexpr std::array words = {"listing", "a kernel", "a kernel on the newer queue"};
  return words.at(static_cast<size_t>(reach));
}

inline Finding a_crash() {
  return cause::crashed{.call = "call", .words = "", .signal = "SIGSEGV"};
}
inline Finding a_hang() { return cause::hung{.call = "call", .words = "", .milliseconds = "1"}; }

}  // namespace cleat
