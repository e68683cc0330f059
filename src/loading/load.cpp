#include "loading/load.h"

#include <algorithm>

#include "discovery/selection.h"
#include "driver/query.h"
#include "loading/platform_list.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

// Step 0 prepares, then each driver has one, then the platforms are sorted.
constexpr size_t first_driver_step = 1;

bool is_mapped(const Candidate& candidate) {
  const auto modules = os::loaded_modules();
  return std::any_of(modules.begin(), modules.end(), [&](const os::Module& module) {
    return os::stamp_of(module.path).is_same_file(candidate.stamp);
  });
}

}  // namespace

Loading::Loading(Inputs inputs, Plan plan)
    : inputs_(std::move(inputs)),
      plan_(std::move(plan)),
      options_(inputs_.load_options()),
      drivers_(plan_.drivers.size()),
      layers_(inputs_.discovery.layers.size()) {}

template <class Open, class Start>
bool Loading::take_step(size_t step, Open open, Start start) {
  if (steps_taken_.load() > step) return true;
  const auto opened = open();
  // The wait is bounded because a driver may itself be waiting for the dynamic linker's lock.
  const ProcessLock::Guard guard(lock_,
                                 std::max(inputs_.settings.timeout_ms, Settings().timeout_ms));
  if (!guard) return false;
  if (steps_taken_.load() == step) {
    try {
      start(opened);
    } catch (const std::bad_alloc&) {
      silence_.reset();  // nobody may come to finish
      throw;
    }
    steps_taken_.store(step + 1);
  }
  return true;
}

bool Loading::run(void (*on_finish)(const Loading&)) {
  size_t step = 0;
  const auto once = [&](auto action) {
    return take_step(
        step++, [] { return 0; }, [&](int /*nothing*/) { action(); });
  };
  bool going = once([&] {
    if (inputs_.settings.quiet) silence_.emplace();
  });
  for (size_t index = 0; going && index < drivers_.size(); ++index) {
    going = load_driver(step++, index);
  }
  going = going && once([&] {
            ordered_ = order_platforms(inputs_, plan_, drivers_);
            silence_.reset();
          });
  for (size_t index = 0; going && index < layers_.size(); ++index) {
    going = load_layer(step++, index);
  }
  return going && once([&] { on_finish(*this); });
}

// Two builds of one library rarely share a process. The other loaders search one folder, and
// never try; with no rehearsal to show that it works, neither does Cleat.
const DriverPlan* Loading::untested_namesake(const DriverPlan& planned) const {
  const auto& candidates = inputs_.discovery.drivers;
  const auto soname = [](const DriverPlan& one) {
    return read_binary(one.request.library, Detail::linking)->soname;
  };
  for (size_t index = 0; !planned.rehearsed && &plan_.drivers[index] != &planned; ++index) {
    const DriverPlan& earlier = plan_.drivers[index];
    const Candidate& candidate = candidates[planned.candidate];
    if (!candidate.folder.empty() && are_namesakes(candidates[earlier.candidate], candidate) &&
        !drivers_[index].driver.platforms.empty() && !soname(planned).empty() &&
        soname(planned) == soname(earlier)) {
      return &earlier;
    }
  }
  return nullptr;
}

Finding Loading::reason_to_withhold(const DriverPlan& planned) const {
  const Cause cause = planned.withheld.cause;
  if (cause == Cause::denied || cause == Cause::no_device_not_loaded) return planned.withheld;
  if (const DriverPlan* namesake = untested_namesake(planned)) {
    return {Cause::superseded, {namesake->request.name}};
  }
  if (planned.withheld) {
    // Its code is in the process already, so there is nothing left to keep out.
    if (is_mapped(inputs_.discovery.drivers[planned.candidate])) return {};
    // The driver that it lost to may be unable to load in this particular process.
    for (size_t index = 0; &plan_.drivers[index] != &planned; ++index) {
      const bool is_rival = (cause == Cause::clash || cause == Cause::superseded) &&
                            plan_.drivers[index].candidate == planned.rival;
      if (is_rival && !drivers_[index].driver.opened && !options_.strict) return {};
    }
    return planned.withheld;
  }
  if (!options_.strict) return {};
  return planned.rehearsed ? planned.failure : Finding(Cause::not_rehearsed, {});
}

bool Loading::load_driver(size_t step, size_t index) {
  const DriverPlan& planned = plan_.drivers[index];
  const int64_t began = os::monotonic_microseconds();
  return take_step(
      step,
      [&] {
        OpenedDriver withheld;
        withheld.failure = reason_to_withhold(planned);
        return withheld.failure ? withheld : open_driver(planned.request, options_);
      },
      [&](const OpenedDriver& opened) {
        start(index, opened);
        drivers_[index].microseconds = os::monotonic_microseconds() - began;
      });
}

void Loading::start(size_t index, const OpenedDriver& opened) {
  const DriverPlan& planned = plan_.drivers[index];
  LoadedDriver& loaded = drivers_[index];
  Driver& driver = loaded.driver;
  driver.failure = duplicate_of(opened.owner.library, inputs_.discovery.drivers[planned.candidate]);
  if (driver.failure) return;
  const bool survived = os::survives([&] {
    driver = start_driver(opened, options_, announce_nothing);
    if (driver.platforms.empty()) return;
    if (!planned.withheld && planned.platforms.size() == driver.platforms.size()) {
      loaded.described = planned.platforms;
    } else if (!inputs_.rules.empty()) {
      loaded.described = describe(driver.platforms, announce_nothing);
      driver.failure = denial(inputs_.rules, planned.request.library, loaded.described);
    }
  });
  if (!survived) driver = {{Cause::threw, {}}, {}, true, {}, opened.library};
  if (driver.failure) driver.platforms.clear();
}

// Discovery cannot tell that two names are one library if only the dynamic linker finds them.
Finding Loading::duplicate_of(const os::Library& library, const Candidate& candidate) {
  if (library.handle == nullptr) return {};
  for (const auto& [handle, earlier] : started_) {
    // After a fork in mid-step, a candidate meets its own entry.
    if (handle == library.handle && earlier != &candidate) {
      return {Cause::duplicate, {earlier->source}};
    }
  }
  started_.emplace_back(library.handle, &candidate);
  return {};
}

bool Loading::load_layer(size_t step, size_t index) {
  const Candidate& candidate = inputs_.discovery.layers[index];
  return take_step(
      step,
      [&] {
        OpenedLayer refused;
        refused.failure = candidate.refusal;
        if (refused.failure) return refused;
        return open_layer(candidate.library, candidate.bare_name, options_.library_path,
                          inputs_.settings.legacy_layers);
      },
      [&](const OpenedLayer& opened) {
        layers_[index].failure =
            opened.failure ? opened.failure : duplicate_of(opened.library, candidate);
        if (!layers_[index].failure &&
            !os::survives([&] { layers_[index] = start_layer(opened); })) {
          layers_[index].failure = {Cause::threw, {}};
        }
      });
}

bool Loading::is_called_from_a_driver() const {
  const auto stack = os::call_stack();
  for (const auto& module : os::loaded_modules()) {
    const auto holds = [&](const void* address) { return module.range.holds(address); };
    if (module.range.holds(entry_point(0)) || std::none_of(stack.begin(), stack.end(), holds)) {
      continue;
    }
    const os::FileStamp stamp = os::stamp_of(module.path);
    for (const auto* list : {&inputs_.discovery.drivers, &inputs_.discovery.layers}) {
      const auto same = [&](const Candidate& candidate) {
        return candidate.stamp.is_same_file(stamp);
      };
      if (std::any_of(list->begin(), list->end(), same)) return true;
    }
  }
  return false;
}

const Platform* Loading::platform_at(size_t index) const {
  const size_t taken = steps_taken_.load();
  if (taken > first_driver_step + drivers_.size()) {
    return index < ordered_.size() ? ordered_[index] : nullptr;
  }
  for (size_t done = 0; first_driver_step + done < taken; ++done) {
    const auto& platforms = drivers_[done].driver.platforms;
    if (index < platforms.size()) return &platforms[index];
    index -= platforms.size();
  }
  return nullptr;
}

const Platform* Loading::default_platform() const {
  const uint64_t index = inputs_.settings.default_platform.value_or(0);
  return platform_at(static_cast<size_t>(std::min<uint64_t>(index, SIZE_MAX)));
}

}  // namespace cleat
