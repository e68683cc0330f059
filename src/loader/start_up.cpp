#include "loader/start_up.h"

#include <algorithm>

#include "base/share.h"
#include "loader/dispatch/routes.h"
#include "loader/driver/signal_keeper.h"
#include "loader/explain.h"
#include "loader/linker/file_memory.h"
#include "loader/loading/board.h"
#include "loader/loading/decisions.h"
#include "os/conventions.h"
#include "os/exceptions.h"
#include "os/memory.h"
#include "os/path.h"

namespace cleat {

constinit std::atomic<const StartUp*> finished_start_up{nullptr};

namespace {

constinit std::atomic<StartUp*> shared_state{nullptr};
constinit std::atomic<const Survey*> first_check{nullptr};
constinit std::atomic<bool> warnings_wanted{true};
constinit std::atomic<guard::Caller> caller{guard::Caller::program};
constinit thread_local bool is_starting_up = false;
constinit thread_local bool ran_out_of_memory = false;

// Any number of threads may walk through these at once.
Interruption run_stages(StartUp& start, guard::DeviceSearch* search) {
  const os::Deadline deadline = guard::deadline_of(search);
  Survey& survey = start.survey;
  const Settings& settings = survey.inputs.settings;
  const SignalKeeper keeper(settings.keep_signals);
  StepWalker walker(start.steps, deadline);
  walker.step([&] { decide_by_rules(survey); });
  guard::advise(survey, walker, caller, first_check, search);
  walker.limit_waits_to(std::max(settings.timeout_ms, default_timeout_ms));
  load_drivers(walker, survey, start.loading, deadline);
  load_board_driver(walker, survey);
  load_layers(walker, survey.inputs, start.loading.layers);
  walker.step([&] {
    log_start_up(start, warnings_wanted);
    finished_start_up = &start;
  });
  return walker.interruption();
}

// Whether this thread runs a driver's or layer's code. It must not wait then, since start-up may be
// waiting for it.
bool is_called_from_one_of(const Discovery& discovery) {
  const auto stack = os::call_stack();
  for (const auto& module : os::loaded_modules()) {
    const auto holds = [&](const void* address) { return module.range.holds(address); };
    if (holds(entry_point(0)) || std::none_of(stack.begin(), stack.end(), holds)) continue;
    if (is_bare_name(module.path)) continue;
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

Interruption take_part_in_start_up(guard::DeviceSearch* search) {
  StartUp* start = shared_state;
  if (start == nullptr) {
    Environment environment = Environment::of_this_process();
    if (guard::is_child(environment)) return {};
    os::pin_own_file();
    start = share(shared_state, std::make_unique<StartUp>(read_inputs(
                                    std::move(environment), caller == guard::Caller::command)));
  } else if (is_called_from_one_of(start->survey.inputs.discovery)) {
    return {};
  }
  return run_stages(*start, search);
}

// Start-up has stopped halfway, and the program must get its output back. If another thread holds
// the lock, that one is going on with start-up, and will see to it.
void end_quiet() {
  StartUp* start = shared_state;
  if (start == nullptr) return;
  const std::unique_lock lock(start->steps.lock, std::chrono::milliseconds(0));
  if (lock) start->loading.quiet.reset();
}

}  // namespace

Interruption start_up_with(guard::DeviceSearch* search) noexcept {
  if (finished_start_up.load(std::memory_order_acquire) != nullptr) return {};
  guard::note_early_call();
  if (is_starting_up) return {};
  const os::CallerShield shield;
  os::prepare_for_unwinding();
  is_starting_up = true;
  ran_out_of_memory = false;
  Interruption interruption;
  try {
    const FileMemory memory;
    interruption = take_part_in_start_up(search);
  } catch (const std::exception&) {
    ran_out_of_memory = true;
  }
  if (interruption || ran_out_of_memory) end_quiet();
  is_starting_up = false;
  return interruption;
}

const StartUp* start_up(bool with_warnings) noexcept {
  if (const StartUp* finished = finished_start_up.load(std::memory_order_acquire)) return finished;
  if (!with_warnings && !is_starting_up) warnings_wanted = false;
  start_up_with(nullptr);
  return shared_state;
}

void start_up_unless_begun() noexcept {
  if (shared_state == nullptr) start_up();
}

const StartUp* start_up_so_far() noexcept { return shared_state; }

void look_again_if_nothing_was_found() noexcept try {
  const auto has_file = [](const Inputs& inputs) {
    const auto is_there = [](const Candidate& candidate) { return candidate.stamp.exists(); };
    return std::ranges::any_of(inputs.discovery.drivers, is_there) ||
           !inputs.discovery.layers.empty();
  };
  const StartUp* finished = finished_start_up;
  if (!os::conventions.looks_again || finished == nullptr || has_file(finished->survey.inputs) ||
      finished->loading.platforms.at(0) != nullptr) {
    return;
  }
  const os::CallerShield shield;
  auto next = std::make_unique<StartUp>(
      read_inputs(Environment::of_this_process(), caller == guard::Caller::command));
  // The earlier one has given out no handle, and stays for any thread that is reading it.
  auto* earlier = const_cast<StartUp*>(finished);
  if (!has_file(next->survey.inputs) ||
      !shared_state.compare_exchange_strong(earlier, next.get())) {
    return;
  }
  static_cast<void>(next.release());
  finished_start_up.compare_exchange_strong(finished, nullptr);
} catch (const std::bad_alloc&) {
  return;  // the next call looks again
}

bool start_up_ran_out_of_memory() {
  return ran_out_of_memory && finished_start_up.load() == nullptr;
}

void start_as_command() { caller = guard::Caller::command; }

const Survey* check_once(const guard::OnWait& on_wait) {
  if (const Survey* first = first_check) return first;
  Environment environment = Environment::of_this_process();
  if (guard::is_child(environment)) return nullptr;
  auto survey = std::make_unique<Survey>(read_inputs(std::move(environment), true));
  decide_by_rules(*survey);
  guard::check(*survey, on_wait);
  return share(first_check, std::move(survey));
}

}  // namespace cleat
