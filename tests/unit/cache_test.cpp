// How the cache keys, expires and renews its entries.
#include "guard/cache/cache.h"

#include <deque>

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

}  // namespace
}  // namespace cleat
