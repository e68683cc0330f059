#include "loading/load.h"

#include <algorithm>

#include "discovery/selection.h"
#include "driver/query.h"
#include "loading/platform_list.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

// Turn 0 prepares, then each driver has one, then the platforms are sorted.
constexpr size_t first_driver_turn = 1;

bool is_mapped(const Candidate& candidate) {
  const auto modules = os::loaded_modules();
  return std::any_of(modules.begin(), modules.end(), [&](const os::Module& module) {
    return os::stamp_of(module.path).is_same_file(candidate.stamp);
  });
}

}  // namespace

Loading::Loading(Survey survey, Plan plan)
    : survey_(std::move(survey)),
      plan_(std::move(plan)),
      options_(survey_.load_options()),
      drivers_(plan_.verdicts.size()),
      layers_(survey_.discovery.layers.size()) {}

template <class Open, class Start>
bool Loading::take_turn(size_t turn, Open open, Start start) {
  if (turns_taken_.load() > turn) return true;
  const auto opened = open();
  // The wait is bounded because a driver may itself be waiting for the dynamic linker's lock.
  const ProcessLock::Guard guard(lock_,
                                 std::max(survey_.settings.timeout_ms, Settings().timeout_ms));
  if (!guard) return false;
  if (turns_taken_.load() == turn) {
    try {
      start(opened);
    } catch (const std::bad_alloc&) {
      silence_.reset();  // nobody may come to finish
      throw;
    }
    turns_taken_.store(turn + 1);
  }
  return true;
}

bool Loading::run(void (*on_finish)(const Loading&)) {
  size_t turn = 0;
  const auto once = [&](auto action) {
    return take_turn(
        turn++, [] { return 0; }, [&](int /*nothing*/) { action(); });
  };
  bool going = once([&] {
    if (survey_.settings.quiet) silence_.emplace();
  });
  for (size_t index = 0; going && index < drivers_.size(); ++index) {
    going = load_driver(turn++, index);
  }
  going = going && once([&] {
            ordered_ = order_platforms(survey_, plan_, drivers_);
            silence_.reset();
          });
  for (size_t index = 0; going && index < layers_.size(); ++index) {
    going = load_layer(turn++, index);
  }
  return going && once([&] { on_finish(*this); });
}

// Two builds of one library rarely share a process. The other loaders search one folder, and
// never try; with no rehearsal to show that it works, neither does Cleat.
const Verdict* Loading::untested_namesake(const Verdict& verdict) const {
  const auto& candidates = survey_.discovery.drivers;
  const auto soname = [](const Verdict& one) {
    return read_binary(one.request.library, Detail::linking)->soname;
  };
  for (size_t index = 0; !verdict.rehearsed && &plan_.verdicts[index] != &verdict; ++index) {
    const Verdict& earlier = plan_.verdicts[index];
    const Candidate& candidate = candidates[verdict.candidate];
    if (!candidate.folder.empty() && are_namesakes(candidates[earlier.candidate], candidate) &&
        !drivers_[index].driver.platforms.empty() && !soname(verdict).empty() &&
        soname(verdict) == soname(earlier)) {
      return &earlier;
    }
  }
  return nullptr;
}

Finding Loading::reason_to_withhold(const Verdict& verdict) const {
  const Cause cause = verdict.withheld.cause;
  if (cause == Cause::denied || cause == Cause::no_device_not_loaded) return verdict.withheld;
  if (const Verdict* namesake = untested_namesake(verdict)) {
    return {Cause::superseded, {namesake->request.name}};
  }
  if (verdict.withheld) {
    // Its code is in the process already, so there is nothing left to keep out.
    if (is_mapped(survey_.discovery.drivers[verdict.candidate])) return {};
    // The driver that it lost to may be unable to load in this particular process.
    for (size_t index = 0; &plan_.verdicts[index] != &verdict; ++index) {
      const bool is_rival = (cause == Cause::clash || cause == Cause::superseded) &&
                            plan_.verdicts[index].candidate == verdict.rival;
      if (is_rival && !drivers_[index].driver.opened && !options_.strict) return {};
    }
    return verdict.withheld;
  }
  if (!options_.strict) return {};
  return verdict.rehearsed ? verdict.failure : Finding(Cause::not_rehearsed, {});
}

bool Loading::load_driver(size_t turn, size_t index) {
  const Verdict& verdict = plan_.verdicts[index];
  const int64_t began = os::monotonic_microseconds();
  return take_turn(
      turn,
      [&] {
        OpenedDriver withheld;
        withheld.failure = reason_to_withhold(verdict);
        return withheld.failure ? withheld : open_driver(verdict.request, options_);
      },
      [&](const OpenedDriver& opened) {
        start(index, opened);
        drivers_[index].microseconds = os::monotonic_microseconds() - began;
      });
}

void Loading::start(size_t index, const OpenedDriver& opened) {
  const Verdict& verdict = plan_.verdicts[index];
  LoadedDriver& loaded = drivers_[index];
  Driver& driver = loaded.driver;
  driver.failure = duplicate_of(opened.owner.library, survey_.discovery.drivers[verdict.candidate]);
  if (driver.failure) return;
  const bool survived = os::survives([&] {
    driver = start_driver(opened, options_, announce_nothing);
    if (driver.platforms.empty()) return;
    if (!verdict.withheld && verdict.platforms.size() == driver.platforms.size()) {
      loaded.described = verdict.platforms;
    } else if (!survey_.rules.empty()) {
      loaded.described = describe(driver.platforms, announce_nothing);
      driver.failure = denial(survey_.rules, verdict.request.library, loaded.described);
    }
  });
  if (!survived) driver = {{Cause::threw, {}}, {}, true, {}, opened.library};
  if (driver.failure) driver.platforms.clear();
}

// Discovery cannot tell that two names are one library if only the dynamic linker finds them.
Finding Loading::duplicate_of(const os::Library& library, const Candidate& candidate) {
  if (library.handle == nullptr) return {};
  for (const auto& [handle, earlier] : started_) {
    // After a fork in mid-turn, a candidate meets its own entry.
    if (handle == library.handle && earlier != &candidate) {
      return {Cause::duplicate, {earlier->source}};
    }
  }
  started_.emplace_back(library.handle, &candidate);
  return {};
}

bool Loading::load_layer(size_t turn, size_t index) {
  const Candidate& candidate = survey_.discovery.layers[index];
  return take_turn(
      turn,
      [&] {
        OpenedLayer refused;
        refused.failure = candidate.refusal;
        if (refused.failure) return refused;
        return open_layer(candidate.library, candidate.bare_name, options_.library_path,
                          survey_.settings.legacy_layers);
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
    for (const auto* list : {&survey_.discovery.drivers, &survey_.discovery.layers}) {
      const auto same = [&](const Candidate& candidate) {
        return candidate.stamp.is_same_file(stamp);
      };
      if (std::any_of(list->begin(), list->end(), same)) return true;
    }
  }
  return false;
}

const Platform* Loading::platform_at(size_t index) const {
  const size_t taken = turns_taken_.load();
  if (taken > first_driver_turn + drivers_.size()) {
    return index < ordered_.size() ? ordered_[index] : nullptr;
  }
  for (size_t done = 0; first_driver_turn + done < taken; ++done) {
    const auto& platforms = drivers_[done].driver.platforms;
    if (index < platforms.size()) return &platforms[index];
    index -= platforms.size();
  }
  return nullptr;
}

const Platform* Loading::default_platform() const {
  const uint64_t index = survey_.settings.default_platform.value_or(0);
  return platform_at(static_cast<size_t>(std::min<uint64_t>(index, SIZE_MAX)));
}

}  // namespace cleat
