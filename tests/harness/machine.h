// A scratch machine for one scenario: its own folders, drivers, variables and copy of Cleat.
#pragma once

#include <gmock/gmock.h>

#include "harness/process.h"
#include "harness/target.h"

// CI must run everything, so there a missing prerequisite is a failure.
#define SKIP_UNLESS(condition, why)                      \
  if (!(condition)) {                                    \
    ASSERT_EQ(harness::own_variable("CI"), "") << (why); \
    GTEST_SKIP() << (why);                               \
  }

namespace harness {

using namespace testing;

// Settings of a fake, such as "gpus=1". The fakes' sources list the keys.
using Options = Strings;

inline Options fault(const std::string& kind, const std::string& step, Options more = {}) {
  more.insert(more.end(), {"fault=" + kind, "fault_in=" + step});
  return more;
}

struct Fake {
  // This does not touch the library, so a cached plan does not notice.
  void configure(const Options& options) const;
  // What it wrote down, in the application or in children.
  Strings did_in_app() const { return journal("app "); }
  Strings did_in_children() const { return journal("child "); }
  // How many children have loaded it.
  size_t children() const { return journal("child constructor").size(); }
  // The API calls in the application since the client's last `use`.
  Strings calls() const;
  Strings journal(const std::string& prefix) const;
  fs::path folder() const { return library.parent_path(); }
  std::string spelled() const { return target().spell(library); }

  std::string name;
  fs::path library;
};

struct Story : Finished {
  Strings platforms() const { return after("platform "); }
  Strings devices() const { return after("device "); }
  Strings computed() const { return after("computed "); }
  // From the JSON in the output, which must be valid. Values other than strings come as JSON.
  std::string json(const std::string& pointer) const;
  // A field of the driver with this name, such as "status" or "platforms/0/name".
  std::string driver(const std::string& name, const std::string& field) const;
  // The remedy of the first driver or note whose reason has these words.
  std::string remedy_for(const std::string& words) const;
};

class Machine {
 public:
  Machine();
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  // Copies a fake into a folder of its own.
  Fake place(const std::string& name, const Options& options = {},
             const std::string& kind = "fake_driver") const;
  // As place(), and registers it in vendors/NAME.icd.
  Fake install(const std::string& name, const Options& options = {},
               const std::string& kind = "fake_driver") const;
  void register_library(const std::string& name, const fs::path& library) const;
  // With its helper, on Windows.
  static void place_loader(const fs::path& folder);
  // Copies a file of the build, with any folders it needs.
  static fs::path copy(const fs::path& from, const fs::path& to);

  void set(const std::string& name, const std::string& value) { variables[name] = value; }
  void set_paths(const std::string& name, const std::vector<fs::path>& paths);
  void unset(const std::string& name) { variables.erase(name); }
  // Sets the variables that a remedy names, as a shell would read them, or else unsets the one that
  // it says to. A comment that starts with "Follows:" names the causes whose remedies a test
  // applies.
  void follow(const std::string& remedy);
  // Linux: the folders go to the front of LD_LIBRARY_PATH.
  void search_first(const fs::path& folder);

  // Runs the client. It must end well, and Cleat must have answered.
  Story run(const Strings& commands) const { return run_client("client", commands); }
  Story run_client(const std::string& name, const Strings& arguments = {}) const;
  Story cleat(const Strings& arguments = {}) const {
    return {start_built("cleat", arguments).wait()};
  }
  Process start_built(const std::string& name, const Strings& arguments) const;
  // Any program, with this machine's variables.
  Story execute(const Strings& command) const { return {Process(command, variables, root).wait()}; }
  // A tool such as patchelf, with the test's own variables. It must succeed.
  Finished tool(const Strings& command) const;

  // CLEAT_CACHE_DIR holds two: this login's, which is the first, and the lasting one.
  std::vector<fs::path> cached_plans() const;
  fs::path cached_plan() const { return cached_plans().at(0); }

  // Cleat then takes its usual folders. The one that root's check writes is not the real one.
  void use_usual_cache();
  // The same, with a runtime folder for that login.
  void log_in(const std::string& session);

  const fs::path root;
  const fs::path app = root / "app";  // holds the loader
  const fs::path vendors = root / "vendors";
  const fs::path cache = root / "cache";
  Variables variables;
};

// What an exception skips on its way out of a fake cannot be freed.
inline void allow_fakes_to_throw(Machine& machine) {
  machine.set("ASAN_OPTIONS", "detect_leaks=0");
}

// In a 32-bit MinGW DLL with its own runtime, no C++ exception can leave the DLL. Microsoft's can.
inline std::string exception_that_can_leave(const std::string& kind) {
  return target().is_32_bit_windows ? "throw_foreign" : kind;
}

Story expect_cleat_answered(const Finished& finished);

}  // namespace harness
