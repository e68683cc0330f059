// The planner, on scripted drivers.
#include "guard/rehearsal/planner.h"

#include "explain/messages/wording.h"
#include "harness/seeded.h"
#include "unit/scripted_runner.h"

namespace cleat {
namespace {

using testing::ElementsAre;

struct Planning : testing::Test {
  void add(const std::string& name, const Behaviour& behaviour) {
    runner.behaviours[name] = behaviour;
    inputs.discovery.drivers.push_back(candidate_from_name("test", name));
  }

  // The load order, with the status of each driver that has a fault.
  Strings plan(bool thorough = false) {
    drivers = rehearse(runner, inputs, thorough);
    std::multimap<size_t, size_t> by_position;
    for (size_t at = 0; at < drivers.size(); ++at) by_position.emplace(drivers[at].position, at);
    Strings lines;
    for (const auto& [position, at] : by_position) {
      const Finding& fault = drivers[at].fault;
      const std::string& name = inputs.discovery.drivers[at].name;
      lines.push_back(fault ? concat({name, " ", name_of_status(message_for(fault).status)})
                            : name);
    }
    return lines;
  }

  const PlanEntry& entry(size_t driver) const { return drivers.at(driver); }

  ScriptedRunner runner;
  Inputs inputs;
  Plan drivers;
};

TEST_F(Planning, AnEmptyDriverIsTriedAloneOnlyInACheckOrIfNoneHasADevice) {
  add("a", always(Fate::cpu));
  add("b", after("a", Fate::empty));
  add("c", always(Fate::error));
  EXPECT_THAT(plan(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(runner.children, 1);
  EXPECT_THAT(plan(true), ElementsAre("b", "a", "c"));
  runner.behaviours["a"] = always(Fate::empty);
  EXPECT_THAT(plan(), ElementsAre("b", "a", "c"));
}

TEST_F(Planning, ADriverWhoseListingALaterOneSpoilsIsListedBeforeThatIsOpened) {
  for (const Fate fate : {Fate::crash, Fate::empty}) {
    inputs.discovery.drivers.clear();
    add("a", always(Fate::cpu));
    add("b", first_listing_beside("d", fate));
    add("c", always(Fate::cpu));
    add("d", always(Fate::cpu));
    EXPECT_THAT(plan(true), ElementsAre("b", "a", "c", "d"));
    EXPECT_TRUE(entry(1).lists_at_once);
    EXPECT_THAT(entry(1).repairs.at(0).facts, ElementsAre("d"));
  }
}

TEST_F(Planning, ADriverThatDiesAnywayIsNotMistakenForPartOfAClash) {
  add("a", listing_beside("b", Fate::crash));
  add("b",
      [](const Moment& moment) { return moment.stage == Stage::count ? Fate::crash : Fate::cpu; });
  add("c", after("a", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("c", "a", "b crashed"));
}

TEST_F(Planning, ADriverThatARuleDeniesWinsNoClash) {
  Findings mistakes;
  inputs.rules = parse_rules("deny type=gpu reason=no", "file", mistakes);
  add("a", after("b", Fate::crash, Fate::gpu));
  add("b", after("a", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("b", "a"));
}

TEST_F(Planning, HealthyDriversTakeOneChild) {
  add("a", always(Fate::cpu));
  add("b", always(Fate::gpu));
  EXPECT_THAT(plan(), ElementsAre("a", "b"));
  EXPECT_EQ(runner.children, 1);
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
  EXPECT_THAT(entry(2).repairs.at(0).facts, ElementsAre("b"));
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

TEST_F(Planning, TwiceAsManyDeathsCostAboutTwiceAsManyLoads) {
  const auto loads_with = [&](int dead_drivers) {
    inputs.discovery.drivers.clear();
    runner.loads = 0;
    for (int index = 0; index < 2 * dead_drivers; ++index) {
      add(decimal(index), always(index % 2 == 0 ? Fate::cpu : Fate::crash));
    }
    EXPECT_THAT(plan(), testing::Contains(testing::EndsWith("crashed")).Times(dead_drivers));
    return runner.loads;
  };
  EXPECT_LT(loads_with(40), 3 * loads_with(20));
}

TEST_F(Planning, AHealthyDriverIsInThePlanWhateverTheOthersDoAlone) {
  for (const unsigned seed : harness::seeds(200)) {
    harness::Dice dice(seed);
    inputs.discovery.drivers.clear();
    Strings healthy;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      const auto fate = static_cast<Fate>(dice.below(6));
      add(name, always(fate));
      if (fate == Fate::cpu || fate == Fate::gpu) healthy.emplace_back(name);
    }
    EXPECT_THAT(plan(dice.one_in(2)), testing::IsSupersetOf(healthy)) << "seed " << seed;
  }
}

TEST_F(Planning, StrictModeMovesNothing) {
  inputs.settings.strict = true;
  add("a", always(Fate::cpu));
  add("b", after("a", Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("a", "b clash"));
}

TEST_F(Planning, WithoutChildrenNothingIsHeldAgainstADriver) {
  runner.most_children = 0;
  add("a", always(Fate::crash));
  EXPECT_THAT(plan(), ElementsAre("a"));
  EXPECT_FALSE(entry(0).was_rehearsed);
}

}  // namespace
}  // namespace cleat
