// The releases that are recorded in this folder, as parameters for tests.
#pragma once

#include <algorithm>

#include "harness/machine.h"

namespace harness {

// Oldest first.
inline Strings releases() { return {"0.1.0", "0.2.0", "0.3.0", "0.4.0"}; }

inline Strings releases_since(const std::string& first) {
  const Strings all = releases();
  return {std::find(all.begin(), all.end(), first), all.end()};
}

inline std::string name_after_release(const TestParamInfo<std::string>& info) {
  std::string name = "v" + info.param;
  std::replace(name.begin(), name.end(), '.', '_');
  return name;
}

struct WithRelease : WithParamInterface<std::string> {
  const fs::path released = target().source / "tests/released" / GetParam();
};

}  // namespace harness
