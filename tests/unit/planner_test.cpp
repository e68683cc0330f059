// The planner, on scripted drivers.
#include "rehearsal/plan.h"

#include "messages/wording.h"
#include "unit/scripted_runner.h"

namespace cleat {
namespace {

using testing::ElementsAre;

struct Planning : testing::Test {
  void add(const std::string& name, const Behaviour& behaviour) {
    runner.behaviours[name] = behaviour;
    DriverPlan& planned = drivers.emplace_back();
    planned.candidate = inputs.discovery.drivers.size();
    planned.request.name = planned.request.library = name;
    inputs.discovery.drivers.push_back(candidate_from_name("test", name));
  }

  // The load order, with the status of each driver that is withheld.
  Strings plan() {
    rehearse(runner, inputs, drivers);
    Strings lines;
    for (const auto& planned : drivers) {
      const auto status = name_of_status(message_for(planned.withheld).status);
      lines.push_back(planned.withheld ? concat({planned.request.name, " ", status})
                                       : planned.request.name);
    }
    return lines;
  }

  ScriptedRunner runner;
  Inputs inputs;
  std::vector<DriverPlan> drivers;
};

TEST_F(Planning, AnEmptyDriverIsTriedAloneOnlyInACheckOrIfNoneHasADevice) {
  add("a", always(Fate::cpu));
  add("b", after("a", Fate::empty));
  add("c", always(Fate::error));
  const auto untested = drivers;
  EXPECT_THAT(plan(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(runner.trials, 1);
  drivers = untested;
  rehearse(runner, inputs, drivers, true);
  EXPECT_EQ(drivers[0].request.name, "b");
  drivers = untested;
  runner.behaviours["a"] = always(Fate::empty);
  EXPECT_THAT(plan(), ElementsAre("b", "a", "c"));
}

TEST_F(Planning, HealthyDriversTakeOneTrial) {
  add("a", always(Fate::cpu));
  add("b", always(Fate::gpu));
  EXPECT_THAT(plan(), ElementsAre("a", "b"));
  EXPECT_EQ(runner.trials, 1);
}

TEST_F(Planning, DeathsGoLastAndErrorsStay) {
  add("a", always(Fate::crash));
  add("b", always(Fate::error));
  add("c", always(Fate::hang));
  add("d", always(Fate::cpu));
  EXPECT_THAT(plan(), ElementsAre("b", "d", "a crashed", "c hung"));
}

TEST_F(Planning, ADriverThatWorksOnlyFirstIsMoved) {
  add("a", always(Fate::cpu));
  add("b", always(Fate::cpu));
  add("c", after("b", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("c", "a", "b"));
  EXPECT_THAT(drivers[0].repairs.at(0).facts, ElementsAre("b"));
}

TEST_F(Planning, OfTwoThatDieTogetherTheFirstWithADeviceIsKept) {
  add("a", after("b", Fate::crash, Fate::empty));
  add("b", after("a", Fate::crash));
  add("c", after("d", Fate::crash));
  add("d", after("c", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("b", "c", "a clash", "d clash"));
}

TEST_F(Planning, OfTwoThatDieTogetherTheOneWithAGpuIsKept) {
  add("a", after("b", Fate::crash));
  add("b", after("a", Fate::crash, Fate::gpu));
  add("c", after("d", Fate::crash, Fate::gpu));
  add("d", after("c", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("b", "c", "a clash", "d clash"));
}

TEST_F(Planning, AnErrorOrAnEmptyListIsNoClash) {
  add("a", after("b", Fate::empty));
  add("b", after("a", Fate::error));
  EXPECT_THAT(plan(), ElementsAre("a", "b"));
}

TEST_F(Planning, ManyDeathsCostLoadsInProportion) {
  for (int index = 0; index < 80; ++index) {
    add(decimal(index), always(index % 2 == 0 ? Fate::cpu : Fate::crash));
  }
  EXPECT_THAT(plan(), testing::Contains(testing::EndsWith("crashed")).Times(40));
  EXPECT_EQ(runner.loads, 160);
}

TEST_F(Planning, StrictModeMovesNothing) {
  inputs.settings.strict = true;
  add("a", always(Fate::cpu));
  add("b", after("a", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("a", "b clash"));
}

TEST_F(Planning, WithoutChildrenNothingIsHeldAgainstADriver) {
  runner.most_trials = 0;
  add("a", always(Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("a"));
  EXPECT_FALSE(drivers[0].rehearsed);
}

}  // namespace
}  // namespace cleat
