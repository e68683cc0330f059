// The choices of a rehearsal.
#include "guard/policy/ordering.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

TEST(PolicyOnOrder, ADriverIsGradedByHowFarItGot) {
  const PlanEntry with_error = entry_with({an_error()});
  const Death in_kernel{.device = DevicePlace()};
  ChildReport unfinished = report_of({with_cpu()});
  unfinished.drivers[0].finished = false;
  const std::vector<std::pair<ChildReport, Grade>> rows = {
      {unfinished, Grade::dead},
      {with_death(report_of({with_cpu()}), {}), Grade::dead},
      {report_of({with_error}), Grade::failed},
      {report_of({with_no_platform()}), Grade::no_device},
      {report_of({with_empty_platform()}), Grade::no_device},
      {report_of({with_cpu()}), Grade::has_device},
      {with_death(report_of({with_cpu()}), in_kernel), Grade::has_device},
      {with_death(report_of({with_cpu(), with_cpu()}), {.driver = 1}), Grade::has_device},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(score_of(rows[at].first, 0).grade, rows[at].second) << "row " << at;
  }

  const ChildReport error = report_of({entry_with(listing_of({Kernel::error}))});
  EXPECT_LT(score_of(with_death(error, in_kernel), 0), score_of(error, 0));
  EXPECT_LT(score_of(error, 0), score_of(report_of({entry_with(listing_of({Kernel::right}))}), 0));
}

TEST(PolicyOnOrder, WhichDriversGetAChildOfTheirOwn) {
  // The row is about the driver at `place`.
  struct Row {
    Plan answers;
    size_t place;
    bool gets_child;
    bool is_thorough = false;
  };
  const std::vector<Row> rows = {
      {{with_cpu(), with_cpu()}, 1, false},
      {{with_cpu(), with_empty_platform()}, 1, false},
      {{with_cpu(), with_empty_platform()}, 1, true, true},
      {{with_empty_platform(), with_empty_platform()}, 1, true},
      {{with_cpu(), entry_with({cause::open_failed{"error"}})}, 1, true},
      // No other driver can have got in the way of these.
      {{with_empty_platform()}, 0, false},
      {{with_no_platform(), with_empty_platform()}, 0, false},
      {{with_empty_platform(), with_empty_platform()}, 0, true},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    const ChildReport report = report_of(row.answers);
    const bool counts_as_alone = seems_to_lack_hardware(report, row.place, row.is_thorough) ||
                                 was_as_good_as_alone(report, row.place);
    EXPECT_EQ(needs_child_alone(score_of(report, row.place).grade, counts_as_alone), row.gets_child)
        << "row " << at;
  }
  EXPECT_TRUE(needs_child_alone(Grade::dead, true));
}

TEST(PolicyOnOrder, OnlyACrashOrAKillIsLookedInto) {
  EXPECT_FALSE(ends_the_search({.kind = Death::Kind::crash}));
  EXPECT_FALSE(ends_the_search({.kind = Death::Kind::killed}));
  EXPECT_TRUE(ends_the_search({.kind = Death::Kind::hang}));
  EXPECT_TRUE(ends_the_search({.kind = Death::Kind::lost}));
}

TEST(PolicyOnOrder, TheRemediesForAClash) {
  using enum Remedy;
  const std::vector<std::pair<Clash, std::vector<Remedy>>> rows = {
      {{.victim = Grade::dead}, {load_first, drop_one}},
      {{.victim = Grade::dead, .failed_in_listing = true}, {load_first, list_first, drop_one}},
      {{.victim = Grade::dead, .failed_in_listing = true, .is_first = true},
       {list_first, drop_one}},
      {{.victim = Grade::dead, .has_been_moved = true}, {drop_one}},
      {{.victim = Grade::dead, .is_strict = true}, {drop_one}},
      {{.victim = Grade::failed}, {load_first}},
      {{.victim = Grade::no_device, .has_been_moved = true}, {}},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(remedies_for(rows[at].first), rows[at].second) << "row " << at;
  }
}

TEST(PolicyOnOrder, AGpuWinsAClashThenAnyDeviceThenTheDriverFoundFirst) {
  const Candidate first = candidate_from_name("test", "/one/liba");
  const auto later_wins = [&](const PlanEntry& earlier, const PlanEntry& later) {
    return is_kept_over({1, first, later.result}, {0, first, earlier.result});
  };
  EXPECT_TRUE(later_wins(with_cpu(), with_gpu()));
  EXPECT_TRUE(later_wins(with_empty_platform(), with_cpu()));
  EXPECT_FALSE(later_wins(with_gpu(), with_cpu()));
  EXPECT_FALSE(later_wins(with_cpu(), with_cpu()));

  const DriverResult any;
  const auto fault_of = [&](const std::string& loser) {
    return fault_of_loser({1, candidate_from_name("test", loser), any}, {0, first, any}).cause;
  };
  EXPECT_EQ(fault_of("/one/libb"), Cause::clash);
  EXPECT_EQ(fault_of("/other/liba"), Cause::superseded);
}

TEST(PolicyOnOrder, ADriverThatMakesItsLibrariesGlobalIsMovedLastOnce) {
  DriverRun run;
  EXPECT_FALSE(is_to_be_loaded_last(run, false, false));
  run.makes_global = true;
  EXPECT_TRUE(is_to_be_loaded_last(run, false, false));
  EXPECT_FALSE(is_to_be_loaded_last(run, true, false));
  EXPECT_FALSE(is_to_be_loaded_last(run, false, true));
}

}  // namespace
}  // namespace cleat
