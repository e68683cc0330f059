// What follows from a check.
#include "guard/policy/checks.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

TEST(PolicyOnChecks, AFailureBecomesADoubt) {
  using enum Kernel;
  struct Row {
    std::vector<Kernel> devices;
    std::string doubt;
    Decision decision{};
    PlanEntry entry = with_cpu();
    bool is_unregistered = false;
  };
  const std::vector<Row> rows = {
      {{right}, "none"},
      {{busy}, "none"},
      {{right, wrong}, "a kernel"},
      {{error}, "a kernel"},
      {{crash}, "a kernel, may be repaired", {.note = cause::works_alone{}}},
      {{}, "listing", {Use::withhold}, that_crashed()},
      {{}, "none", {Use::withhold}, that_crashed(), true},
      {{}, "none", {Use::withhold}, that_shares_soname()},
      {{right}, "none", {Use::load}, that_crashed()},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    DriverRecord driver{candidate_from_name("test", "d0"), row.decision};
    if (row.is_unregistered) unregister(driver.candidate);
    const auto doubt = doubt_from_check(driver, row.entry, listing_of(row.devices), 7);
    EXPECT_EQ(
        doubt ? in_words(doubt->reach) + (doubt->may_repair ? ", may be repaired" : "") : "none",
        row.doubt)
        << "row " << at;
  }
}

TEST(PolicyOnChecks, ToBeKilledCountsAndAHangIsNotTriedAgainAlone) {
  const auto is_void = [](std::optional<Death> death) {
    return is_void_in_check({{.drivers = {}, .death = std::move(death)}});
  };
  EXPECT_FALSE(is_void(Death{.kind = Death::Kind::crash}));
  EXPECT_FALSE(is_void(Death{.kind = Death::Kind::killed}));
  EXPECT_TRUE(is_void(Death{.kind = Death::Kind::lost}));

  DriverResult checked = listing_of({Kernel::right, Kernel::crash});
  EXPECT_TRUE(is_worth_checking_alone(checked));
  checked.platforms[0].devices[1].fault = a_hang();
  EXPECT_FALSE(is_worth_checking_alone(checked));
}

TEST(PolicyOnChecks, TheProgramThatMadeOneIsSparedADriverThatFailedWholly) {
  using enum Kernel;
  struct Row {
    std::vector<Kernel> first;
    std::vector<Kernel> second;
    std::string reason;  // for which the first driver is withheld
    uint64_t type = CL_DEVICE_TYPE_GPU;
    Decision before{};
  };
  const std::vector<Row> rows = {
      {{error, wrong}, {right}, "call_failed"},
      {{error, right}, {right}, "none"},
      {{}, {right}, "none"},
      {{error}, {error}, "none"},
      {{error}, {right}, "none", CL_DEVICE_TYPE_CUSTOM},
      {{error}, {right}, "excluded", CL_DEVICE_TYPE_GPU, {Use::withhold, cause::excluded{}}},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    Account found{
        .drivers = {{.checked = listing_of(row.first)}, {.checked = listing_of(row.second)}}};
    for (auto& device : found.drivers[0].checked.platforms[0].devices) device.type = row.type;
    Survey survey(inputs_for(2));
    survey.drivers[0].decision = row.before;
    follow_own_check(survey, Survey(inputs_for(2)), found);
    EXPECT_EQ(name_of_cause(survey.drivers[0].decision.reason), row.reason) << "row " << at;
    EXPECT_TRUE(survey.drivers[1].is(Use::load)) << "row " << at;
  }
}

}  // namespace
}  // namespace cleat
