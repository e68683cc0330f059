#include "guard/policy/score.h"

namespace cleat {

Score score_of(const ChildReport& report, size_t place) {
  const DriverRun& run = report.drivers[place];
  const DriverResult& result = run.result;
  const bool has_died = report.death && report.death->driver == place;
  if (!run.finished || (has_died && !report.death->device)) return {Grade::dead};
  if (result.failure && result.failure.cause != Cause::no_platform) return {Grade::failed};
  if (device_count(result.platforms) == 0) return {Grade::no_device};
  // Getting further is better. At the same call, an error beats dying, and success beats both.
  // Those add 0, 1 and 2 for a device, so one more call, which adds 3, outweighs them.
  return {Grade::has_device,
          3 * run.kernel_calls + (has_died ? 0 : 1) + working_devices(result.platforms)};
}

}  // namespace cleat
