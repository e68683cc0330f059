// How the cache keys, expires and renews its entries; and how endings add up.
#include "guard/cache/cache.h"

#include <deque>

#include "guard/policy/doubts.h"
#include "harness/machine.h"

namespace cleat {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Kind = Cache::Kind;

struct Caching : testing::Test {
  // A login of its own, in the one home.
  Cache& session(const std::string& name) {
    fs::create_directories(machine.root / name);
    Settings& own = settings.emplace_back();
    own.environment.set("HOME", machine.root.string());
    own.environment.set("XDG_RUNTIME_DIR", (machine.root / name).string());
    own.environment.set("TMPDIR", (machine.root / "cron").string());
    Findings findings;
    return caches.emplace_back(own, findings);
  }

  static void age(const fs::path& file, std::chrono::seconds by) {
    fs::last_write_time(file, fs::last_write_time(file) - by);
  }

  harness::Machine machine;
  std::deque<Settings> settings;
  std::deque<Cache> caches;
  Cache& cache = session("login");
  const Cache::Key key{Kind::pass, "key"};
};

TEST_F(Caching, AnEntryHoldsUntilItIsOldOrAFileChanges) {
  const fs::path file = machine.root / "library";
  harness::write_file(file, "one");
  cache.keep(key, 7, {60, watch_files({file})});
  EXPECT_EQ(cache.recall<int>(key), 7);
  EXPECT_EQ(cache.recall<int>({Kind::plan, "key"}), std::nullopt);
  for (const auto by : {61s, -122s}) {
    age(cache.path_of(key), by);
    EXPECT_EQ(cache.recall<int>(key), std::nullopt);
  }
  cache.keep(key, 8, {60, watch_files({file})});
  harness::write_file(file, "another");
  EXPECT_EQ(cache.recall<int>(key), std::nullopt);
  EXPECT_EQ(cache.find<int>(key)->value, 8);
}

TEST_F(Caching, WhatLastsIsSeenByTheNextLoginAndThenNeedsNoHome) {
  cache.keep_lasting(key, 7, {});
  Cache& next = session("next");
  EXPECT_EQ(next.recall<int>(key), std::nullopt);
  EXPECT_EQ(next.recall_lasting<int>(key), 7);
  fs::remove_all(machine.root / ".cache");
  EXPECT_EQ(session("next").recall_lasting<int>(key), 7);
}

TEST_F(Caching, RenewingForgetsAllButTheEndingsInEverySessionThatItKnows) {
  Cache& cron = session("cron");
  settings.back().environment.set("XDG_RUNTIME_DIR", "");
  Findings findings;
  cron = Cache(settings.back(), findings);
  for (const Kind kind : {Kind::plan, Kind::pass, Kind::hang, Kind::doubts, Kind::endings}) {
    for (Cache* each : {&cache, &cron}) each->keep_lasting({kind, "key"}, 7, {});
    cache.renew();
    for (Cache* each : {&cache, &cron}) {
      EXPECT_EQ(each->recall_lasting<int>({kind, "key"}).has_value(), kind == Kind::endings);
    }
  }
}

struct Counting : testing::Test {
  // `ranks` processes begin together, and are swept up by the next start.
  void run(size_t call, bool gets_through, int ranks = 1) {
    LeftMarker marker{.program = "/bin/program", .began = ++clock};
    (gets_through ? marker.got_through : marker.ended_in).push_back({{"a.icd", "liba"}, call});
    const uint64_t swept_at = ++clock;
    while (ranks-- > 0) count_endings(marker, swept_at, endings, doubts);
  }

  uint64_t clock = 0;
  Endings endings;
  Doubts doubts;
};

TEST_F(Counting, OneEndingWhileADriverLoadsIsADoubtForEveryProgram) {
  run(slot::clGetPlatformIDs, false);
  ASSERT_THAT(doubts, testing::SizeIs(2));
  EXPECT_TRUE(scope_of(doubts[1])->is_for_all_programs());
  for (const auto& doubt : doubts) EXPECT_EQ(reach_of(doubt), Reach::listing);
}

TEST_F(Counting, InALaterCallItTakesTwoInARowAndRanksCountAsOne) {
  run(slot::clBuildProgram, false, 8);
  run(slot::clBuildProgram, true);
  run(slot::clBuildProgram, false);
  run(slot::clCreateContext, false);
  EXPECT_THAT(doubts, testing::IsEmpty());
  run(slot::clBuildProgram, false);
  ASSERT_THAT(doubts, testing::SizeIs(1));
  EXPECT_EQ(scope_of(doubts[0])->program, "program");
}

}  // namespace
}  // namespace cleat
