// The cleat command, and the example program.
#include <ctime>

#include "harness/machine.h"

namespace harness {
namespace {

TEST(Command, TheExitStatusSaysWhetherADeviceIsUsable) {
  Machine machine;
  EXPECT_EQ(machine.cleat().status, 1);
  EXPECT_EQ(machine.cleat({"check"}).status, 1);
  const auto driver = machine.install("driver", {"wrong_result=1"});
  EXPECT_EQ(machine.cleat().status, 0);
  EXPECT_EQ(machine.cleat({"check"}).status, 1);
  driver.configure({});
  EXPECT_EQ(machine.cleat({"check", "--json"}).status, 0);
  machine.set("CLEAT_PROBE", "off");
  EXPECT_THAT(machine.cleat({"check"}).out, StartsWith("The devices could not be checked."));
  for (const Strings& misuse : {Strings{"--colour"},
                                {"chekc"},
                                {"which"},
                                {"check", "extra"},
                                {"which", "no-such-program"}}) {
    const auto story = machine.cleat(misuse);
    EXPECT_EQ(story.status, 2) << misuse[0];
    EXPECT_NE(story.log, "");
  }
  EXPECT_THAT(machine.cleat({"--help"}).out,
              AllOf(HasSubstr("check"), HasSubstr("which"), HasSubstr("--json")));
  EXPECT_EQ(machine.cleat({"help"}).out, machine.cleat({"--help"}).out);
  EXPECT_THAT(machine.cleat({"help", "check"}).out, HasSubstr("--require"));
  EXPECT_THAT(machine.cleat({"help", "run"}).out, HasSubstr("--drivers"));
  EXPECT_THAT(machine.cleat({"--version"}).out, MatchesRegex("cleat [0-9.]+\n"));
}

TEST(Command, TheVerdictComesFirstAndFitsAScreen) {
  Machine machine;
  for (int index = 10; index < 50; ++index) {
    machine.install("idle" + std::to_string(index), {"cpus=0"});
    machine.register_library("gone" + std::to_string(index), machine.root / "gone.so");
  }
  machine.install("y-bad", fault("abort", "constructor"));
  machine.install("z-good");
  const auto brief = machine.cleat();
  EXPECT_THAT(brief.lines().at(0), StartsWith("OpenCL is available"));
  EXPECT_THAT(brief.lines(), SizeIs(Le(24)));
  EXPECT_THAT(brief.out, AllOf(HasSubstr("z-good device"), HasSubstr("SIGABRT"),
                               HasSubstr("more, which the verbose report lists")));
  EXPECT_EQ(brief.log, "");
  EXPECT_THAT(
      machine.cleat({"--verbose"}).out,
      AllOf(HasSubstr("idle49.icd"), HasSubstr("load time: "),
            HasSubstr("Searched:\n  " + machine.vendors.string()), HasSubstr("CLEAT_CACHE_DIR=")));
}

TEST(Command, CheckAllFailsForAnyFaultButNotForADriverWithoutHardware) {
  Machine machine;
  machine.install("good");
  machine.install("idle", {"cpus=0"});
  const auto healthy = machine.cleat({"check", "--all", "--json"});
  EXPECT_EQ(healthy.status, 0);
  EXPECT_EQ(healthy.json("/system/host"), machine.tool({"uname", "-n"}).lines().at(0));
  EXPECT_NEAR(std::stod(healthy.json("/time")), static_cast<double>(std::time(nullptr)), 600);
  for (const Options& options :
       {fault("abort", "constructor"), Options{"wrong_result=1"},
        fault("abort", "build", {"gpus=1", "fault_on_gpu=1"}), fault("hang", "exit")}) {
    machine.install("bad", options);
    const auto story = machine.cleat({"check", "--all", "--json"});
    EXPECT_EQ(story.status, 1) << options.back();
    EXPECT_EQ(story.json("/faulty_drivers"), R"(["bad.icd"])");
  }
}

TEST(Command, ThousandsOfBadTermsGiveAFewWarningsAndACount) {
  Machine machine;
  machine.install("good");
  std::string terms = "cpu";
  for (int at = 0; at < 3000; ++at) terms += ",gpu:x" + std::to_string(at);
  machine.set("CLEAT_DEVICES", terms);
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_THAT(lines_of(story.log), AllOf(SizeIs(11), Contains(HasSubstr("2990 more"))));
}

TEST(Command, ChatterDoesNotSpoilTheJson) {
  Machine machine;
  machine.install("loud", {"chatter=1"});
  const auto story = machine.cleat({"--json"});
  EXPECT_THAT(story.out, AllOf(StartsWith("{"), EndsWith("}\n")));
  EXPECT_EQ(story.driver("loud.icd", "status"), "ok");
}

TEST(Command, ColourIsForTerminalsOnly) {
  Machine machine;
  machine.install("good");
  EXPECT_THAT(machine.cleat().out, Not(HasSubstr("\x1B")));
  const Strings on_a_terminal = {"script", "--quiet", "--command", machine.app / "cleat",
                                 "/dev/null"};
  EXPECT_THAT(machine.execute(on_a_terminal).out, HasSubstr("mOpenCL is available"));
  machine.set("NO_COLOR", "1");
  EXPECT_THAT(machine.execute(on_a_terminal).out,
              AllOf(HasSubstr("good.icd"), Not(HasSubstr("\x1B"))));
}

TEST(Command, ASlowCheckSaysWhatItIsWaitingFor) {
  Machine machine;
  machine.install("slow", fault("slow", "build", {"delay_ms=2000"}));
  const auto story = machine.cleat({"check"});
  EXPECT_THAT(story.log, HasSubstr("cleat: waiting for slow.icd"));
  EXPECT_THAT(story.out, StartsWith("OpenCL works"));
}

TEST(Command, ItUsesItsOwnLibraryWhateverTheSearchPathHolds) {
  Machine machine;
  machine.search_first(
      Machine::copy(target().library("helper"), machine.root / "other/libOpenCL.so.1")
          .parent_path());
  EXPECT_EQ(machine.cleat({"--json"}).json("/loader/path"), machine.app / "libOpenCL.so.1");
}

TEST(Command, ItSaysWhatACondaEnvironmentsProgramsGetUnlessItIsBundled) {
  Machine machine;
  machine.install("good");
  machine.unset("LD_LIBRARY_PATH");
  const fs::path prefix = machine.root / "env";
  machine.set("CONDA_PREFIX", prefix);
  machine.set("OPENCL_VENDOR_PATH", machine.vendors);
  machine.unset("OCL_ICD_VENDORS");
  write_file(prefix / "etc/OpenCL/vendors/own.icd", "libown.so");
  const auto notes = [&] {
    return machine.execute({target().program("cleat"), "--json"}).json("/notes");
  };
  EXPECT_THAT(notes(), HasSubstr("the system's loader and drivers, and not its own own.icd"));
  const fs::path loader = Machine::copy(target().library("helper"), prefix / "lib/libOpenCL.so.1");
  EXPECT_THAT(notes(), HasSubstr("its own loader, " + loader.string() + ", and only own.icd"));
  Machine::copy(target().loader, loader);
  EXPECT_THAT(notes(), HasSubstr("its own Cleat, " + loader.string() + ", with own.icd and"));
  EXPECT_THAT(machine.cleat().out, AllOf(Not(HasSubstr("cleat run")), Not(HasSubstr("conda"))));
}

TEST(Command, WhichFollowsTheSearchPathWithoutRunningTheProgram) {
  Machine machine;
  const auto driver = machine.install("good");
  const auto story = machine.cleat({"which", "--json", target().program("client")});
  EXPECT_EQ(story.status, 0);
  EXPECT_EQ(story.json("/loader"), machine.app / "libOpenCL.so.1");
  EXPECT_EQ(story.json("/is_cleat"), "true");
  EXPECT_THAT(driver.journal(""), IsEmpty());
  EXPECT_THAT(machine.cleat({"which", "sh"}).out, HasSubstr("does not link an OpenCL loader"));
  write_file(machine.root / "script", "echo\n");
  EXPECT_THAT(machine.cleat({"which", "./script"}).log, HasSubstr("Name its interpreter"));
}

TEST(Command, WhichListsWhatAnOlderLoaderLacks) {
  Machine machine;
  const fs::path old = Machine::copy(target().library("fake_driver_with_api_names"),
                                     machine.root / "old/libOpenCL.so.1");
  const fs::path program = Machine::copy(target().program("client"), machine.root / "program");
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/old", program});
  const auto story = machine.cleat({"which", program});
  EXPECT_EQ(story.status, 1);
  EXPECT_THAT(story.out, AllOf(HasSubstr("gets " + old.string() + " (not Cleat)"),
                               HasSubstr("  clCreateCommandQueueWithProperties@OPENCL_2.0\n"),
                               Not(HasSubstr("clGetPlatformInfo")),
                               HasSubstr("LD_PRELOAD=" + machine.app.string())));
}

TEST(Command, WhichAdvisesNothingThatLosesAnEnvironmentsDrivers) {
  Machine machine;
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "own");
  write_file(machine.root / "env/etc/OpenCL/vendors/own.icd", machine.place("own").spelled());
  Machine::copy(target().library("fake_driver_with_api_names"),
                machine.root / "env/lib/libOpenCL.so.1");
  const fs::path program = Machine::copy(target().program("client"), machine.root / "env/bin/app");
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program});
  EXPECT_THAT(machine.cleat({"which", program}).out,
              AllOf(HasSubstr("cleat run"), Not(HasSubstr("LD_PRELOAD"))));
  EXPECT_THAT(machine.cleat({"run", program, "list"}).platforms(), ElementsAre("own"));
}

TEST(Command, TheHelpOffersAGlobOnlyWhereOneWorks) {
  Machine machine;
  machine.install("good");
  for (const char* command : {"check", "devices"}) {
    const bool is_offered =
        machine.cleat({command, "--help"}).out.find("glob") != std::string::npos;
    EXPECT_EQ(machine.cleat({command, "--for", "cl*"}).status == 0, is_offered) << command;
  }
}

TEST(Command, EachHelpGivesItsOwnUsageAndExitStatus) {
  const Machine machine;
  const std::vector<std::array<std::string, 3>> cases = {
      {"check", "", "demands"},          {"devices", "", "usable"},
      {"run", ".*PROGRAM.*ARGS", "127"}, {"which", ".*PROGRAM", "loader"},
      {"prefer", ".*TERM", "rule"},      {"hide", ".*TERM", "rule"},
      {"rules", "", "your rules"},       {"bundle", ".*DIR", "folder"}};
  for (const auto& [command, usage, status] : cases) {
    EXPECT_THAT(
        machine.cleat({command, "--help"}).lines(),
        IsSupersetOf({ContainsRegex(std::string("^Usage: cleat ").append(command).append(usage)),
                      ContainsRegex("^Exit status: .*" + status)}));
  }
}

TEST(Example, ItTakesADeviceThatWorks) {
  Machine machine;
  const auto bad = machine.install("bad", fault("abort", "build", {"gpus=1"}));
  const auto good = machine.install("good");
  EXPECT_THAT(machine.start_built("fallback", {}).wait().out, EndsWith("by OpenCL\n"));
  EXPECT_THAT(good.did_in_app(), Contains("build"));
  EXPECT_THAT(bad.did_in_app(), Not(Contains("build")));
}

TEST(Example, ItLogsTheReportAndFallsBackIfNoDeviceWorks) {
  Machine machine;
  const auto driver = machine.install("bad", fault("segfault", "build"));
  const auto story = machine.start_built("fallback", {}).wait();
  EXPECT_THAT(story.lines(), ElementsAre("The sum of the squares is 333833500, by the fallback"));
  EXPECT_THAT(story.log, HasSubstr("clBuildProgram"));
  EXPECT_THAT(driver.journal("app build"), IsEmpty());
}

}  // namespace
}  // namespace harness
