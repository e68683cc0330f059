// Which unregistered drivers are tried, and which are adopted.
#include "guard/policy/adoption.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

// The first driver is registered. The second is NVIDIA's, and is not.
Inputs with_unregistered_nvidia(const std::string& registered, std::string_view rules = {}) {
  Inputs inputs = inputs_for(0, rules);
  inputs.discovery.drivers = {candidate_from_name("test", registered),
                              candidate_from_name("test", "/lib/libnvidia-opencl.so.1")};
  unregister(inputs.discovery.drivers[1]);
  return inputs;
}

TEST(PolicyOnAdoption, WhenAnUnregisteredDriverIsTried) {
  const std::string pocl = "/lib/libpocl.so.2";
  const std::string other_nvidia = "/opt/libnvidia-opencl.so.1";
  struct Row {
    std::string registered;
    PlanEntry entry;
    std::vector<size_t> loadable;
    bool is_tried;
    std::string rules{};
    std::optional<size_t> excluded{};  // by CLEAT_DRIVERS
  };
  const std::vector<Row> rows = {
      {pocl, with_cpu(), {0}, true},
      {pocl, with_gpu(), {0}, false},
      {pocl, with_cpu(), {0}, false, "", 1},
      {other_nvidia, with_no_platform(), {0}, true},
      // The user has left out another copy of the same driver.
      {other_nvidia, {}, {}, false, "", 0},
      {other_nvidia, {}, {}, false, "deny library=/opt/*"},
      {other_nvidia, with_gpu(), {}, false},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    Inputs inputs = with_unregistered_nvidia(row.registered, row.rules);
    if (row.excluded) inputs.discovery.drivers[*row.excluded].refusal = cause::excluded{};
    EXPECT_EQ(drivers_to_try_adopting(inputs, {row.entry, {}}, row.loadable).size(),
              row.is_tried ? 1 : 0)
        << "row " << at;
  }
}

TEST(PolicyOnAdoption, WhatItsChildMustShow) {
  const ChildReport healthy = report_of({with_cpu(), with_gpu()});
  const auto death = [&](size_t place, Death::Kind kind, const Finding& finding) {
    return with_death(healthy, {place, kind, finding});
  };
  struct Row {
    ChildReport report;  // of PoCL, which has a CPU in the plan, and then NVIDIA's driver
    std::string adoption;
    std::string rules{};
  };
  const std::vector<Row> rows = {
      {healthy, "adoptable, joins the others"},
      {healthy, "adoptable", "deny type=gpu"},
      // It may have been busy.
      {report_of({with_cpu(), with_empty_platform()}), "adoptable, with a note"},
      {report_of({with_cpu(), with_no_platform()}), "adoptable, with a note"},
      {report_of({with_cpu(), entry_with({cause::open_failed{"error"}})}),
       "not adoptable, with a note"},
      // It costs PoCL its device.
      {report_of({with_empty_platform(), with_gpu()}), "not adoptable, with a note"},
      {death(0, Death::Kind::crash, a_crash()), "not adoptable, with a note, clash"},
      // Its own crash is left to a trial.
      {death(1, Death::Kind::crash, a_crash()), "adoptable, with a note, crashed"},
      {death(1, Death::Kind::hang, a_hang()), "not adoptable, with a note, hung"},
      {death(1, Death::Kind::lost, {}), "not adoptable, with a note, no_device"},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Inputs inputs = with_unregistered_nvidia("/lib/libpocl.so.2", rows[at].rules);
    const auto [entry, joins] = judge_adoption(1, rows[at].report, {0}, inputs, {with_cpu(), {}});
    EXPECT_EQ(concat({entry.is_adoptable ? "adoptable" : "not adoptable",
                      joins ? ", joins the others" : "",
                      entry.result.notes.empty() ? "" : ", with a note",
                      entry.fault ? ", " + name_of_cause(entry.fault) : ""}),
              rows[at].adoption)
        << "row " << at;
  }
}

}  // namespace
}  // namespace cleat
