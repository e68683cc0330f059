// Random drivers and programs on Cleat and on ocl-icd. CLEAT_TEST_SEEDS=FIRST,COUNT runs others.
#include "harness/real_drivers.h"
#include "harness/seeded.h"

namespace harness {
namespace {

class Sequence : public Dice {
 public:
  Sequence(Machine& machine, unsigned seed) : Dice(seed), machine_(machine) {}

  // Each is healthy in some programs.
  Options some_driver() {
    Options options = {"no_journal=1", "named=clGetPlatformInfo",
                       "gpus=" + pick({"0", "0", "1", "2"}), "cpus=" + pick({"0", "1", "1"})};
    if (one_in(4)) return options;
    options.push_back(pick({"fault_if=FAKE_TROUBLE", "fault_if_empty=CUDA_VISIBLE_DEVICES",
                            "fault_unless_files=100", "fault_unless_symbol=helper_at_once",
                            "fault_unless_ignored=13"}));
    const std::string kind =
        pick({"segfault", "abort", "exit", "empty", "empty", "close_descriptors"});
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

  // Sets the variables of a healthy host, and returns its command.
  Strings some_host(const fs::path& namesake) {
    const std::string sanitizer = pick({"", "", "", "", "_with_asan", "_with_tsan"});
    Strings command = {target().program("varied_host" + sanitizer)};
    machine_.set("LD_PRELOAD", sanitizer.empty()
                                   ? pick({"", "", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"})
                                   : "");
    machine_.set("SOME_SCHEDULER_JOB", std::to_string(below(1000)));
    const auto moment = [&] { return std::to_string(below(one_in(2) ? 2'000 : 30'000)); };
    // A child of the host's own would be seen by the other two.
    const Strings about_children =
        one_in(3) ? Strings{"fork=" + moment()} : Strings{"reaper", "waiter"};
    if (one_in(2)) command.push_back("open=" + target().library("file_keeper").string());
    Strings traits = {"share=" + namesake.string(),
                      "threads",
                      "held_locks",
                      "fork_handlers",
                      "shared_heap",
                      "connection",
                      "unforked_memory",
                      "r_debug",
                      "busy_linker=" + target().library("deep").string(),
                      "timer=" + moment(),
                      "racer=" + moment()};
    traits.insert(traits.end() - 1, about_children.begin(), about_children.end());
    for (const auto& trait : traits) {
      if (one_in(3)) command.push_back(trait);
    }
    if (one_in(8)) command.push_back("cancel=" + moment());
    // First, so that every thread is in it. A sanitizer starts its symbolizer.
    if (sanitizer.empty() && about_children.size() == 2 && one_in(3)) {
      command.insert(command.begin() + 1, "sandbox");
    }
    return command;
  }

 private:
  Machine& machine_;
};

TEST(Differential, EveryDeviceThatOclIcdOffersIsOfferedInOneOrderColdAndWarm) {
  const auto all = seeds(60);
  const size_t count = all.size();
  Machine machine;
  const std::vector drivers = {machine.install("a"), machine.install("b"), machine.install("c")};
  size_t compared = 0;
  for (const unsigned seed : all) {
    if (HasFailure()) break;
    SCOPED_TRACE("seed " + std::to_string(seed));
    Sequence sequence(machine, seed);
    fs::remove_all(machine.cache);
    fs::remove_all(machine.root / "output");
    std::vector<Options> options;
    for (const auto& driver : drivers) {
      driver.configure(options.emplace_back(sequence.some_driver()));
    }
    const std::string mode = sequence.pick({"auto", "auto", "on-crash", "off"});
    for (int program = 0; program < 4; ++program) {
      const Strings command = sequence.some_program();
      const auto run_on = [&](const fs::path& folder, const std::string& probe) {
        machine.set("LD_LIBRARY_PATH", folder);
        machine.set("CLEAT_PROBE", probe);
        return machine.execute(command);
      };
      if (sequence.one_in(3)) {  // an earlier run was interrupted
        drivers[0].configure(
            fault("kill", sequence.pick({"constructor", "device_ids"}), {"fault_where=app"}));
        run_on(machine.app, mode);
        drivers[0].configure(options[0]);
      }
      const Story shared = run_on(machine.app, mode);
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
  std::printf("%zu sequences, %zu programs compared\n", count, compared);
}

// Cleat may have a crashing driver besides, which must make no difference either.
TEST(Differential, EveryHostThatRunsOnOclIcdPrintsAndWritesTheSameColdAndWarm) {
  const auto all = seeds(60);
  const size_t count = all.size();
  Machine machine;
  const auto named = [&](const char* kind, const fs::path& path) {
    machine.tool(
        {"patchelf", "--set-soname", path.filename(), Machine::copy(target().library(kind), path)});
    return path;
  };
  const Options healthy = {"no_journal=1", "named=clGetPlatformInfo", "calls_host=constructor"};
  const Fake gpu = machine.install("gpu", healthy, "fake_driver_with_helper");
  named("helper", gpu.folder() / "libLLVM-15.so.1");
  machine.tool({"patchelf", "--replace-needed", "libhelper.so", "libLLVM-15.so.1", gpu.library});
  gpu.configure({healthy[0], healthy[1], healthy[2], "gpus=2", "cpus=0"});
  machine.install("cpu", healthy);
  const fs::path namesake = named("helper_newer", machine.root / "host/libLLVM-14.so.1");
  const Fake bad = machine.place("bad");
  // In a folder of its own, since the system's has a real LLVM.
  const fs::path ocl_icd =
      Machine::copy(system_library("libOpenCL.so.1"), machine.root / "ocl-icd/libOpenCL.so.1");
  machine.set("ASAN_OPTIONS", "detect_leaks=0");  // ocl-icd frees nothing
  machine.set("TSAN_OPTIONS", "report_bugs=0");   // it cannot see the loaders' own locks

  const auto take_programs_files = [&] {
    std::map<std::string, std::string> files;
    for (const char* name : {"program.log", "program.pid"}) {
      if (fs::exists(machine.root / name)) files[name] = read_file(machine.root / name);
      fs::remove(machine.root / name);
    }
    return files;
  };

  size_t compared = 0;
  size_t with_files = 0;
  for (const unsigned seed : all) {
    if (HasFailure()) break;
    Sequence sequence(machine, seed);
    fs::remove_all(machine.cache);
    fs::remove(machine.vendors / "bad.icd");
    Strings command = sequence.some_host(namesake);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + machine.variables["LD_PRELOAD"] + " " +
                 PrintToString(command));
    machine.set("LD_LIBRARY_PATH", ocl_icd.parent_path());
    // ocl-icd lets a thread be cancelled inside a driver's start, and may never recover.
    Strings uncancelled = command;
    std::erase_if(uncancelled, [](const auto& word) { return word.starts_with("cancel="); });
    const Story theirs = machine.execute(uncancelled);
    ASSERT_THAT(theirs.lines(), Not(Contains("answered by Cleat")));
    const auto their_files = take_programs_files();
    if (theirs.status != 0 || theirs.computed().size() != 3) continue;
    ++compared;
    with_files += their_files.empty() ? 0 : 1;

    const std::string mode = sequence.pick({"", "", "on-crash", "off"});
    write_file(machine.vendors / "cleat.conf", "CLEAT_PROBE=" + mode);
    const bool is_sandboxed = std::ranges::count(command, "sandbox") != 0;
    const bool with_bad = mode.empty() && !is_sandboxed && sequence.one_in(2);
    if (with_bad) machine.register_library("bad", bad.library);
    bad.configure(fault(sequence.pick({"segfault", "abort", "exit", "throw"}),
                        sequence.pick({"constructor", "platform_ids", "device_ids"}),
                        {healthy[0]}));
    machine.set("LD_LIBRARY_PATH", machine.app);
    for (const char* start : {"cold", "warm"}) {
      const Story ours = machine.execute(command);
      EXPECT_EQ(ours.out, theirs.out + "answered by Cleat\n") << start << "\n" << ours.log;
      EXPECT_EQ(take_programs_files(), their_files) << start;
      EXPECT_THAT(lines_of(ours.log), SizeIs(lines_of(theirs.log).size() + (with_bad ? 1 : 0)))
          << start;
    }
  }
  EXPECT_GE(compared, count * 3 / 4);
  EXPECT_GE(with_files, count / 4);
  std::printf("%zu hosts, %zu compared\n", count, compared);
}

}  // namespace
}  // namespace harness
