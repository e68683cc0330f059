// Start-up happens once, whatever threads, forks and drivers ask for it meanwhile.
#include <algorithm>

#include "dispatch/routes.h"
#include "linker/file_memory.h"
#include "start_up.h"

namespace cleat {

constinit std::atomic<const StartUp*> finished_start_up{nullptr};

namespace {

constinit std::atomic<StartUp*> shared_state{nullptr};
constinit std::atomic<const Check*> first_check{nullptr};
constinit ProcessLock planning_lock;
constinit std::atomic<bool> warnings_wanted{true};
constinit thread_local bool is_starting_up = false;

// Whether this thread is working for a driver or layer, which may be what the others await.
bool is_called_from_one_of(const Discovery& discovery) {
  const auto stack = os::call_stack();
  for (const auto& module : os::loaded_modules()) {
    const auto holds = [&](const void* address) { return module.range.holds(address); };
    if (holds(entry_point(0)) || std::none_of(stack.begin(), stack.end(), holds)) continue;
    const os::FileStamp stamp = os::stamp_of(module.path);
    const auto same = [&](const Candidate& candidate) {
      return candidate.stamp.is_same_file(stamp);
    };
    for (const auto* list : {&discovery.drivers, &discovery.layers}) {
      if (std::any_of(list->begin(), list->end(), same)) return true;
    }
  }
  return false;
}

}  // namespace

StartUp* plan_once(Inputs (*read)(), Plan (*plan)(const Inputs&, const Plan*)) {
  if (StartUp* start = shared_state) {
    return is_called_from_one_of(start->inputs.discovery) ? nullptr : start;
  }
  // Every racing thread reads for itself, since that needs the dynamic linker's lock.
  Inputs inputs = read();
  if (inputs.settings.in_child) return nullptr;
  os::pin_own_file();
  planning_lock.hold_for([&] {
    if (shared_state.load() != nullptr) return;
    const Check* check = first_check;
    Plan made = plan(inputs, check != nullptr ? &check->plan : nullptr);
    shared_state = new StartUp{std::move(inputs), std::move(made)};
  });
  return shared_state;
}

const Check* check_once(const OnWait& on_wait) {
  const Check* first = first_check;
  if (first != nullptr) return first;
  auto check = std::make_unique<Check>(Check{read_inputs(), {}});
  if (check->inputs.settings.in_child) return nullptr;
  check->plan = check_devices(check->inputs, on_wait);
  return first_check.compare_exchange_strong(first, check.get()) ? check.release() : first;
}

const StartUp* start_up(bool with_warnings) noexcept {
  if (const StartUp* finished = finished_start_up.load(std::memory_order_acquire)) return finished;
  if (is_starting_up) return shared_state;
  const os::CallerShield shield;
  is_starting_up = true;
  if (!with_warnings) warnings_wanted = false;
  const FileMemory memory;
  // The caller then gets what is known, and the next call tries again.
  if (runs_out_of_memory([] { run_stages(warnings_wanted); })) {
    if (StartUp* start = shared_state) {
      start->steps.lock.hold_for([&] { start->loaded.silence.reset(); });
    }
  }
  is_starting_up = false;
  return shared_state;
}

}  // namespace cleat
