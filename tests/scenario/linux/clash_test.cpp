// Drivers that die only beside the program's libraries, or beside another driver's.
#include <csignal>

#include "harness/real_drivers.h"

namespace harness {
namespace {

struct Clash : Test {
  // A copy of a helper under another name.
  fs::path library(const std::string& kind, const fs::path& path) const {
    machine.tool({"patchelf", "--set-soname", path.filename(),
                  Machine::copy(target().library(kind), machine.root / path)});
    return machine.root / path;
  }

  Fake install_with(const std::string& name, const std::string& needed) const {
    Fake driver = machine.install(name, {}, "fake_driver_with_helper");
    library("helper", fs::path("drivers") / name / needed);
    machine.tool({"patchelf", "--replace-needed", "libhelper.so", needed, driver.library});
    return driver;
  }

  std::string share(const std::string& kind, const std::string& name) const {
    return "share " + library(kind, "host/" + name).string();
  }

  Machine machine;
};

TEST_F(Clash, AnotherVersionOfACompilerOrThreadPoolIsRepairedAtTheFirstStart) {
  const bool repairable = !target().sanitized;  // a sanitizer replaces malloc
  const auto bystander = machine.install("bystander");
  for (const auto& [own, held] : {std::pair("libLLVM-15.so.1", "libLLVM-14.so.1"),
                                  {"libLLVM.so.19.1", "libLLVM-15jl.so"},
                                  {"libclang-cpp.so.15", "libLLVM-14.so.1"},
                                  {"libtbb.so.12", "libtbb.so.2"}}) {
    install_with("driver", own);
    const auto story = machine.run({share("helper_crashing_in_build", held), "kernels", "report"});
    if (!repairable) {
      EXPECT_THAT(story.computed(), ElementsAre("bystander")) << held;
      continue;
    }
    EXPECT_THAT(story.computed(), ElementsAre("bystander", "driver")) << held;
    EXPECT_THAT(story.driver("driver.icd", "reason"),
                AllOf(HasSubstr("RTLD_DEEPBIND"), EndsWith(held)));
    EXPECT_EQ(story.driver("bystander.icd", "status"), "ok");
    EXPECT_EQ(story.log, "");
  }
  EXPECT_THAT(bystander.journal("child build"), IsEmpty());
}

TEST_F(Clash, ACompilerThatIsTheDriversOwnOrIsNotExportedCostsNoTrial) {
  const auto driver = install_with("driver", "libLLVM-15.so.1");
  const fs::path other = library("helper_crashing", "host/libLLVM-14.so.1");
  machine.run({"list"});
  const size_t children = driver.children();
  for (const auto& first : {"open " + other.string(), share("helper", "libtbb.so.2"),
                            "share " + (driver.folder() / "libLLVM-15.so.1").string()}) {
    EXPECT_THAT(machine.run({first, "kernels"}).computed(), ElementsAre("driver"));
    EXPECT_EQ(driver.children(), children) << first;
  }
}

TEST_F(Clash, OnlyTheVerboseReportWarnsOfADriversLlvm) {
  install_with("driver", "libLLVM-15.so.1");
  EXPECT_THAT(machine.cleat().out, Not(HasSubstr("LLVM")));
  EXPECT_THAT(machine.cleat({"--verbose"}).out, HasSubstr("can clash with another LLVM"));
}

TEST_F(Clash, AHarmlessOtherVersionCostsOneChildEver) {
  const auto driver = install_with("driver", "libLLVM-15.so.1");
  const std::string first = share("helper_newer", "libLLVM-14.so.1");
  machine.log_in("first");
  machine.run({"list"});
  const size_t children = driver.children();
  for (const std::string job : {"1", "2", "3"}) {
    machine.log_in("login" + job);
    machine.set("SOME_SCHEDULER_JOB", job);
    EXPECT_EQ(machine.run({first, "kernels", "report"}).driver("driver.icd", "status"), "ok");
  }
  EXPECT_THAT(driver.did_in_children(), Contains("helper_in_build 2").Times(1));
  EXPECT_EQ(driver.children(), children + 1);
}

// Follows: library_clash
TEST_F(Clash, UnderAnotherAllocatorOrStrictlyItIsWithheldAndBothLibrariesAreNamed) {
  SKIP_UNLESS(fs::exists(system_library("libjemalloc.so.2")), "apt install libjemalloc2");
  install_with("driver", "libLLVM-15.so.1");
  machine.install("good");
  const Strings commands = {share("helper_crashing_in_build", "libLLVM-14.so.1"), "kernels"};
  for (const bool strict : {false, true}) {
    machine.set("CLEAT_STRICT", strict ? "1" : "0");
    machine.set("LD_PRELOAD", strict || target().sanitized ? "" : "libjemalloc.so.2");
    const auto story = machine.run(commands);
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_THAT(story.log, AllOf(HasSubstr("in clBuildProgram"), HasSubstr("host/libLLVM-14.so.1"),
                                 HasSubstr("driver/libLLVM-15.so.1"), Not(HasSubstr("reinstall"))));
    machine.follow(story.log);
    EXPECT_EQ(machine.run(commands).log, "");
    machine.unset("CLEAT_DRIVERS");
  }
}

// Follows: held_by_process
TEST_F(Clash, AnotherCopyOfAShippedLibraryIsTriedAndThePreloadCures) {
  // As in conda: the driver has a link to a library that finds its own needs through $ORIGIN.
  for (const std::string folder : {"env", "with space"}) {
    const auto driver = machine.install("driver", {}, "fake_driver_with_helper");
    library("deep", folder + "/libdeep.so");
    fs::remove(driver.folder() / "libhelper.so");
    fs::create_symlink(library("helper_with_deep", folder + "/libhelper.so"),
                       driver.folder() / "libhelper.so");
    library("deep", "drivers/driver/libdeep.so");
    machine.unset("LD_PRELOAD");
    machine.set("ASAN_OPTIONS", "verify_asan_link_order=0");
    machine.search_first(library("helper_crashing", "host/libhelper.so").parent_path());
    const Strings commands = {"open libhelper.so", "kernels"};
    const auto story = machine.run(commands);
    EXPECT_THAT(story.computed(), IsEmpty());
    EXPECT_THAT(story.log, HasSubstr("LD_PRELOAD=" +
                                     (folder == "env" ? (machine.root / "env/").string() : "") +
                                     "libhelper.so"));
    machine.follow(story.log);
    EXPECT_THAT(machine.run(commands).computed(), ElementsAre("driver"));
  }
}

TEST_F(Clash, AMarkerLeadsToARepairOfAClashThatNoNameShows) {
  const auto driver = install_with("driver", "libown.so");
  const std::string first = share("helper_crashing", "libcodec.so");
  EXPECT_EQ(machine.start_built("client", {first, "list"}).wait().status, 128 + SIGABRT);
  // A sanitizer replaces malloc, which rules the repair out.
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({first, "kernels", "report"});
    EXPECT_THAT(story.computed(), SizeIs(target().sanitized ? 0 : 1));
    EXPECT_EQ(story.driver("driver.icd", "status"), target().sanitized ? "crashed" : "repaired");
  }
}

TEST(Marker, AProgramThatDiedInADriverSurvivesItsNextStart) {
  for (const char* step : {"constructor", "platform_ids", "device_ids"}) {
    Machine machine;
    machine.install("good");
    machine.install("bad", fault("abort", step, {"fault_if=FAKE_TROUBLE"}));
    machine.run({"list"});
    machine.set("FAKE_TROUBLE", "1");
    EXPECT_EQ(machine.start_built("client", {"devices"}).wait().status, 128 + SIGABRT);
    for (int start = 0; start < 2; ++start) {
      const auto story = machine.run({"devices"});
      EXPECT_THAT(story.devices(), ElementsAre("good device")) << step;
      EXPECT_THAT(story.log, AllOf(HasSubstr("bad.icd is withheld"), Not(HasSubstr("reinstall"))));
    }
    machine.unset("FAKE_TROUBLE");
    EXPECT_THAT(machine.run({"devices"}).devices(), SizeIs(2));
  }
}

TEST(Marker, AKillFromOutsideCostsOneChildAndALiveProcessNone) {
  Machine machine;
  const auto driver = machine.install("slow", fault("hang", "platform_ids", {"fault_where=app"}));
  Process loading = machine.start_built("client", {"list"});
  ASSERT_TRUE(eventually([&] { return !driver.journal("app platform_ids").empty(); }));
  driver.configure({});
  machine.run({"list"});
  EXPECT_EQ(driver.children(), 1);
  kill(loading.pid(), SIGKILL);
  loading.wait();
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"list"});
    EXPECT_THAT(story.platforms(), ElementsAre("slow"));
    EXPECT_EQ(story.log, "");
  }
  EXPECT_EQ(driver.children(), 2);
}

TEST(Marker, AnotherThreadsExitIsNoEndingAndNeitherIsAForks) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.run({"list"});
  for (const auto& [habit, options] : {std::pair("exit_meanwhile", Options{"gate=build"}),
                                       {"fork_dies", fault("abort", "build")}}) {
    driver.configure(options);
    EXPECT_EQ(machine.start_built("awkward_host", {habit}).wait().status, 0);
    EXPECT_EQ(machine.run({"report"}).json("/endings"), "[]") << habit;
  }
}

TEST_F(Clash, NoDriverIsBoundToWhatAnotherMakesGlobal) {
  const std::string global =
      "share=" + library("helper_crashing_in_build", "libglobal.so").string();
  install_with("m", "libown.so");
  for (const std::string name : {"a", "z"}) {
    for (const std::string step : {"constructor", "platform_ids", "device_ids", "build"}) {
      machine.install(name, {global, "share_in=" + step});
      for (const char* command : {"kernels", "kernels", "check"}) {
        const auto story = machine.run({command});
        EXPECT_THAT(story.lines(),
                    AnyOf(Contains("devices 2"),
                          IsSupersetOf({std::string("computed m"), "computed " + name})))
            << name << " " << step;
      }
    }
    fs::remove(machine.vendors / (name + ".icd"));
  }
}

TEST_F(Clash, WithoutTheGuardTwoFoldersDriversAreStillKeptApart) {
  machine.set("CLEAT_PROBE", "off");
  install_with("m", "libown.so");
  const auto sharer =
      machine.place("a", {"share=" + library("helper_crashing_in_build", "libglobal.so").string(),
                          "share_in=device_ids"});
  machine.set_paths("OCL_ICD_FILENAMES", {sharer.library});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("a", "m"));
}

TEST(Signals, ADriverThatReplacesHandlersIsNoted) {
  Machine machine;
  machine.install("a", fault("take_signals", "device_ids"));
  machine.install("b");
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("a.icd", "notes/0/reason"),
            "it replaces the program's handlers for SIGINT SIGFPE");
  EXPECT_EQ(story.driver("a.icd", "status"), "ok");
  EXPECT_EQ(story.driver("b.icd", "notes"), "[]");
}

}  // namespace
}  // namespace harness
