// What it takes to uphold a suspicion, on scripted drivers.
#include "rehearsal/proof.h"

#include "unit/scripted_runner.h"

namespace cleat {
namespace {

struct Proving : testing::Test {
  // The driver meets these fates in turn, and then the last one for ever.
  bool is_withheld(std::vector<Fate> fates, bool seen_to_die, const Finding& why = cause::threw{}) {
    runner.trials = 0;
    runner.behaviours["suspect"] = [&](const Strings&) {
      return fates[std::min(runner.trials, fates.size()) - 1];
    };
    plan.drivers.assign(1, {});
    plan.drivers[0].request.name = "suspect";
    Suspicion suspicion{.died_in = "call"};
    (seen_to_die ? suspicion.death : suspicion.clue) = why;
    plan.drivers[0].withheld = suspicion.death;
    prove(plan, {suspicion}, runner, {nullptr, {}, [&] { return may_repair; }});
    return bool{plan.drivers[0].withheld};
  }

  ScriptedRunner runner;
  Plan plan{.drivers = {},
            .origin = Plan::Origin::rehearsed,
            .cache_file = {},
            .findings = {},
            .markers = {}};
  bool may_repair = false;
};

TEST_F(Proving, ARepairIsKeptOnlyIfACopySurvivesWithIt) {
  may_repair = true;
  EXPECT_FALSE(is_withheld({Fate::crash, Fate::cpu}, true));
  EXPECT_EQ(plan.drivers[0].request.binding, os::Binding::deep);
  EXPECT_TRUE(is_withheld({Fate::crash, Fate::hang}, true));
  EXPECT_FALSE(is_withheld({Fate::cpu}, true));
  EXPECT_EQ(plan.drivers[0].request.binding, os::Binding::lazy);
}

TEST_F(Proving, OnlyADeathUpholds) {
  for (const Fate fate : {Fate::cpu, Fate::empty, Fate::error}) {
    EXPECT_FALSE(is_withheld({fate}, true));
  }
  EXPECT_TRUE(is_withheld({Fate::crash, Fate::cpu}, true));
}

TEST_F(Proving, WhereNoChildSawItDieItTakesThreeDeaths) {
  EXPECT_FALSE(is_withheld({Fate::crash, Fate::crash, Fate::cpu}, false));
  EXPECT_TRUE(is_withheld({Fate::crash, Fate::crash, Fate::crash, Fate::cpu}, false));
}

TEST_F(Proving, WithNoVerdictOnlyWhatAChildSawDieIsWithheld) {
  EXPECT_TRUE(is_withheld({Fate::hang}, true));
  EXPECT_FALSE(is_withheld({Fate::hang}, false));
}

TEST_F(Proving, AStallThatWouldCostTheDriverTakesThree) {
  EXPECT_FALSE(is_withheld({Fate::hang, Fate::hang, Fate::cpu}, true));
  EXPECT_TRUE(is_withheld({Fate::hang, Fate::hang, Fate::hang, Fate::cpu}, true));
  EXPECT_FALSE(is_withheld({Fate::hang}, false));
  EXPECT_EQ(runner.trials, 1);
}

TEST_F(Proving, AFreshChildStandsInForACopyThatCannotTell) {
  plan.origin = Plan::Origin::cached;
  EXPECT_FALSE(is_withheld({Fate::hang, Fate::hang, Fate::hang, Fate::cpu}, true));
  runner.can_copy = false;
  EXPECT_FALSE(is_withheld({Fate::cpu}, true));
  EXPECT_TRUE(is_withheld({Fate::crash}, true));
}

TEST_F(Proving, AHangThatACopyRepeatsGetsNoSecondWait) {
  plan.origin = Plan::Origin::cached;
  EXPECT_TRUE(is_withheld({Fate::hang, Fate::cpu}, true,
                          cause::hung{.call = "", .words = "", .milliseconds = ""}));
}

}  // namespace
}  // namespace cleat
