// Surveys and plans for the policy's tables, with no file or driver behind them.
#pragma once

#include "guard/policy/plan.h"
#include "loader/loading/decisions.h"
#include "unit/policy/words.h"

namespace cleat {

// What a driver has answered: one platform, with a device of each of these types.
inline DriverResult answer_with(const std::vector<uint64_t>& types) {
  DriverResult result = listing_of(std::vector(types.size(), Kernel::not_run));
  PlatformInfo& platform = result.platforms[0];
  for (size_t at = 0; at < types.size(); ++at) {
    platform.devices[at].type = types[at];
    platform.devices[at].identity.known = true;
    if (types[at] == CL_DEVICE_TYPE_GPU) ++platform.counts.gpus;
  }
  return result;
}

inline PlanEntry entry_with(const DriverResult& result) {
  return {.was_rehearsed = true, .result = result};
}
inline PlanEntry with_cpu() { return entry_with(answer_with({CL_DEVICE_TYPE_CPU})); }
inline PlanEntry with_gpu() { return entry_with(answer_with({CL_DEVICE_TYPE_GPU})); }
inline PlanEntry with_empty_platform() { return entry_with(answer_with({})); }
inline PlanEntry with_no_platform() { return entry_with({cause::no_platform{}}); }
inline PlanEntry that_crashed() { return {.was_rehearsed = true, .fault = a_crash()}; }
inline PlanEntry that_shares_soname() {
  return {.was_rehearsed = true,
          .fault = cause::superseded{"d1"},
          .rivals = {1},
          .shares_soname = true};
}

// Of a child in which the drivers answered as in these entries.
inline ChildReport report_of(const Plan& answers) {
  ChildReport report;
  for (const auto& entry : answers) {
    report.drivers.emplace_back().result = entry.result;
    report.drivers.back().finished = true;
  }
  return report;
}

inline ChildReport with_death(ChildReport report, const Death& death) {
  report.death = death;
  return report;
}

// The drivers are called d0, d1 and so on.
inline Inputs inputs_for(size_t drivers, std::string_view rules = {}, std::string_view terms = {}) {
  Inputs inputs;
  for (size_t at = 0; at < drivers; ++at) {
    inputs.discovery.drivers.push_back(candidate_from_name("test", "d" + std::to_string(at)));
  }
  inputs.rules = parse_rules(rules, "rules", inputs.findings);
  EXPECT_THAT(inputs.findings, testing::IsEmpty());
  inputs.selector = parse_selector(terms, 0);
  return inputs;
}

inline void unregister(Candidate& driver) { driver.usual_entry = driver.name + ".icd"; }

// As if the program had loaded the driver, and that had answered so.
inline void load_with_answer(DriverRecord& driver, const DriverResult& result) {
  driver.live.driver.reached = Stage::describe;
  driver.live.driver.platforms.resize(result.platforms.size());
  driver.live.driver.result = result;
}

}  // namespace cleat
