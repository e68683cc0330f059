// How far a driver got in a child. A higher score is better.
#pragma once

#include "guard/child/report.h"

namespace cleat {

struct Score {
  enum class Grade : uint8_t { dead, failed, no_device, has_device };
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison
  auto operator<=>(const Score&) const = default;
  bool has_device() const { return grade == Grade::has_device; }

  Grade grade = Grade::dead;
  size_t kernel_progress = 0;
};

inline Score score_of(const ChildReport& report, size_t driver) {
  using Grade = Score::Grade;
  const DriverRun& run = report.drivers[driver];
  const DriverResult& result = run.result;
  const bool died = report.death && report.death->driver == driver;
  if (!run.finished || (died && !report.death->device)) return {Grade::dead};
  if (result.failure && result.failure.cause != Cause::no_platform) return {Grade::failed};
  if (device_count(result.platforms) == 0) return {Grade::no_device};
  // Getting further is better; at the same call, an error beats dying and success beats both.
  return {Grade::has_device,
          3 * run.kernel_calls + (died ? 0 : 1) + working_devices(result.platforms)};
}

}  // namespace cleat
