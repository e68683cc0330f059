// What the children of one attempt have shown.
#include "unit/policy/words.h"

namespace cleat {
namespace {

TrialChild child_that_lists(const std::vector<Kernel>& devices) {
  return {{.drivers = {{.finished = true,
                        .result = listing_of(devices),
                        .libraries = {"libx"},
                        .missed_symbols = {},
                        .missed_libraries = {}}},
           .reached_drivers = true}};
}

TrialChild child_that_dies(Death::Kind kind = Death::Kind::crash) {
  TrialChild child = child_that_lists({Kernel::not_run, Kernel::not_run});
  child.report.death = {.kind = kind, .finding = kind == Death::Kind::lost ? Finding() : a_crash()};
  return child;
}

// Of two devices.
TrialChild child_that_dies_on(size_t device, Death::Kind kind = Death::Kind::crash) {
  TrialChild child = child_that_dies(kind);
  child.report.death->device = {0, device, device};
  return child;
}

TrialChild with(TrialChild child, bool TrialChild::*circumstance) {
  child.*circumstance = true;
  return child;
}

std::string outcome_in_words(const Outcome& outcome) {
  constexpr std::array kinds = {"passed", "void", "fault", "out of time", "no child"};
  constexpr std::array reasons = {"never reached it", "ended from outside", "lost track",
                                  "missed a symbol", "called an export"};
  std::string words = kinds.at(outcome.kind.index());
  if (const auto* void_death = std::get_if<Void>(&outcome.kind)) {
    words += concat({": ", reasons.at(static_cast<size_t>(void_death->reason))});
  }
  if (outcome.death()) words += ": " + name_of_cause(outcome.death());
  for (const auto& platform : outcome.result.platforms) {
    for (const auto& device : platform.devices) {
      constexpr std::array standings = {"sound", "last", "withheld"};
      words += concat(
          {", ", device.name, " ",
           device.checked ? standings.at(static_cast<size_t>(device.standing)) : "untested"});
    }
  }
  return words;
}

TEST(PolicyOnOutcomes, WhatTheChildrenHaveShown) {
  using enum Kernel;
  struct Row {
    std::vector<TrialChild> children;
    std::string outcome;
    Errors errors = Errors::are_ignored;
  };
  const TrialChild none{{.drivers = {}, .could_not_start = true}};
  const TrialChild too_late{{.drivers = {}, .interruption = OutOfTime{"a.icd"}}};
  TrialChild lists_no_platform = child_that_lists({});
  lists_no_platform.report.drivers[0].result.platforms.clear();
  TrialChild with_two_platforms = child_that_dies_on(1);
  with_two_platforms.report.drivers[0].result.platforms.push_back(
      listing_of({not_run, not_run}).platforms[0]);
  const std::vector<Row> rows = {
      {{child_that_lists({not_run})}, "passed, d0 untested"},
      {{child_that_lists({right})}, "passed, d0 sound"},
      {{child_that_lists({wrong, right})}, "fault, d0 withheld, d1 sound"},
      {{child_that_dies()}, "fault: crashed"},
      // An error counts only after an earlier failure, and never on a device that is busy.
      {{child_that_lists({error})}, "passed, d0 sound"},
      {{child_that_lists({error})}, "fault, d0 last", Errors::count},
      {{child_that_lists({busy})}, "passed, d0 sound", Errors::count},
      // These deaths show only that the child is not the program.
      {{TrialChild{}}, "void: never reached it"},
      {{child_that_dies(Death::Kind::killed)}, "void: ended from outside"},
      {{child_that_dies(Death::Kind::lost)}, "void: lost track"},
      {{with(child_that_dies(), &TrialChild::missed_programs_symbol)}, "void: missed a symbol"},
      {{with(child_that_dies(), &TrialChild::called_childs_export)}, "void: called an export"},
      // Unless the program has itself ended there twice.
      {{with(with(child_that_dies(), &TrialChild::missed_programs_symbol),
             &TrialChild::every_death_counts)},
       "fault: crashed"},
      {{with(child_that_dies(Death::Kind::killed), &TrialChild::every_death_counts)},
       "fault: crashed"},
      {{with(child_that_dies(Death::Kind::lost), &TrialChild::every_death_counts)},
       "void: lost track"},
      // One device's death leaves the others to a further child.
      {{child_that_dies_on(0), child_that_lists({not_run, right})},
       "fault: crashed, d0 withheld, d1 sound"},
      {{child_that_dies_on(0), child_that_dies_on(1)}, "fault: crashed, d0 withheld, d1 withheld"},
      {{child_that_dies_on(0, Death::Kind::killed), child_that_lists({not_run, right})},
       "void: ended from outside, d0 untested, d1 sound"},
      {{child_that_dies_on(0, Death::Kind::killed), child_that_dies_on(1)},
       "fault: crashed, d0 untested, d1 withheld"},
      {{with_two_platforms}, "fault: crashed, d0 untested, d1 withheld, d0 untested, d1 untested"},
      // A further child that does not get to a device shows nothing of it.
      {{child_that_dies_on(0), child_that_dies()}, "fault: crashed, d0 withheld, d1 untested"},
      {{child_that_dies_on(0), child_that_lists({not_run})},
       "fault: crashed, d0 withheld, d1 untested"},
      {{child_that_dies_on(0), lists_no_platform}, "fault: crashed, d0 withheld, d1 untested"},
      {{child_that_dies_on(0), none}, "fault: crashed, d0 withheld, d1 untested"},
      // Nothing is known without a child, or without the time for them all.
      {{none}, "no child"},
      {{child_that_dies_on(0), too_late}, "out of time"},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    EXPECT_EQ(outcome_in_words(outcome_of(row.children, {}, row.errors)), row.outcome)
        << "row " << at;
  }
}

TEST(PolicyOnOutcomes, OnlyAPassHasItsRepair) {
  const Repair deep{.binds_deeply = true};
  EXPECT_TRUE(outcome_of({child_that_lists({})}, deep, Errors::count).repair());
  EXPECT_FALSE(outcome_of({child_that_dies()}, deep, Errors::count).repair());
}

TEST(PolicyOnOutcomes, AFurtherChildStartsOnlyAfterADeathInAKernelThatWasNotTheLast) {
  EXPECT_EQ(next_device({child_that_dies_on(0)}), 1);
  EXPECT_EQ(next_device({child_that_dies_on(0), child_that_dies_on(1)}), std::nullopt);
  EXPECT_EQ(next_device({child_that_dies()}), std::nullopt);
  EXPECT_EQ(next_device({child_that_lists({Kernel::right, Kernel::right})}), std::nullopt);
}

TEST(PolicyOnOutcomes, AnotherDriversDeathCountsOnlyIfItIsARivalAndTheTriedOneWasOpen) {
  // The child loads drivers 7, 8 and 9, and tries 8, whose rival is 7.
  const auto is_left_out = [](size_t victim, size_t opened) {
    return is_death_of_bystander({.driver = victim, .drivers_opened = opened}, {7, 8, 9}, 1, {7});
  };
  EXPECT_FALSE(is_left_out(1, 2));
  EXPECT_FALSE(is_left_out(0, 2));
  EXPECT_TRUE(is_left_out(0, 1));
  EXPECT_TRUE(is_left_out(2, 3));
}

TEST(PolicyOnOutcomes, ARepairAddsToTheRequest) {
  LoadRequest request{.name = "a", .library = "liba", .preloads = {{"from the plan", "", ""}}};
  apply_repair({.binds_deeply = true}, request);
  EXPECT_EQ(request.binding, os::Binding::deep);
  EXPECT_EQ(request.preloads.at(0).path, "from the plan");
  apply_repair({{{"from the trial", "", ""}}}, request);
  EXPECT_EQ(request.preloads.at(0).path, "from the trial");
}

TEST(PolicyOnOutcomes, InACheckADeathOutsideAKernelCountsAgainstEveryDeviceOfThatDriverAlone) {
  ChildReport report = child_that_dies().report;
  report.drivers.push_back(report.drivers[0]);
  for (const size_t driver : {0U, 1U}) {
    DriverResult result = listing_of({Kernel::not_run, Kernel::not_run});
    add_kernel_results(result.platforms, report, driver, false);
    for (const auto& device : result.platforms[0].devices) {
      EXPECT_EQ(is_death(device.fault), driver == 0);
    }
  }
}

}  // namespace
}  // namespace cleat
