// The policy's values in plain words, so that a row of a table reads as a sentence.
#pragma once

#include <gmock/gmock.h>

#include "guard/policy/doubt.h"
#include "guard/policy/outcome.h"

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
  return cause::crashed{.call = "call", .words = "", .signal = "SIGSEGV", .library = ""};
}
inline Finding a_hang() { return cause::hung{.call = "call", .words = "", .milliseconds = "1"}; }

inline Finding an_error() { return cause::call_failed{.call = "call", .code = "-5"}; }
inline Finding a_wrong_result() { return cause::wrong_result{.found = "1", .wanted = "2"}; }

// What the test kernel has shown of a device. In order: not run, right, then each kind of fault.
enum class Kernel : uint8_t { not_run, right, wrong, error, busy, crash };

// A driver with one platform, whose devices are called d0, d1 and so on.
inline DriverResult listing_of(const std::vector<Kernel>& devices) {
  const std::array faults = {Finding(),  Finding(),  a_wrong_result(),
                             an_error(), an_error(), a_crash()};
  DriverResult result;
  PlatformInfo& platform = result.platforms.emplace_back();
  for (const Kernel kernel : devices) {
    DeviceInfo& device = platform.devices.emplace_back();
    device.name = "d" + std::to_string(platform.counts.all++);
    device.checked = kernel != Kernel::not_run;
    device.fault = faults.at(static_cast<size_t>(kernel));
    device.is_excused = kernel == Kernel::busy;
  }
  return result;
}

}  // namespace cleat
