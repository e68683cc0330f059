#include "guard/choice.h"

#include <algorithm>

#include "guard/device_trial.h"
#include "guard/policy/checks.h"
#include "guard/policy/choosing.h"
#include "guard/settle.h"

namespace cleat::guard {
namespace {

// Each reason for which a driver or a device is not simply offered.
std::vector<Finding*> faults_in(DriverRecords& drivers) {
  std::vector<Finding*> faults;
  for (auto& driver : drivers) {
    faults.push_back(&driver.decision.reason);
    for (auto& device : driver.decision.faults) faults.push_back(&device.fault);
  }
  return faults;
}

bool is_hang(const Finding* fault) { return fault->cause == Cause::hung; }

class Choice {
 public:
  Choice(Survey& survey, DeviceSearch& search) : survey_(survey), search_(search) {}

  // True if passes answer every doubt, and the best match has one.
  bool make_without_child() {
    if (!settle_without_child(survey_)) return false;
    const auto devices = devices_left();
    return devices.empty() || has_result(devices.front());
  }

  Interruption make_by_trials(const Program& program) {
    const auto runner = runner_for(survey_, search_.deadline);
    const auto share_ms = share_of(search_.limit_ms, survey_.inputs.settings.timeout_ms);
    const bool is_made = share_ms && try_with_shares(program, *runner, *share_ms);
    Interruption interruption =
        is_made ? Interruption() : try_until_one_works(program, *runner, {});
    survey_.guard_state->why_no_child = runner->unavailable;
    if (interruption) return interruption;
    keep_deaths_in_loading(runner->libraries_seen);
    if (has_device_) withhold_all_that_failed();
    return {};
  }

 private:
  // Those that match by the forecast, and have not failed.
  std::vector<OfferedDevice> devices_left() {
    std::vector<OfferedPlatform> offer;
    for (const auto& listed : choose_among(survey_)) {
      const DriverRecord& driver = survey_.drivers[listed.owner];
      if (!driver.is(Use::load) || !driver.forecast.is_known) continue;
      offer.push_back(
          offered_platform(listed.owner, driver.forecast.result.platforms, listed.number));
    }
    auto devices = match_terms(offer, parse_terms(search_.terms, survey_.inputs)).devices;
    std::erase_if(devices, [&](const OfferedDevice& device) {
      return device.info.fault || DeviceTrial(survey_, device, search_).has_failed();
    });
    return devices;
  }

  bool has_result(const OfferedDevice& device) {
    return DeviceTrial(survey_, device, search_).known_result().has_value();
  }

  // False if a driver may only have lacked the time, and then the advice is as it was before. The
  // doubts that the cache has gained stay.
  bool try_with_shares(const Program& program, ChildRunner& runner, int64_t share_ms) {
    State& state = *survey_.guard_state;
    const DriverRecords drivers_before = survey_.drivers;
    const auto doubted_before = state.doubted;
    const auto accounts_before = state.account.drivers;
    Interruption interruption = try_until_one_works(program, runner, share_ms);
    if (!interruption && (has_device_ || !has_cut_one_short())) {
      for (Finding* fault : faults_in(survey_.drivers)) {
        if (is_hang(fault)) fault->cause = Cause::used_its_share;
      }
      return true;
    }
    survey_.drivers = drivers_before;
    state.doubted = doubted_before;
    state.account.drivers = accounts_before;
    search_.tests.clear();
    return false;
  }

  bool has_cut_one_short() {
    const State& state = *survey_.guard_state;
    // The reason for an unregistered driver does not show that.
    const auto has_hung = [](const PlanEntry& entry) { return is_hang(&entry.fault); };
    return std::ranges::any_of(faults_in(survey_.drivers), is_hang) ||
           std::ranges::any_of(state.plan, has_hung);
  }

  Interruption try_until_one_works(const Program& program, ChildRunner& runner,
                                   std::optional<int64_t> share_ms) {
    const auto is_fallback = [](const DriverRecord& driver) { return driver.is(Use::fallback); };
    while (true) {
      runner.share_ms = share_ms;
      if (auto interruption = settle_by_trials(survey_, program, runner)) return interruption;
      const auto devices = devices_left();
      has_device_ = !devices.empty();
      if (!has_device_ || has_result(devices.front())) return {};
      const bool is_last =
          devices.size() == 1 && std::ranges::none_of(survey_.drivers, is_fallback);
      if (is_last) runner.share_ms.reset();
      const NextStep step = DeviceTrial(survey_, devices.front(), search_).run(program, runner);
      if (const auto* out_of_time = std::get_if<OutOfTime>(&step)) return *out_of_time;
      advise(survey_.drivers[devices.front().driver].decision, step);
    }
  }

  static void advise(Decision& decision, const NextStep& step) {
    if (const auto* withhold = std::get_if<Withhold>(&step)) {
      decision = {Use::withhold, withhold->reason};
    }
    if (const auto* load = std::get_if<Load>(&step)) {
      decision.faults.insert(decision.faults.end(), load->faults.begin(), load->faults.end());
    }
  }

  // As a check does. Programs under on-crash do not go by a death in the plan.
  void keep_deaths_in_loading(LibrariesSeen& seen) const {
    const State& state = *survey_.guard_state;
    for (size_t at = 0; at < survey_.drivers.size(); ++at) {
      const DriverRecord& driver = survey_.drivers[at];
      auto failure = doubt_from_check(driver, state.plan[at], {}, os::file_clock());
      if (!failure || has_a<Failed>(state.doubted[at].doubts)) continue;
      const std::string& library = driver.candidate.library;
      failure->scope.files = files_behind(library, state.plan[at], seen.while_loading[library]);
      Cache cache = open_cache(survey_);
      keep_doubt(cache, std::move(*failure));
    }
  }

  // A device that only gave an error is usually listed last. This program has one that works.
  void withhold_all_that_failed() {
    for (auto& driver : survey_.drivers) {
      for (auto& device : driver.decision.faults) device.standing = Standing::withheld;
    }
  }

  Survey& survey_;
  DeviceSearch& search_;
  bool has_device_ = false;
};

}  // namespace

void settle_doubts_and_choose(Survey& survey, StepWalker& walker, DeviceSearch& search) {
  Choice choice(survey, search);
  settle_in_two_steps(
      survey, walker, [&] { return choice.make_without_child(); },
      [&](const Program& program) { return choice.make_by_trials(program); });
}

}  // namespace cleat::guard
