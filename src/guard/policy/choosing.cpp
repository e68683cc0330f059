#include "guard/policy/choosing.h"

namespace cleat {
namespace {

Finding death_before_kernel(const Outcome& outcome, bool is_loaded) {
  return outcome.result.platforms.empty() && !is_loaded ? outcome.death() : Finding();
}

}  // namespace

guard::DeviceTest test_shown_by(const Outcome& outcome, const std::string& device, bool is_loaded) {
  for (const auto& platform : outcome.result.platforms) {
    for (const auto& tried : platform.devices) {
      if (tried.checked && tried.name == device) return {.took_place = true, .fault = tried.fault};
    }
  }
  const Finding death = death_before_kernel(outcome, is_loaded);
  return {.took_place = bool{death}, .fault = death};
}

std::optional<Failed> doubt_from_choice(const std::string& library, const Outcome& outcome,
                                        bool is_loaded, uint64_t now) {
  Failed failed{.scope = {library}, .since = now};
  if (death_before_kernel(outcome, is_loaded)) return failed;
  if (!has_failed_kernel(outcome.result)) return std::nullopt;
  failed.reach = Reach::kernel;
  return failed;
}

}  // namespace cleat
