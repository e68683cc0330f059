// The specification of what happens to a driver that is in doubt: the facts, and the next step.
#include "guard/policy/decide.h"

#include "guard/policy/lifetimes.h"
#include "unit/policy/words.h"

namespace cleat {
namespace {

using enum Attempt;

// Doubts
const Doubt in_rehearsal = DiedInRehearsal{};
const Doubt other_copy = ClashingLibrary{cause::library_clash{.held = "libx", .own = "own"}};
const Doubt other_llvm =
    ClashingLibrary{cause::library_clash{.held = "libLLVM", .own = "own"}, Reach::kernel};
const Doubt ended_loading = EndedInDriver{};
const Doubt ended_building = EndedInDriver{{.program = "app"}, Reach::kernel, true};
const Doubt failed_check = Failed{.reach = Reach::kernel};

// Outcomes
const Repair own_tbb{{{"libtbb", "", ""}}};
const Repair deep_binding{.binds_deeply = true};
const Outcome died{Fault{a_crash()}};
const Outcome hung{Fault{a_hang()}};
const Outcome died_in_vain{Void{VoidReason::missed_programs_symbol}};
const Outcome no_child{NoChild{}};
const Outcome too_late{OutOfTime{}};

Outcome passed(const Repair& repair = {}, const std::vector<Kernel>& devices = {Kernel::right}) {
  return {Passed{repair}, listing_of(devices)};
}

Outcome passed_with_library(const std::string& library) {
  return {Passed{}, listing_of({Kernel::right}), {library}};
}

Outcome faulty(const std::vector<Kernel>& devices) {
  Outcome outcome{Fault{}, listing_of(devices)};
  for (auto& device : outcome.result.platforms[0].devices) {
    if (is_death(device.fault)) outcome.kind = Fault{device.fault};
    if (device.fault) {
      device.standing =
          device.fault.cause == Cause::call_failed ? Standing::listed_last : Standing::withheld;
    }
  }
  return outcome;
}

std::string repair_in_words(const Repair& repair) {
  return concat({repair.preloads.empty() ? "" : ", preloading " + repair.preloads[0].path,
                 repair.binds_deeply ? ", with RTLD_DEEPBIND" : ""});
}

std::string step_in_words(const Try& step) {
  constexpr std::array attempts = {"alone", "like the program", "to find preloads", "with them",
                                   "deeply bound"};
  return concat(
      {"try ", attempts.at(static_cast<size_t>(step.attempt)), " as far as ", in_words(step.reach),
       step.only_device ? " on d" + std::to_string(*step.only_device) : "",
       repair_in_words(step.repair), step.errors == Errors::count ? ", counting errors" : "",
       step.comes_late ? ", late" : "",
       step.limit_ms ? ", for " + decimal(*step.limit_ms / 1000) + " s" : ""});
}

std::string step_in_words(const Load& step) {
  std::string words = "load" + repair_in_words(step.repair);
  if (step.repair.binds_deeply && !step.clashing_library.empty()) {
    words += " against " + step.clashing_library;
  }
  for (const auto& device : step.faults) {
    words +=
        concat({", ", device.name, device.standing == Standing::withheld ? " withheld" : " last"});
  }
  if (step.forecast) {
    words += step.forecast->is_known ? ", with the trial's forecast" : ", with no forecast";
  }
  return words;
}

std::string step_in_words(const Withhold& step) {
  return concat(
      {"withhold: ", name_of_cause(step.reason), step.note ? ", " + name_of_cause(step.note) : ""});
}

std::string step_in_words(const OutOfTime& /*step*/) { return "stop"; }

struct DecisionRow {
  Facts facts;
  std::string step;
};

void expect_steps(const std::vector<DecisionRow>& rows) {
  for (size_t at = 0; at < rows.size(); ++at) {
    const auto words =
        std::visit([](const auto& step) { return step_in_words(step); }, decide(rows[at].facts));
    EXPECT_EQ(words, rows[at].step) << "row " << at;
  }
}

TEST(Decide, ADriverNeedsNoTrialIfPassesAnswerAllItsDoubts) {
  expect_steps({
      {{}, "load"},
      {{.doubts = {ended_loading}, .earlier_passes = {{}}}, "load"},
      {{.doubts = {other_llvm}, .earlier_passes = {deep_binding}},
       "load, with RTLD_DEEPBIND against libLLVM"},
      {{.doubts = {ended_building, failed_check}, .earlier_passes = {own_tbb, deep_binding}},
       "load, preloading libtbb, with RTLD_DEEPBIND"},
      {{.doubts = {in_rehearsal}, .rehearsed = Rehearsed::died_alone, .earlier_passes = {{}}},
       "load, with no forecast"},
      {{.doubts = {in_rehearsal, ended_loading}, .earlier_passes = {{}}},
       "try like the program as far as listing"},
      // Nor if the program has opened it by itself. It is too late for a repair then.
      {{.doubts = {failed_check}, .has_loaded_it_already = true}, "load"},
      {{.doubts = {failed_check}, .earlier_passes = {deep_binding}, .has_loaded_it_already = true},
       "load"},
  });
}

TEST(Decide, TheDoubtsSayHowFarTheTrialGoes) {
  expect_steps({
      {{.doubts = {ended_loading}}, "try like the program as far as listing"},
      {{.doubts = {ended_loading, ended_building}}, "try like the program as far as a kernel"},
      {{.doubts = {EndedInDriver{.reach = Reach::kernel_with_newer_queue}}},
       "try like the program as far as a kernel on the newer queue"},
      {{.doubts = {failed_check}}, "try like the program as far as a kernel, counting errors"},
      {{.doubts = {LoadedLate{}}}, "try like the program as far as listing, late"},
      {{.doubts = {DeviceAskedFor{"gpu", 1}}},
       "try like the program as far as a kernel on d1, counting errors"},
      // A driver that has just hung gets less time.
      {{.doubts = {ended_loading}, .has_hung_lately = true},
       "try like the program as far as listing, for 2 s"},
      {{.doubts = {ended_building}, .has_hung_lately = true},
       "try like the program as far as a kernel, for 12 s"},
  });
}

TEST(Decide, UnderAProgramsTimeLimitADriverThatHangsGetsLittleOfIt) {
  const Finding unregistered = cause::not_registered{.library = "liba", .icd_file = "a.icd"};
  expect_steps({
      {{.doubts = {in_rehearsal}, .fault_in_rehearsal = a_hang(), .has_used_its_share = true},
       "withhold: hung"},
      {{.doubts = {in_rehearsal}, .not_registered = unregistered, .has_used_its_share = true},
       "withhold: not_registered"},
      {{.doubts = {ended_loading}, .share_ms = 4000, .has_hung_lately = true},
       "try like the program as far as listing, for 1 s"},
      {{.doubts = {ended_building}, .share_ms = 4000, .has_hung_lately = true},
       "try like the program as far as a kernel, for 2 s"},
  });
}

TEST(Decide, AfterTwoEndingsInARowNoDeathIsVoidForADay) {
  constexpr uint64_t day = lifetime::day * 1'000'000'000;
  const Doubt renewed = Failed{.followed_two_endings = true, .since = 5};
  const std::vector<std::pair<Facts, bool>> rows = {
      {{.doubts = {ended_loading}}, false},
      {{.doubts = {failed_check}}, false},
      {{.doubts = {ended_loading, ended_building}}, true},
      {{.doubts = {renewed}, .now = day}, true},
      {{.doubts = {renewed}, .now = day + 5}, false},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(std::get<Try>(decide(rows[at].first)).every_death_counts, rows[at].second) << at;
  }
}

// It died alone in the rehearsal, and the program has other drivers.
Facts after_lone_death(std::map<Attempt, Outcome> outcomes) {
  return {.doubts = {in_rehearsal},
          .rehearsed = Rehearsed::died_alone,
          .loads_other_drivers = true,
          .can_bind_deeply = true,
          .outcomes = std::move(outcomes)};
}

TEST(Decide, ADriverThatDiedAloneIsFirstTriedAloneAndIsNotRepaired) {
  expect_steps({
      {after_lone_death({}), "try alone as far as listing"},
      {after_lone_death({{alone, died}}), "withhold: crashed"},
      {after_lone_death({{alone, no_child}}), "load, with no forecast"},
      {after_lone_death({{alone, passed()}}), "try like the program as far as listing"},
      {after_lone_death({{alone, died_in_vain}}), "try like the program as far as listing"},
      {after_lone_death({{alone, passed()}, {like_program, passed()}}),
       "load, with the trial's forecast"},
      {after_lone_death({{alone, passed()}, {like_program, died}}), "withhold: crashed"},
      {{.doubts = {in_rehearsal}, .rehearsed = Rehearsed::died_alone},
       "try like the program as far as listing"},
  });
}

TEST(Decide, ADriverThatWorksBesideAClashingLibraryIsLoadedAsItIs) {
  expect_steps({
      {{.doubts = {other_copy}}, "try like the program as far as listing"},
      {{.doubts = {other_llvm}}, "try like the program as far as a kernel"},
      {{.doubts = {other_llvm}, .outcomes = {{like_program, passed()}}}, "load"},
      {{.doubts = {other_llvm}, .outcomes = {{like_program, passed({}, {Kernel::busy})}}}, "load"},
      {{.doubts = {other_llvm}, .outcomes = {{like_program, passed({}, {Kernel::error})}}},
       "try to find preloads as far as a kernel"},
  });
}

TEST(Decide, OnlyAProgramsOwnEndingGetsItsLibrariesSearchedForSymbols) {
  EXPECT_TRUE(comes_of_own_ending(ended_building));
  EXPECT_TRUE(comes_of_own_ending(Failed{.scope = {.program = "app"}}));
  for (const auto& doubt : {ended_loading, failed_check, other_llvm}) {
    EXPECT_FALSE(comes_of_own_ending(doubt));
  }
}

// A program ended twice in its build, and the driver has died in the trial too.
Facts after_death_in_trial(std::map<Attempt, Outcome> outcomes) {
  outcomes.emplace(like_program, died);
  return {.doubts = {ended_building}, .can_bind_deeply = true, .outcomes = std::move(outcomes)};
}

TEST(Decide, PreloadsAreTriedFirstAndThenDeepBinding) {
  const auto found_tbb = std::pair(seek_preloads, passed(own_tbb));
  const auto found_none = std::pair(seek_preloads, passed());
  const std::string bind_deeply = "try deeply bound as far as a kernel, with RTLD_DEEPBIND";
  const std::string give_up = "withhold: crashed, died_in_program";
  expect_steps({
      {after_death_in_trial({}), "try to find preloads as far as a kernel"},
      {after_death_in_trial({found_tbb}), "try with them as far as a kernel, preloading libtbb"},
      {after_death_in_trial({found_tbb, {with_preloads, passed(own_tbb)}}),
       "load, preloading libtbb"},
      {after_death_in_trial({found_tbb, {with_preloads, died}}), bind_deeply},
      {after_death_in_trial({found_none}), bind_deeply},
      {after_death_in_trial({found_none, {bound_deeply, passed(deep_binding)}}),
       "load, with RTLD_DEEPBIND"},
      {after_death_in_trial({found_none, {bound_deeply, died}}), give_up},
      // A repair must leave a device, and no error.
      {after_death_in_trial({found_none, {bound_deeply, passed(deep_binding, {})}}), give_up},
      {after_death_in_trial({found_none, {bound_deeply, passed(deep_binding, {Kernel::error})}}),
       give_up},
      {after_death_in_trial({found_none, {bound_deeply, died_in_vain}}), give_up},
      // The rehearsal has sought preloads already, as far as listing.
      {{.doubts = {ended_loading}, .can_bind_deeply = true, .outcomes = {{like_program, died}}},
       "try deeply bound as far as listing, with RTLD_DEEPBIND"},
      {{.doubts = {ended_building},
        .has_preloads = true,
        .can_bind_deeply = true,
        .outcomes = {{like_program, died}}},
       bind_deeply},
  });
}

TEST(Decide, SomeDriversAreNotRepaired) {
  const Doubt repairable = Failed{.may_repair = true, .note = cause::works_alone{}};
  expect_steps({
      {{.doubts = {ended_loading}, .outcomes = {{like_program, died}}}, "withhold: crashed"},
      {{.doubts = {ended_loading},
        .is_strict = true,
        .can_bind_deeply = true,
        .outcomes = {{like_program, died}}},
       "withhold: crashed"},
      {{.doubts = {ended_loading}, .can_bind_deeply = true, .outcomes = {{like_program, hung}}},
       "withhold: hung"},
      {{.doubts = {failed_check}, .can_bind_deeply = true, .outcomes = {{like_program, died}}},
       "withhold: crashed"},
      {{.doubts = {DeviceAskedFor{}}, .can_bind_deeply = true, .outcomes = {{like_program, died}}},
       "withhold: crashed"},
      {{.doubts = {repairable}, .can_bind_deeply = true, .outcomes = {{like_program, died}}},
       "try deeply bound as far as listing, with RTLD_DEEPBIND, counting errors"},
  });
}

// The executable exports a compiler, which no child can have.
Facts in_program_with_compiler(const Doubt& doubt, const Outcome& outcome) {
  return {.doubts = {doubt},
          .has_preloads = true,
          .can_bind_deeply = true,
          .exports_compiler = true,
          .outcomes = {{like_program, outcome}}};
}

TEST(Decide, ADriverThatPassesIsBoundDeeplyIfItsCompilerMayClashWithTheExecutables) {
  const Outcome with_llvm = passed_with_library("/lib/libLLVM-15.so.1");
  const Doubt renewed = Failed{.followed_two_endings = true, .may_repair = true};
  expect_steps({
      {in_program_with_compiler(ended_building, with_llvm),
       "try deeply bound as far as a kernel, with RTLD_DEEPBIND"},
      {in_program_with_compiler(renewed, with_llvm),
       "try deeply bound as far as listing, with RTLD_DEEPBIND, counting errors"},
      {in_program_with_compiler(ended_building, passed_with_library("/lib/libz.so.1")), "load"},
      {in_program_with_compiler(ended_loading, with_llvm), "load"},
      {in_program_with_compiler(LoadedLate{}, with_llvm), "load"},
      {in_program_with_compiler(ended_building, died_in_vain), "load"},
      {{.doubts = {ended_building},
        .can_bind_deeply = true,
        .outcomes = {{like_program, with_llvm}}},
       "load"},
  });
}

Facts after_trial(const Outcome& outcome) {
  return {.doubts = {failed_check}, .outcomes = {{like_program, outcome}}};
}

TEST(Decide, OnlyTheDevicesThatFailTheTrialAreLost) {
  using enum Kernel;
  expect_steps({
      {after_trial(passed()), "load"},
      {after_trial(faulty({crash, right})), "load, d0 withheld"},
      {after_trial(faulty({wrong})), "load, d0 withheld"},
      {after_trial(faulty({right, error})), "load, d1 last"},
      {after_trial(faulty({crash, crash})), "withhold: crashed"},
      // A child that shows nothing costs nothing.
      {after_trial(died_in_vain), "load"},
      {after_trial(no_child), "load"},
      {after_trial(too_late), "stop"},
      {after_death_in_trial({{seek_preloads, too_late}}), "stop"},
  });
}

Facts strictly(Rehearsed rehearsed, const Outcome& outcome) {
  return {.doubts = {in_rehearsal},
          .rehearsed = rehearsed,
          .is_strict = true,
          .outcomes = {{like_program, outcome}}};
}

TEST(Decide, StrictModeWantsAPassAfterADeathInTheRehearsal) {
  expect_steps({
      {strictly(Rehearsed::died_alone, passed()), "load, with the trial's forecast"},
      {strictly(Rehearsed::died_alone, died_in_vain), "withhold: not_rehearsed"},
      {strictly(Rehearsed::died_alone, no_child), "withhold: not_rehearsed"},
      {strictly(Rehearsed::no_known_fault, no_child), "load"},
  });
}

// It has died in a program that holds another copy of one of its libraries.
Facts dead_beside_copy(Rehearsed rehearsed, const Finding& not_registered = {}) {
  return {.doubts = {in_rehearsal, other_copy},
          .rehearsed = rehearsed,
          .fault_in_rehearsal = cause::clash{"rival.icd"},
          .not_registered = not_registered,
          .outcomes = {{like_program, died}}};
}

TEST(Decide, AWithheldDriverGetsTheReasonThatHelpsMost) {
  const Finding unregistered = cause::not_registered{.library = "liba", .icd_file = "a.icd"};
  expect_steps({
      {dead_beside_copy(Rehearsed::no_known_fault), "withhold: crashed, library_clash"},
      {dead_beside_copy(Rehearsed::died_beside_others), "withhold: crashed, library_clash"},
      {dead_beside_copy(Rehearsed::died_alone), "withhold: crashed"},
      {dead_beside_copy(Rehearsed::lost_clash), "withhold: clash"},
      {dead_beside_copy(Rehearsed::died_alone, unregistered), "withhold: not_registered"},
      {dead_beside_copy(Rehearsed::no_known_fault, unregistered),
       "withhold: crashed, library_clash"},
  });
}

TEST(Decide, TheDecidingOutcomeIsThatOfTheCureOrElseOfTheDriverAsItIs) {
  const auto found_none = std::pair(seek_preloads, passed());
  const Facts cured = after_death_in_trial({found_none, {bound_deeply, passed(deep_binding)}});
  EXPECT_EQ(deciding_outcome(cured), &cured.outcomes.at(bound_deeply));
  const Facts uncured = after_death_in_trial({found_none, {bound_deeply, hung}});
  EXPECT_EQ(deciding_outcome(uncured), &uncured.outcomes.at(like_program));
  EXPECT_EQ(deciding_outcome({}), nullptr);
}

}  // namespace
}  // namespace cleat
