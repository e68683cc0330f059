#include "loader/loading/decisions.h"

#include <algorithm>

#include "loader/discovery/discovery.h"
#include "loader/guard.h"

namespace cleat {
namespace {

// Two builds of one library rarely share a process. The other loaders search one folder, and never
// try; unless the guard has seen them work together, neither does Cleat.
std::vector<size_t> earlier_builds(const DriverRecords& drivers, size_t later) {
  const auto soname = [](const Candidate& candidate) {
    return read_binary(candidate.library, Detail::linking)->soname;
  };
  const Candidate& candidate = drivers[later].candidate;
  std::vector<size_t> builds;
  for (size_t at = 0; at < later && !candidate.folder.empty(); ++at) {
    const Candidate& other = drivers[at].candidate;
    if (!other.refusal && are_namesakes(other, candidate) && !soname(candidate).empty() &&
        soname(candidate) == soname(other)) {
      builds.push_back(at);
    }
  }
  return builds;
}

Decision plain_decision(const Survey& survey, size_t at) {
  const Candidate& candidate = survey.drivers[at].candidate;
  const Inputs& inputs = survey.inputs;
  if (auto refusal = refusal_of(candidate, inputs.rules)) return {Use::withhold, refusal};
  if (is_unregistered(candidate)) return {Use::withhold, not_registered(candidate)};
  if (inputs.settings.strict && guard::is_built_in()) {
    return {Use::withhold, cause::not_rehearsed{}};
  }
  if (auto rivals = earlier_builds(survey.drivers, at); !rivals.empty()) {
    return {Use::second_build,
            cause::superseded{survey.drivers[rivals[0]].candidate.label},
            {},
            rivals};
  }
  if (auto rule = fallback_for(inputs.rules, candidate.library, {})) return {Use::fallback, rule};
  return {};
}

// It may be unable to load in this particular process.
bool is_in_use(const DriverRecord& rival) {
  const Driver& loaded = rival.live.driver;
  if (!rival.was_opened()) return rival.is(Use::load);
  return rival.forecast.is_known ? loaded.is_open() : !loaded.platforms.empty();
}

void load_all(DriverRecords& drivers, Use use) {
  for (auto& driver : drivers) {
    if (driver.is(use)) driver.decision = {};
  }
}

// What the drivers that are not spare have to offer.
struct Supply {
  size_t offered = 0;
  size_t left_by_rules = 0;
  bool is_known = true;
};

Supply supply_of(Survey& survey) {
  const bool is_loading = std::ranges::any_of(survey.drivers, &DriverRecord::was_opened);
  Supply supply;
  for (auto& driver : survey.drivers) {
    if (!driver.is(Use::load) || driver.was_opened() != is_loading) continue;
    supply.is_known = supply.is_known && (is_loading || driver.forecast.is_known);
    const auto& platforms = known_platforms(driver);
    if (!chooses_devices(survey.inputs)) {
      const bool has_device =
          is_loading ? seems_to_have_device(driver) : has_counted_device(platforms);
      supply.offered += has_device ? 1 : 0;
      continue;
    }
    supply.offered += offered_devices(platforms);
    for (const auto& platform : platforms) {
      for (const auto& device : platform.devices) {
        supply.left_by_rules += device.choice.index ? 1 : 0;
      }
    }
  }
  return supply;
}

Finding reason_to_drop(const DriverRecord& driver, const Rules& rules, bool has_registered_gpu) {
  const Driver& loaded = driver.live.driver;
  const auto& platforms = loaded.result.platforms;
  if (is_unregistered(driver.candidate) &&
      (loaded.result.failure || has_registered_gpu ||
       (loaded.reached >= Stage::count && !has_counted_device(platforms)))) {
    return not_registered(driver.candidate);
  }
  if (loaded.result.failure || loaded.reached < Stage::describe) return loaded.result.failure;
  return denial(rules, driver.candidate.library, platforms);
}

}  // namespace

Finding refusal_of(const Candidate& candidate, const Rules& rules) {
  return candidate.refusal ? candidate.refusal : denial_by_name(rules, candidate.library);
}

LoadRequest plain_request(const Candidate& candidate) {
  return {candidate.label, candidate.library, candidate.bare_name};
}

void decide_by_rules(Survey& survey) {
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    survey.drivers[at].decision = plain_decision(survey, at);
    survey.drivers[at].request = plain_request(survey.drivers[at].candidate);
  }
}

void add_needed_spares(Survey& survey) {
  auto& drivers = survey.drivers;
  bool has_spare = false;
  for (auto& driver : drivers) {
    if (driver.is(Use::second_build) &&
        std::ranges::none_of(driver.decision.rivals,
                             [&](size_t at) { return is_in_use(drivers[at]); })) {
      driver.decision = {};
    }
    has_spare = has_spare || driver.is(Use::no_hardware) || driver.is(Use::unwanted) ||
                driver.is(Use::fallback);
  }
  if (!has_spare) return;

  const bool chooses = chooses_devices(survey.inputs);
  if (chooses) choose_among(survey);
  const auto has_chosen_device = [&](Use use) {
    return chooses && std::ranges::any_of(drivers, [&](DriverRecord& driver) {
             return driver.is(use) && offered_devices(known_platforms(driver)) != 0;
           });
  };
  const Supply supply = supply_of(survey);
  if (!supply.is_known) return;
  if (supply.offered == 0 || has_chosen_device(Use::unwanted) ||
      (chooses && std::ranges::any_of(drivers, contradicts_forecast))) {
    load_all(drivers, Use::unwanted);
  }
  if (supply.offered == 0) load_all(drivers, Use::no_hardware);
  if (supply.left_by_rules == 0 || has_chosen_device(Use::fallback)) {
    load_all(drivers, Use::fallback);
  }
}

void load_all_spares(Survey& survey) {
  for (const Use use : {Use::no_hardware, Use::unwanted, Use::fallback}) {
    load_all(survey.drivers, use);
  }
}

void judge_answers(Survey& survey) {
  const bool has_registered_gpu =
      std::ranges::any_of(survey.drivers, [](const DriverRecord& driver) {
        return !is_unregistered(driver.candidate) && driver.is(Use::load) &&
               has_gpu(driver.live.driver.result.platforms);
      });
  for (auto& driver : survey.drivers) {
    if (!driver.was_opened()) continue;
    if (auto reason = reason_to_drop(driver, survey.inputs.rules, has_registered_gpu)) {
      driver.decision = {Use::withhold, std::move(reason)};
    }
  }
}

}  // namespace cleat
