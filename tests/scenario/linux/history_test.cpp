// Whatever has happened before, healthy drivers are listed as with an empty cache.
// CLEAT_TEST_SEEDS=FIRST,COUNT runs other histories.
#include "harness/seeded.h"

namespace harness {
namespace {

class History {
 public:
  explicit History(unsigned seed) : dice_(seed) {
    machine_.log_in("first");
    for (const char* name : {"a", "b", "c"}) {
      healthy_[name] = some_devices();
      drivers_.push_back(machine_.install(name, healthy_[name]));
    }
  }

  // Returns what it was.
  std::string add_event() {
    const Fake& driver = drivers_[dice_.below(drivers_.size())];
    Options& healthy = healthy_[driver.name];
    const std::string event = dice_.pick(
        {"crash", "crash", "kill", "check", "update", "hardware", "other program", "login"});
    machine_.set("CLEAT_PROBE", dice_.pick({"auto", "auto", "on-crash"}));
    if (event == "update" || event == "hardware") healthy = some_devices();
    if (event == "update") machine_.install(driver.name);
    if (event == "login") machine_.log_in("login" + std::to_string(dice_.below(3)));
    if (event == "other program") machine_.start_built("fallback", {}).wait();
    if (event == "crash" || event == "kill" || event == "check") {
      driver.configure(some_trouble(event, healthy));
      for (size_t starts = 1 + dice_.below(3); starts > 0; --starts) {
        machine_.start_built("client", {event == "check" ? "check" : "kernels_everywhere"}).wait();
      }
    }
    driver.configure(healthy);
    return event + " of " + driver.name;
  }

  void compare() {
    const Story with_history = machine_.run({"list", "devices"});
    machine_.set("CLEAT_CACHE_DIR", machine_.cache);
    fs::remove_all(machine_.cache);
    const Story without = machine_.run({"list", "devices"});
    machine_.unset("CLEAT_CACHE_DIR");
    EXPECT_EQ(with_history.out, without.out);
    EXPECT_EQ(with_history.log, "");
  }

 private:
  Options some_devices() {
    return {"no_journal=1", "numbered=1", "gpus=" + dice_.pick({"0", "0", "1", "2"}),
            "cpus=" + dice_.pick({"0", "1", "1"})};
  }

  Options some_trouble(const std::string& event, Options options) {
    const std::string step =
        dice_.pick({"constructor", "platform_ids", "device_ids", "context", "build", "build"});
    if (event == "kill") return fault("kill", step, options);
    options.push_back(dice_.pick({"", "", "fault_where=app", "fault_where=child", "fault_on_gpu=1",
                                  "wrong_result=1", "build_error=-11"}));
    return fault(dice_.pick({"segfault", "abort", "exit", "empty", "slow"}), step, options);
  }

  Dice dice_;
  Machine machine_;
  std::vector<Fake> drivers_;
  std::map<std::string, Options> healthy_;
};

TEST(Histories, HealthyDriversAreListedAsWithAnEmptyCache) {
  for (const unsigned seed : seeds(target().sanitized ? 4 : 25)) {
    History history(seed);
    Dice dice(~seed);
    std::string events = "seed " + std::to_string(seed);
    for (int round = 0; round < 3 && !HasFailure(); ++round) {
      for (size_t count = 1 + dice.below(3); count > 0; --count) {
        events += ", " + history.add_event();
      }
      SCOPED_TRACE(events);
      history.compare();
    }
  }
}

TEST(Histories, ContainerImagesThatShareTheCacheKeepApart) {
  Machine machine;
  const Fake driver = machine.install("good");
  const fs::path kept = machine.root / "good image";
  fs::rename(driver.library, kept);
  machine.install("good", fault("segfault", "build"));
  machine.run({"check"});
  fs::rename(kept, driver.library);
  driver.configure({});
  const size_t builds = driver.journal("child build").size();
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
  EXPECT_EQ(driver.journal("child build").size(), builds);
}

TEST(Histories, AnotherMachinesMarkerIsLeftAloneForAWeek) {
  Machine machine;
  machine.install("good");
  machine.run({"list"});
  const fs::path folder = machine.cached_plan().parent_path();
  const auto marker_aged = [&](int days) {
    fs::path file = folder / ("cleat-elsewhere-" + std::to_string(days) + ".marker");
    write_file(file, "of a process that may still run");
    fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::days(days));
    return file;
  };
  const fs::path recent = marker_aged(6);
  const fs::path stale = marker_aged(8);
  EXPECT_EQ(machine.run({"list"}).log, "");
  EXPECT_TRUE(fs::exists(recent));
  EXPECT_FALSE(fs::exists(stale));
}

}  // namespace
}  // namespace harness
