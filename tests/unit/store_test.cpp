// How the store keys, expires, renews and forgets; and how markers add up.
#include "guard/cache/cache.h"

#include <deque>

#include "guard/cache/markers.h"
#include "harness/machine.h"

namespace cleat {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Kind = Store::Kind;
using testing::ElementsAre;

struct Storing : testing::Test {
  // A login of its own, in the one home.
  Store& session(const std::string& name) {
    fs::create_directories(machine.root / name);
    Settings& own = settings.emplace_back();
    own.environment.set("HOME", machine.root.string());
    own.environment.set("XDG_RUNTIME_DIR", (machine.root / name).string());
    own.environment.set("TMPDIR", (machine.root / "cron").string());
    Findings findings;
    return stores.emplace_back(own, findings);
  }

  static void age(const fs::path& file, std::chrono::seconds by) {
    fs::last_write_time(file, fs::last_write_time(file) - by);
  }

  harness::Machine machine;
  std::deque<Settings> settings;
  std::deque<Store> stores;
  Store& store = session("login");
  const Store::Key key{Kind::proof, "key"};
};

TEST_F(Storing, AnEntryHoldsUntilItIsOldOrAFileChanges) {
  const fs::path file = machine.root / "library";
  harness::write_file(file, "one");
  store.keep(key, 7, {60, watch_files({file})});
  EXPECT_EQ(store.recall<int>(key), 7);
  EXPECT_EQ(store.recall<int>({Kind::plan, "key"}), std::nullopt);
  for (const auto by : {61s, -122s}) {
    age(store.path_of(key), by);
    EXPECT_EQ(store.recall<int>(key), std::nullopt);
  }
  store.keep(key, 8, {60, watch_files({file})});
  harness::write_file(file, "another");
  EXPECT_EQ(store.recall<int>(key), std::nullopt);
  EXPECT_EQ(store.find<int>(key)->value, 8);
}

TEST_F(Storing, WhatLastsIsSeenByTheNextLoginAndThenNeedsNoHome) {
  store.keep_lasting(key, 7, {});
  Store& next = session("next");
  EXPECT_EQ(next.recall<int>(key), std::nullopt);
  EXPECT_EQ(next.recall_lasting<int>(key), 7);
  fs::remove_all(machine.root / ".cache");
  EXPECT_EQ(session("next").recall_lasting<int>(key), 7);
}

TEST_F(Storing, RenewingForgetsAllButTheEndingsInEverySessionThatItKnows) {
  Store& cron = session("cron");
  settings.back().environment.set("XDG_RUNTIME_DIR", "");
  Findings findings;
  cron = Store(settings.back(), findings);
  for (const Kind kind : {Kind::plan, Kind::retrial, Kind::proof, Kind::check, Kind::endings}) {
    for (Store* each : {&store, &cron}) each->keep_lasting({kind, "key"}, 7, {});
    store.renew();
    for (Store* each : {&store, &cron}) {
      EXPECT_EQ(each->recall_lasting<int>({kind, "key"}).has_value(), kind == Kind::endings);
    }
  }
}

struct Marking : Storing {
  // Markers that are never removed, as of processes that have died.
  void die_in(const char* call, uint32_t ranks = 1) {
    const Marks earlier = marks();
    for (uint32_t rank = 0; rank < ranks; ++rank) {
      markers.emplace_back(place, static_cast<uint32_t>(markers.size()))
          .set("a.icd", "liba", call, earlier);
    }
    ASSERT_TRUE(collect_markers(store, place));
  }

  Marks marks() { return marks_against(endings_of(store, "program"), "liba"); }

  const MarkerPlace place{store, "program"};
  std::deque<Marker> markers;
};

TEST_F(Marking, ACallThatReturnsLeavesNothing) {
  Marker(place, 0).set("a.icd", "liba", "clBuildProgram", {});
  EXPECT_FALSE(collect_markers(store, place));
}

TEST_F(Marking, OnlyStartsThatEndInOneCallAreInARowAndRanksCountAsOne) {
  die_in("clBuildProgram", 8);
  die_in("clCreateContext");
  EXPECT_EQ(marks().in_a_row, 1);
  die_in("clLinkProgram");
  EXPECT_EQ(marks().in_a_row, 2);
  EXPECT_EQ(marks_against(endings_of(store, "another"), "liba").in_a_row, 0);
}

TEST_F(Marking, ClearedMarksNoLongerCountAndStayInTheReport) {
  die_in("clBuildProgram");
  clear_marks(store, "program", "liba");
  EXPECT_EQ(marks().in_a_row, 0);
  EXPECT_THAT(recent_endings(store), ElementsAre(testing::Field(&Ending::call, "clBuildProgram")));
  die_in("clBuildProgram");
  EXPECT_EQ(marks().in_a_row, 1);
}

}  // namespace
}  // namespace cleat
