// The specification of what a plan makes of a driver, before any trial.
#include "guard/policy/by_plan.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

// The row is about the first driver. The second has a GPU.
struct PlanRow {
  PlanEntry entry;
  std::string advice;
  std::string rules{};
  std::string terms{};
  Strings variables{};
  bool lacks_hardware = false;
  bool is_unregistered = false;
};

std::string advice_by(const PlanRow& row) {
  Inputs inputs = inputs_for(2, row.rules, row.terms);
  inputs.settings = read_settings(Environment(row.variables), false, inputs.findings);
  if (row.is_unregistered) unregister(inputs.discovery.drivers[0]);
  Survey survey(std::move(inputs));
  decide_by_rules(survey);
  follow_plan(survey, {row.entry, with_gpu()}, {row.lacks_hardware, false},
              survey.inputs.settings.probe != Probe::on_crash);
  constexpr std::array uses = {"load", "withhold", "spare", "spare", "spare", "spare"};
  const Decision& decision = survey.drivers[0].decision;
  return concat({uses.at(static_cast<size_t>(decision.use)),
                 decision.reason ? ": " + name_of_cause(decision.reason) : ""});
}

void expect_advice(const std::vector<PlanRow>& rows) {
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(advice_by(rows[at]), rows[at].advice) << "row " << at;
  }
}

TEST(ByPlan, ADriverIsLoadedWhateverItDidInTheRehearsal) {
  expect_advice({
      {with_cpu(), "load"},
      {with_empty_platform(), "load"},
      {that_crashed(), "load"},
      {{}, "load"},
      // Except for a second build of another, which is loaded only if that one is not.
      {that_shares_soname(), "spare: superseded"},
      {.entry = that_shares_soname(),
       .advice = "withhold: superseded",
       .variables = {"CLEAT_STRICT=1"}},
  });
}

PlanRow without_hardware(const PlanEntry& entry, const std::string& advice,
                         const Strings& variables = {}) {
  return {.entry = entry, .advice = advice, .variables = variables, .lacks_hardware = true};
}

TEST(ByPlan, ADriverStaysUnloadedIfItWasEmptyAndLacksItsHardware) {
  expect_advice({
      without_hardware(with_empty_platform(), "spare: cannot_have_device"),
      without_hardware(with_no_platform(), "spare: cannot_have_device"),
      without_hardware(with_cpu(), "load"),
      without_hardware(that_crashed(), "load"),
      without_hardware({}, "load"),
      without_hardware(with_no_platform(), "load", {"CLEAT_STRICT=1"}),
      without_hardware(with_no_platform(), "load", {"CLEAT_SKIP_EMPTY=0"}),
      // An empty platform that keeps its place needs its driver.
      without_hardware(with_empty_platform(), "load", {"OCL_ICD_PLATFORM_SORT=none"}),
      without_hardware(with_no_platform(), "spare: cannot_have_device",
                       {"OCL_ICD_PLATFORM_SORT=none"}),
  });
}

PlanEntry unidentified(PlanEntry entry) {
  entry.result.platforms[0].devices[0].identity.known = false;
  return entry;
}

PlanEntry with_fault(PlanEntry entry) {
  entry.fault = cause::clash{"d1"};
  return entry;
}

TEST(ByPlan, TheUsersRulesAndTermsMayGoByThePlan) {
  expect_advice({
      {with_cpu(), "withhold: denied", "deny type=cpu"},
      {with_fault(with_cpu()), "load", "deny type=cpu"},
      {with_gpu(), "withhold: denied", "deny type=dgpu"},
      {unidentified(with_gpu()), "load", "deny type=dgpu"},
      {with_cpu(), "spare: spare_fallback", "fallback type=cpu"},
      {with_cpu(), "spare: no_chosen_device", "", "gpu"},
      {with_cpu(), "spare: no_chosen_device", "", "dgpu"},
      {with_cpu(), "withhold: denied", "deny type=cpu", "dgpu"},
      {with_cpu(), "load", "", "cpu"},
      {with_empty_platform(), "load", "", "gpu"},
      {with_fault(with_cpu()), "load", "", "gpu"},
      // Not where the plan may lack what a term is after.
      {with_cpu(), "load", "", "gpu,accelerator"},
      {with_cpu(), "load", "", "accelerator"},
      {unidentified(with_cpu()), "load", "", "dgpu"},
  });
}

PlanRow adoptable(PlanEntry entry, const std::string& advice, const Strings& variables = {},
                  bool lacks_hardware = false) {
  entry.is_adoptable = true;
  return {.entry = entry,
          .advice = advice,
          .variables = variables,
          .lacks_hardware = lacks_hardware,
          .is_unregistered = true};
}

TEST(ByPlan, AnUnregisteredDriverIsLoadedOnlyIfTheRehearsalHasAdoptedIt) {
  expect_advice({
      {.entry = with_gpu(), .advice = "withhold: not_registered", .is_unregistered = true},
      adoptable(with_gpu(), "load"),
      adoptable(with_gpu(), "load", {"CLEAT_PROBE=on-crash"}),
      adoptable(with_no_platform(), "load"),
      adoptable(with_no_platform(), "withhold: not_registered", {}, true),
      adoptable(that_crashed(), "load"),
      adoptable(that_crashed(), "withhold: not_registered", {"CLEAT_PROBE=on-crash"}),
  });
}

TEST(ByPlan, TheDoubtsThatComeOfIt) {
  const Finding note = cause::library_clash{.held = "held", .own = "own"};
  struct Row {
    PlanEntry entry;
    ClashSign clash;
    Strings doubts;
  };
  const std::vector<Row> rows = {
      {with_cpu(), {}, {}},
      {that_crashed(), {}, {"death: listing"}},
      {that_shares_soname(), {}, {}},
      {with_cpu(), {note}, {"library: listing"}},
      {with_cpu(), {note, true}, {"library: a kernel"}},
      {that_crashed(), {note, true}, {"library: listing", "death: listing"}},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    Strings words;
    for (const auto& doubt : doubts_from_plan(rows[at].entry, rows[at].clash)) {
      words.push_back((is_a<ClashingLibrary>(doubt) ? "library: " : "death: ") +
                      in_words(reach_of(doubt)));
    }
    EXPECT_EQ(words, rows[at].doubts) << "row " << at;
  }
}

TEST(ByPlan, ADriverThatWasNeverRehearsedHasNeitherPassedNorBeenEmpty) {
  EXPECT_FALSE(PlanEntry().has_passed());
  EXPECT_FALSE(PlanEntry().was_empty());
}

}  // namespace
}  // namespace cleat
