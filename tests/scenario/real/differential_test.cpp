// Random drivers and programs on Cleat and on ocl-icd. CLEAT_TEST_SEEDS=FIRST,COUNT runs others.
#include <random>

#include "harness/real_drivers.h"

namespace harness {
namespace {

class Sequence {
 public:
  Sequence(Machine& machine, unsigned seed) : machine_(machine), random_(seed) {}

  // Each is healthy in some programs.
  Options some_driver() {
    Options options = {"no_journal=1", "named=clGetPlatformInfo",
                       "gpus=" + pick({"0", "0", "1", "2"}), "cpus=" + pick({"0", "1", "1"})};
    if (one_in(4)) return options;
    options.push_back(pick({"fault_if=FAKE_TROUBLE", "fault_if_empty=CUDA_VISIBLE_DEVICES",
                            "fault_unless_files=100", "fault_unless_symbol=helper_at_once",
                            "fault_unless_ignored=13", "fault_where=child"}));
    const std::string kind =
        pick({"segfault", "abort", "exit", "kill", "empty", "empty", "close_descriptors"});
    return fault(kind, pick({"constructor", "platform_ids", "platform_info", "device_ids"}),
                 options);
  }

  // Sets the variables of a program, and returns its command.
  Strings some_program() {
    for (const char* name : {"FAKE_TROUBLE", "CUDA_VISIBLE_DEVICES"}) {
      machine_.unset(name);
      if (one_in(3)) machine_.set(name, pick({"", "0"}));
    }
    const std::string shell =
        std::string(one_in(3) ? "ulimit -n 64; " : "") + (one_in(3) ? "" : "trap '' PIPE; ");
    Strings command = {"sh", "-c", shell + "ulimit -c 0; exec \"$@\"", "sh",
                       target().program("client")};
    if (!one_in(3)) command.push_back("share " + target().library("helper").string());
    command.insert(command.end(), {"devices", "clUnloadCompiler"});
    return command;
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

 private:
  std::string pick(const Strings& choices) { return choices[random_() % choices.size()]; }

  Machine& machine_;
  std::mt19937 random_;
};

TEST(Differential, EveryDeviceThatOclIcdOffersIsOfferedInOneOrderColdAndWarm) {
  unsigned first = 0;
  unsigned count = 60;
  std::sscanf(own_variable("CLEAT_TEST_SEEDS").c_str(), "%u,%u", &first, &count);
  Machine machine;
  const std::vector drivers = {machine.install("a"), machine.install("b"), machine.install("c")};
  size_t compared = 0;
  for (unsigned seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Sequence sequence(machine, seed);
    fs::remove_all(machine.cache);
    fs::remove_all(machine.root / "output");
    for (const auto& driver : drivers) driver.configure(sequence.some_driver());
    for (int program = 0; program < 4; ++program) {
      const Strings command = sequence.some_program();
      const auto run_on = [&](const fs::path& folder, const char* probe) {
        machine.set("LD_LIBRARY_PATH", folder);
        machine.set("CLEAT_PROBE", probe);
        return machine.execute(command);
      };
      const Story shared = run_on(machine.app, "auto");
      ASSERT_THAT(shared.lines(), Contains("answered by Cleat"));
      const Story theirs = run_on(system_library(""), "auto");
      ASSERT_THAT(theirs.lines(), Not(Contains("answered by Cleat")));
      // Where a driver takes the program down, ocl-icd offers nothing, and Cleat need not survive
      // it on a plan from a luckier program.
      if (theirs.after("clUnloadCompiler").empty()) continue;
      ++compared;
      EXPECT_THAT(shared.after("device "), UnorderedElementsAreArray(theirs.after("device ")));
      const Story uncached = run_on(machine.app, "always");
      EXPECT_EQ(shared.after("device "), uncached.after("device ")) << uncached.log;
    }
  }
  EXPECT_GE(compared, count);
  std::printf("%u sequences, %zu programs compared\n", count, compared);
}

}  // namespace
}  // namespace harness
