#include "loading/load.h"

#include <algorithm>

#include "discovery/discovery.h"
#include "driver/query.h"
#include "loading/admission.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

bool is_mapped(const Candidate& candidate) {
  const auto modules = os::loaded_modules();
  return std::any_of(modules.begin(), modules.end(), [&](const os::Module& module) {
    return os::stamp_of(module.path).is_same_file(candidate.stamp);
  });
}

bool have_one_soname(const Candidate& one, const Candidate& other) {
  const std::string soname = read_binary(one.library, Detail::linking)->soname;
  return !soname.empty() && soname == read_binary(other.library, Detail::linking)->soname;
}

Situation situation_of(size_t index, const Plan& plan, const Loaded& loaded, bool strict) {
  const DriverPlan& planned = plan.drivers[index];
  const Candidate& candidate = *loaded.drivers[index].candidate;
  Situation situation{strict, planned.withheld && is_mapped(candidate)};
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

void start(const OpenedDriver& opened, const DriverPlan& planned, const Rules& rules,
           const LoadOptions& options, LoadedDriver& loaded) {
  Driver& driver = loaded.driver;
  const bool survived = os::survives([&] {
    driver = start_driver(opened, options, announce_nothing);
    if (driver.platforms.empty()) return;
    if (!planned.withheld && planned.result.platforms.size() == driver.platforms.size()) {
      loaded.described = planned.result.platforms;
    } else if (!rules.empty()) {
      loaded.described = describe(driver.platforms, announce_nothing);
      driver.failure = denial(rules, planned.request.library, loaded.described);
    }
  });
  if (!survived) driver = {cause::threw{}, {}, true, {}, opened.library};
  if (driver.failure) driver.platforms.clear();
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
  const LoadOptions options = load_options(inputs.settings, inputs.host);
  if (inputs.settings.quiet) walker.step([&] { loaded.silence.emplace(); });
  for (size_t index = 0; index < plan.drivers.size(); ++index) {
    const DriverPlan& planned = plan.drivers[index];
    LoadedDriver& entry = loaded.drivers[index];
    const int64_t began = os::monotonic_microseconds();
    walker.step(
        [&] {
          const Finding reason =
              reason_to_withhold(planned, situation_of(index, plan, loaded, options.strict));
          return reason ? OpenedDriver{reason} : open_driver(planned.request, options);
        },
        [&](const OpenedDriver& opened) {
          entry.driver.failure = duplicate_of(opened.owner.library, *entry.candidate, loaded);
          if (!entry.driver.failure) start(opened, planned, inputs.rules, options, entry);
          entry.microseconds = os::monotonic_microseconds() - began;
          entry.finished = true;
        });
  }
  walker.step([&] {
    loaded.platforms.put_in_order();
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
      if (platforms.empty()) platforms = describe(driver.platforms, announce_nothing);
      for (size_t index = 0; index < platforms.size(); ++index) {
        platforms[index].calls = call_support(driver.platforms[index]);
      }
    });
    if (!survived) outcome.result.failure = cause::threw{};
  }
  return outcomes;
}

}  // namespace cleat
