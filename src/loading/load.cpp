#include "loading/load.h"

#include <algorithm>

#include "discovery/discovery.h"
#include "driver/query.h"
#include "loading/admission.h"
#include "loading/outcomes.h"
#include "loading/stand_in.h"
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

class DriverLoading {
 public:
  DriverLoading(StepWalker& walker, const Inputs& inputs, const Plan& plan, Loaded& loaded)
      : walker_(walker), inputs_(inputs), plan_(plan), loaded_(loaded) {}

  void run() {
    for (size_t index = 0; index < plan_.drivers.size(); ++index) load(index, false);
    load_if_needed(Round::unlikely_drivers);
    load_if_needed(Round::fallbacks);
    walker_.step([&] {
      describe_and_judge();
      drop_needless_adoptions();
      add_stand_ins();
      loaded_.platforms.put_in_order(marker_);
      loaded_.silence.reset();
    });
  }

 private:
  Round round_of(size_t index) const {
    const DriverPlan& planned = plan_.drivers[index];
    return round_for(
        reason_to_withhold(planned, {.skip_empty = inputs_.settings.skip_empty}).cause);
  }

  void load(size_t index, bool is_needed) {
    const DriverPlan& planned = plan_.drivers[index];
    LoadedDriver& entry = loaded_.drivers[index];
    const int64_t began = os::monotonic_microseconds();
    walker_.step(
        [&] {
          const Situation situation{options_.strict, inputs_.settings.skip_empty, is_needed};
          const Finding reason =
              reason_to_withhold(planned, situation_of(index, plan_, loaded_, situation));
          if (reason) return OpenedDriver{reason};
          log(LogLevel::debug, planned.request.name, cause::loading{planned.request.library});
          marker_.mark(planned.request.library);
          return open_driver(planned.request, options_);
        },
        [&](const OpenedDriver& opened) {
          entry.driver.failure = duplicate_of(opened.owner.library, *entry.candidate, loaded_);
          if (!entry.driver.failure) start(opened, planned, options_, entry);
          entry.is_deferred = round_for(opened.failure.cause) != Round::first;
          if (entry.is_deferred) entry.described = planned.result.platforms;
          entry.stands_in = opened.failure.cause == Cause::cannot_have_device;
          if (entry.stands_in) entry.driver = {planned.result.failure, {opened.failure}, false, {}};
          entry.microseconds = os::monotonic_microseconds() - began;
          entry.finished = !entry.driver.platforms.empty() && !describes_;
        });
  }

  void load_if_needed(Round round) {
    std::vector<size_t> waiting;
    for (size_t index = 0; index < plan_.drivers.size(); ++index) {
      if (round_of(index) == round) waiting.push_back(index);
    }
    if (waiting.empty()) return;
    bool& needed = loaded_.round_is_needed[static_cast<size_t>(round)];
    walker_.step([&] {
      describe_and_judge();
      needed = chooses_devices(inputs_) ? choice_needs(round) : !has_device(waiting);
    });
    if (walker_.gave_up() || !needed) return;
    for (const size_t index : waiting) load(index, true);
  }

  // After all have loaded, since listing its devices is when a driver may make its libraries
  // global.
  void describe_and_judge() {
    for (size_t index = 0; index < plan_.drivers.size(); ++index) {
      LoadedDriver& entry = loaded_.drivers[index];
      if (entry.finished || entry.driver.platforms.empty()) continue;
      marker_.mark(entry.candidate->library);
      ask(entry, [&] {
        entry.described = describe(entry.driver.platforms, announce_nothing);
        if (needs_identity(inputs_)) identify_if_safe(entry.described, plan_.drivers[index]);
        entry.driver.failure = denial(inputs_.rules, entry.candidate->library, entry.described);
      });
      entry.finished = !entry.driver.platforms.empty();
    }
  }

  // The most that any one platform has now, GPUs above all.
  DeviceCounts count_registered_devices() {
    DeviceCounts most;
    for (const auto& entry : loaded_.drivers) {
      if (is_unregistered(*entry.candidate) || entry.driver.platforms.empty()) {
        continue;
      }
      marker_.mark(entry.candidate->library);
      for (const auto& platform : entry.driver.platforms) {
        os::survives([&] { most = std::max(most, count_devices(platform)); });
      }
    }
    return most;
  }

  // Where only stand-ins wait, the plan's word is taken: asking would initialise the devices.
  bool has_device(const std::vector<size_t>& waiting) {
    const auto stands_in = [&](size_t index) { return loaded_.drivers[index].stands_in; };
    const auto had_device = [](const LoadedDriver& entry) {
      return !entry.driver.platforms.empty() && device_count(entry.described) != 0;
    };
    if (std::all_of(waiting.begin(), waiting.end(), stands_in) &&
        std::any_of(loaded_.drivers.begin(), loaded_.drivers.end(), had_device)) {
      return true;
    }
    return count_registered_devices() != DeviceCounts();
  }

  // The plan may have missed a registered GPU, which the adopted driver would offer again.
  void drop_needless_adoptions() {
    for (auto& entry : loaded_.drivers) {
      if (!is_unregistered(*entry.candidate) || entry.driver.platforms.empty()) continue;
      if (count_registered_devices().gpus == 0) return;
      entry.driver.failure = not_registered(*entry.candidate);
    }
  }

  void add_stand_ins() {
    for (size_t index = 0; index < plan_.drivers.size(); ++index) {
      LoadedDriver& entry = loaded_.drivers[index];
      if (!entry.stands_in) continue;
      entry.driver.platforms = make_stand_ins(plan_.drivers[index], options_, plan_.markers);
      entry.finished = !entry.driver.platforms.empty();
    }
  }

  bool choice_needs(Round round) {
    loaded_.platforms.choose();
    size_t left_by_rules = 0;
    size_t offered = 0;
    bool wanted = false;
    bool stale = false;
    for (size_t index = 0; index < plan_.drivers.size(); ++index) {
      const LoadedDriver& entry = loaded_.drivers[index];
      const DriverPlan& planned = plan_.drivers[index];
      if (entry.is_deferred) {
        wanted = wanted || (round_of(index) == round && offered_devices(entry.described) != 0);
      } else if (entry.driver.platforms.empty()) {
        stale = stale || (!planned.withheld && device_count(planned.result.platforms) != 0);
      } else {
        stale = stale || !have_same_devices(entry.described, planned.result.platforms);
        offered += offered_devices(entry.described);
        for (const auto& platform : entry.described) {
          for (const auto& device : platform.devices) left_by_rules += device.choice.index ? 1 : 0;
        }
      }
    }
    if (round == Round::fallbacks) return wanted || left_by_rules == 0;
    if (stale) discard_from_cache(plan_);
    return wanted || stale || offered == 0;
  }

  StepWalker& walker_;
  const Inputs& inputs_;
  const Plan& plan_;
  Loaded& loaded_;
  const LoadOptions options_ = load_options(inputs_.settings, inputs_.host);
  const bool describes_ = rules_ask_drivers(inputs_.rules) || chooses_devices(inputs_);
  Markers::Scope marker_{plan_.markers};
};

}  // namespace

Loaded::Loaded(const Inputs& inputs, const Plan& plan)
    : drivers(plan.drivers.size()),
      layers(inputs.discovery.layers.size()),
      platforms(drivers, inputs) {
  for (size_t index = 0; index < drivers.size(); ++index) {
    drivers[index].candidate = &inputs.discovery.drivers[plan.drivers[index].candidate];
  }
}

void load_drivers(StepWalker& walker, const Inputs& inputs, const Plan& plan, Loaded& loaded) {
  if (inputs.settings.quiet && !is_logged(LogLevel::debug)) {
    walker.step([&] { loaded.silence.emplace(); });
  }
  DriverLoading(walker, inputs, plan, loaded).run();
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

}  // namespace cleat
