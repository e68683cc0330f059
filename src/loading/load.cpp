#include "loading/load.h"

#include <algorithm>

#include "discovery/discovery.h"
#include "driver/query.h"
#include "loading/admission.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

bool have_one_soname(const Candidate& one, const Candidate& other) {
  const std::string soname = read_binary(one.library, Detail::linking)->soname;
  return !soname.empty() && soname == read_binary(other.library, Detail::linking)->soname;
}

Situation situation_of(size_t index, const Plan& plan, const Loaded& loaded, Situation situation) {
  const DriverPlan& planned = plan.drivers[index];
  const Candidate& candidate = *loaded.drivers[index].candidate;
  for (size_t at = 0; at < index && (planned.withheld || !planned.rehearsed); ++at) {
    const LoadedDriver& earlier = loaded.drivers[at];
    if (plan.drivers[at].candidate == planned.rival) situation.rival_opened = earlier.driver.opened;
    if (!candidate.folder.empty() && are_namesakes(*earlier.candidate, candidate) &&
        !earlier.driver.platforms.empty() && have_one_soname(*earlier.candidate, candidate)) {
      situation.namesake = earlier.candidate->label;
    }
  }
  return situation;
}

// Discovery cannot tell that two names are one library if only the dynamic linker finds them.
Finding duplicate_of(const os::Library& library, const Candidate& candidate, Loaded& loaded) {
  if (library.handle == nullptr) return {};
  for (const auto& [handle, earlier] : loaded.libraries) {
    // After a fork in mid-step, a candidate meets its own entry.
    if (handle == library.handle && earlier != &candidate) {
      return cause::duplicate{earlier->source};
    }
  }
  loaded.libraries.emplace_back(library.handle, &candidate);
  return {};
}

// An exception costs the driver alone.
template <class Work>
void ask(LoadedDriver& loaded, Work work) {
  Driver& driver = loaded.driver;
  if (!os::survives(work)) driver = {cause::threw{}, {}, true, {}, driver.library};
  if (driver.failure) driver.platforms.clear();
}

void start(const OpenedDriver& opened, const DriverPlan& planned, const LoadOptions& options,
           LoadedDriver& loaded) {
  Driver& driver = loaded.driver;
  driver.library = opened.library;
  ask(loaded, [&] {
    driver = start_driver(opened, options, announce_nothing);
    if (planned.result.failure.cause == Cause::too_many_devices) refuse_if_too_many_devices(driver);
  });
  if (!planned.withheld && planned.result.platforms.size() == driver.platforms.size()) {
    loaded.described = planned.result.platforms;
  }
}

// After all have loaded, since listing its devices is when a driver may make its libraries global.
void apply_rules(const Rules& rules, Markers::Scope& marker, LoadedDriver& loaded) {
  if (loaded.driver.platforms.empty()) return;
  marker.mark(loaded.candidate->library);
  ask(loaded, [&] {
    loaded.described = describe(loaded.driver.platforms, announce_nothing);
    loaded.driver.failure = denial(rules, loaded.candidate->library, loaded.described);
  });
  loaded.finished = !loaded.driver.platforms.empty();
}

bool has_device_now(const LoadedDriver& loaded) {
  bool found = false;
  for (const auto& platform : loaded.driver.platforms) {
    if (!found) os::survives([&] { found = count_devices(platform) != DeviceCounts(); });
  }
  return found;
}

void load_driver(StepWalker& walker, const Inputs& inputs, const Plan& plan, size_t index,
                 bool skip_empty, Markers::Scope& marker, Loaded& loaded) {
  const LoadOptions options = load_options(inputs.settings, inputs.host);
  const DriverPlan& planned = plan.drivers[index];
  LoadedDriver& entry = loaded.drivers[index];
  const int64_t began = os::monotonic_microseconds();
  walker.step(
      [&] {
        const Finding reason = reason_to_withhold(
            planned, situation_of(index, plan, loaded, {options.strict, skip_empty}));
        if (reason) return OpenedDriver{reason};
        log(LogLevel::debug, planned.request.name, cause::loading{planned.request.library});
        marker.mark(planned.request.library);
        return open_driver(planned.request, options);
      },
      [&](const OpenedDriver& opened) {
        entry.driver.failure = duplicate_of(opened.owner.library, *entry.candidate, loaded);
        if (!entry.driver.failure) start(opened, planned, options, entry);
        entry.microseconds = os::monotonic_microseconds() - began;
        entry.finished = !entry.driver.platforms.empty() && !rules_ask_drivers(inputs.rules);
      });
}

}  // namespace

Loaded::Loaded(const Inputs& inputs, const Plan& plan)
    : drivers(plan.drivers.size()),
      layers(inputs.discovery.layers.size()),
      platforms(drivers, inputs.settings) {
  for (size_t index = 0; index < drivers.size(); ++index) {
    drivers[index].candidate = &inputs.discovery.drivers[plan.drivers[index].candidate];
  }
}

void load_drivers(StepWalker& walker, const Inputs& inputs, const Plan& plan, Loaded& loaded) {
  if (inputs.settings.quiet && !is_logged(LogLevel::debug)) {
    walker.step([&] { loaded.silence.emplace(); });
  }
  Markers::Scope marker(plan.markers);
  const auto judge_by_rules = [&] {
    for (auto& entry : loaded.drivers) {
      if (!entry.finished) apply_rules(inputs.rules, marker, entry);
    }
  };
  std::vector<size_t> skipped;
  for (size_t index = 0; index < plan.drivers.size(); ++index) {
    const Situation situation{.skip_empty = inputs.settings.skip_empty};
    if (reason_to_withhold(plan.drivers[index], situation).cause == Cause::no_device_not_loaded) {
      skipped.push_back(index);
    }
    load_driver(walker, inputs, plan, index, situation.skip_empty, marker, loaded);
  }
  if (!skipped.empty()) {
    // The plan may be out of date, and skipping them would then leave nothing.
    walker.step([&] {
      judge_by_rules();
      loaded.has_device = std::any_of(loaded.drivers.begin(), loaded.drivers.end(), has_device_now);
    });
    if (walker.gave_up()) return;
    if (loaded.has_device) skipped.clear();
    for (const size_t index : skipped) {
      load_driver(walker, inputs, plan, index, false, marker, loaded);
    }
  }
  walker.step([&] {
    judge_by_rules();
    loaded.platforms.put_in_order(marker);
    loaded.silence.reset();
  });
}

void load_layers(StepWalker& walker, const Inputs& inputs, Loaded& loaded) {
  for (size_t index = 0; index < loaded.layers.size(); ++index) {
    const Candidate& candidate = inputs.discovery.layers[index];
    walker.step(
        [&] {
          return open_layer(candidate, inputs.host.library_folders, inputs.settings.legacy_layers);
        },
        [&](const OpenedLayer& opened) {
          const Finding failure =
              opened.failure ? opened.failure : duplicate_of(opened.library, candidate, loaded);
          loaded.layers[index] = failure ? LayerOutcome{failure} : start_layer(opened);
        });
  }
}

std::vector<DriverOutcome> outcomes_of(const Loaded& loaded, bool ask_drivers) {
  std::vector<DriverOutcome> outcomes;
  for (const auto& entry : loaded.drivers) {
    const Driver& driver = entry.driver;
    DriverOutcome& outcome = outcomes.emplace_back();
    outcome.result = {driver.failure, driver.notes, {}, entry.described};
    outcome.library = driver.library;
    if (driver.opened) outcome.load_microseconds = entry.microseconds;
    outcome.offered_platforms = driver.failure ? 0 : driver.platforms.size();
    outcome.devices_known = ask_drivers || !entry.described.empty();
    if (!ask_drivers || outcome.offered_platforms == 0) continue;
    auto& platforms = outcome.result.platforms;
    const bool survived = os::survives([&] {
      if (device_count(platforms) == 0) platforms = describe(driver.platforms, announce_nothing);
      for (size_t index = 0; index < platforms.size(); ++index) {
        platforms[index].calls = call_support(driver.platforms[index]);
      }
    });
    if (!survived) outcome.result.failure = cause::threw{};
  }
  return outcomes;
}

}  // namespace cleat
