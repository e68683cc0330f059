#include "guard/policy/choosing.h"

#include <algorithm>

namespace cleat {
namespace {

Finding death_before_kernel(const Outcome& outcome, bool is_loaded) {
  return outcome.result.platforms.empty() && !is_loaded ? outcome.death() : Finding();
}

}  // namespace

// A healthy driver may need a third of the limit, and the others need the rest.
std::optional<int64_t> share_of(int64_t limit_ms, int64_t timeout_ms) {
  constexpr int64_t least_ms = 500;
  const int64_t share_ms = std::max(limit_ms * 2 / 5, least_ms);
  if (share_ms >= std::min(limit_ms, timeout_ms)) return std::nullopt;
  return share_ms;
}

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
