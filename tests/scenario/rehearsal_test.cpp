// Drivers that crash or hang while they load, and the cached plan.
#include "harness/machine.h"

namespace harness {
namespace {

using namespace std::chrono_literals;

const std::map<std::string, std::string> call_of_step = {
    {"constructor", "while loading"},
    {"platform_ids", "in clIcdGetPlatformIDsKHR"},
    {"platform_info", "in clGetPlatformInfo"},
    {"device_ids", "in clGetDeviceIDs"}};

// Long enough for a healthy fake on a busy machine, emulated or not.
const char* const short_timeout_ms = "1500";

class BadDriver : public TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(BadDriver, IsWithheldAndItsNeighboursWorkColdAndWarm) {
  const auto& [kind, step] = GetParam();
  Machine machine;
  machine.install("a-good");
  const auto bad = machine.install("bad", fault(kind, step, {"last_words=going down"}));
  machine.install("c-good");
  // Under 64-bit Wine, LoadLibrary never returns after an exception has left a MinGW DLL's
  // constructor.
  const bool hangs = kind == "hang" || (target().windows && !target().is_32_bit_windows &&
                                        kind == "throw" && step == "constructor");
  if (hangs) machine.set("CLEAT_PROBE_TIMEOUT_MS", short_timeout_ms);
  for (const char* origin : {"fresh", "cached"}) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("a-good", "c-good"));
    EXPECT_EQ(story.json("/loader/rehearsal"), origin);

    EXPECT_EQ(story.driver("bad.icd", "status"), hangs ? "hung" : "crashed");
    EXPECT_THAT(story.driver("bad.icd", "output"), HasSubstr("going down"));
    EXPECT_THAT(lines_of(story.log),
                ElementsAre(AllOf(StartsWith("cleat: bad.icd is withheld"),
                                  HasSubstr(call_of_step.at(step)),
                                  HasSubstr(kind == "throw" ? "" : "last words: going down"))));
    EXPECT_THAT(bad.did_in_app(), IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(
    Rehearsal, BadDriver,
    Combine(Values("segfault", "abort", "exit", "throw", "hang"),
            Values("constructor", "platform_ids", "platform_info", "device_ids")),
    [](const auto& test) { return std::get<0>(test.param) + "_in_" + std::get<1>(test.param); });

class UnrehearsedException : public TestWithParam<const char*> {};

TEST_P(UnrehearsedException, CostsItsDriverAloneAtEveryStep) {
  Machine machine;
  for (const char* step : {"platform_ids", "platform_info", "device_ids", "device_info"}) {
    machine.install(std::string("bad-") + step, fault(exception_that_can_leave(GetParam()), step));
  }
  machine.install("good");
  machine.set("CLEAT_PROBE", "off");
  machine.set("CLEAT_QUIET", "1");
  allow_fakes_to_throw(machine);
  machine.set("OCL_ICD_PLATFORM_SORT", "devices");
  const auto counted = machine.run({"list", "report"});
  EXPECT_THAT(counted.platforms(), ElementsAre("bad-device_info", "good"));
  EXPECT_THAT(lines_of(counted.log), AllOf(SizeIs(3), Each(HasSubstr("is withheld: it threw"))));
  EXPECT_THAT(counted.driver("bad-device_info.icd", "reason"), HasSubstr("it threw"));
  write_file(machine.vendors / "site.rules", "deny device=none reason=describes");
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
}

INSTANTIATE_TEST_SUITE_P(Rehearsal, UnrehearsedException,
                         Values("throw", "throw_int", "throw_bad_alloc", "throw_foreign"),
                         [](const auto& test) { return test.param; });

TEST(Rehearsal, ADriverRemovesItsLockFileInTheChild) {
  Machine machine;
  machine.install("locking", {"lock_file=1"});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("locking"));
}

TEST(Rehearsal, ADriverWithTooManyDevicesIsRefusedAndOneAtTheLimitIsNot) {
  Machine machine;
  machine.install("greedy", {"platforms=3", "cpus=1366", "no_journal=1"});
  machine.install("large", {"cpus=4096", "no_journal=1"});
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("large"));
  EXPECT_THAT(story.lines(), Contains("devices 4096"));
  EXPECT_THAT(lines_of(story.log),
              ElementsAre(HasSubstr("claims 4098 devices, and the limit is 4096")));
}

TEST(Rehearsal, TheWarningNamesHowTheDriverEnded) {
  Machine machine;
  machine.install("a", fault("segfault", "platform_ids"));
  machine.install("b", fault("abort", "platform_ids"));
  machine.install("c", fault("exit", "platform_ids"));
  EXPECT_THAT(
      lines_of(machine.run({"list"}).log),
      ElementsAre(HasSubstr(target().windows ? "an access violation" : "SIGSEGV"),
                  HasSubstr(target().windows ? "abort()" : "SIGABRT"), HasSubstr("exit(0)")));
}

TEST(Rehearsal, ADriverThatCrashesOnlyOnItsExtensionsWorksUnasked) {
  Machine machine;
  machine.install("touchy", fault("segfault", "extensions"));
  const auto withheld = machine.run({"list"});
  EXPECT_THAT(withheld.platforms(), IsEmpty());
  EXPECT_THAT(withheld.log, HasSubstr("set OCL_ICD_ASSUME_ICD_EXTENSION=1"));
  machine.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1");
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("touchy"));
}

TEST(Rehearsal, ADriverThatNeverStopsPrintingTimesOut) {
  Machine machine;
  machine.install("loud", fault("flood", "platform_ids"));
  machine.set("CLEAT_PROBE_TIMEOUT_MS", short_timeout_ms);
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("loud.icd", "status"), "hung");
  EXPECT_THAT(story.driver("loud.icd", "output"), SizeIs(4096));
}

TEST(Rehearsal, OneDeathDoesNotCount) {
  Machine machine;
  machine.install("unlucky", fault("abort", "platform_ids", {"fault_once=1"}));
  const auto story = machine.run({"kernels"});
  EXPECT_THAT(story.computed(), ElementsAre("unlucky"));
  EXPECT_EQ(story.log, "");
}

TEST(Rehearsal, TheTimeOutIsForEachDriver) {
  Machine machine;
  for (const char* name : {"a", "b", "c", "d"}) {
    machine.install(name, fault("slow", "constructor", {"delay_ms=600"}));
  }
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "2000");
  EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(4));
}

TEST(Rehearsal, ADriverThatIsAlreadyMappedIsNeverWithheld) {
  Machine machine;
  const auto driver = machine.install("mapped", fault("abort", "device_ids"));
  // On Windows the client's arguments cannot hold every letter of the temporary folder's name.
  const fs::path library =
      target().windows ? driver.library.lexically_relative(machine.root) : driver.library;
  EXPECT_THAT(machine.run({"open " + library.string(), "list"}).platforms(), ElementsAre("mapped"));
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
}

TEST(Rehearsal, ADriverThatMerelyFailedIsStillTried) {
  Machine machine;
  const auto driver = machine.install("moody", {"error=-5"});
  EXPECT_THAT(machine.run({"list"}).log,
              HasSubstr("clIcdGetPlatformIDsKHR returned -5 (CL_OUT_OF_RESOURCES)"));
  driver.configure({});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("moody"));
}

TEST(Rehearsal, TheApplicationInitialisesNoDeviceUnlessPlatformsNeedSorting) {
  Machine machine;
  machine.set("OCL_ICD_PLATFORM_SORT", "devices");
  const auto cpu = machine.install("cpu");
  machine.run({"list"});
  machine.install("gpu", {"gpus=1"});
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  machine.run({"list"});
  EXPECT_THAT(cpu.did_in_app(), Not(Contains("device_ids")));
  machine.set("OCL_ICD_PLATFORM_SORT", "devices");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu", "cpu"));
}

TEST(Rehearsal, AColdStartBuildsNoKernel) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.run({"list"});
  EXPECT_THAT(driver.did_in_children(), AllOf(Contains("device_ids"), Not(Contains("build"))));
}

TEST(Rehearsal, AfterAHangTheNextStartsWaitBriefly) {
  Machine machine;
  const auto driver = machine.install("stuck", fault("hang", "platform_ids"));
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "4000");
  EXPECT_THAT(machine.run({"list"}).log, HasSubstr("after 4000 ms"));
  driver.configure(fault("slow", "platform_ids", {"delay_ms=3900"}));
  EXPECT_THAT(machine.run({"list"}).log, HasSubstr("after 4000 ms"));
  driver.configure({});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("stuck"));
}

TEST(Rehearsal, ProbeChoosesBetweenCacheChildAndNeither) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.set("CLEAT_PROBE", "off");
  EXPECT_THAT(machine.run({"report"}).json("/notes/0/reason"), HasSubstr("CLEAT_PROBE is off"));
  EXPECT_EQ(driver.children(), 0);
  EXPECT_FALSE(fs::exists(machine.cache));
  machine.set("CLEAT_PROBE", "auto");
  machine.run({"list"});
  machine.run({"list"});
  EXPECT_EQ(driver.children(), 1);
  machine.set("CLEAT_PROBE", "ALWAYS");
  machine.run({"list"});
  EXPECT_EQ(driver.children(), 2);
}

TEST(Rehearsal, StrictModeRefusesWhatWasNotRehearsed) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.set("CLEAT_STRICT", "on");
  machine.set("CLEAT_PROBE", "off");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), IsEmpty());
  EXPECT_THAT(story.log, HasSubstr("no child has tried it"));
  EXPECT_THAT(driver.did_in_app(), IsEmpty());
}

TEST(Clash, ADriverThatWorksOnlyFirstIsLoadedFirst) {
  for (const char* kind : {"abort", "empty"}) {
    Machine machine;
    machine.install("a");
    machine.install("b", {"mark=b"});
    machine.install("c");
    machine.install("d", fault(kind, "platform_ids", {"fault_after=b"}));
    // Only a check tries alone a driver that is merely empty, and whose files are its own.
    if (std::string(kind) == "empty") machine.run({"check"});
    for (int start = 0; start < 2; ++start) {
      const auto story = machine.run({"kernels", "report"});
      EXPECT_THAT(story.computed(), ElementsAre("a", "b", "c", "d"));
      EXPECT_EQ(story.driver("d.icd", "status"), "repaired");
      EXPECT_THAT(story.driver("d.icd", "reason"), HasSubstr("after b.icd"));
      EXPECT_EQ(story.log, "");
    }
  }
}

TEST(Clash, ADriverWhoseFirstListingALaterOneSpoilsIsListedBeforeThatIsLoaded) {
  Machine machine;
  machine.install("a", fault("abort", "device_ids", {"fault_after=b", "fault_at_first=1"}));
  machine.install("b", {"mark=b"});
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("a", "b"));
    EXPECT_EQ(story.driver("a.icd", "status"), "repaired");
  }
}

TEST(Clash, ADriverWhoseEveryListingALaterOneSpoilsNeverCrashesTheProgram) {
  Machine machine;
  machine.install("a", fault("abort", "device_ids", {"fault_after=b"}));
  machine.install("b", {"mark=b"});
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), SizeIs(1));
    EXPECT_THAT(story.log, HasSubstr("it clashes with"));
  }
}

TEST(Clash, OfTwoThatAbortTogetherTheFirstIsKept) {
  Machine machine;
  const Options registers_an_option =
      fault("abort", "constructor", {"mark=llvm", "fault_after=llvm"});
  machine.install("a", registers_an_option);
  machine.install("b");
  const auto loser = machine.install("c", registers_an_option);
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("a", "b"));
  EXPECT_EQ(story.driver("c.icd", "status"), "clash");
  EXPECT_THAT(story.log, AllOf(HasSubstr("c.icd is withheld: it clashes with a.icd"),
                               HasSubstr(target().windows ? "\"CLEAT_DRIVERS=!a.icd\""
                                                          : "CLEAT_DRIVERS='!a.icd'")));
  EXPECT_THAT(loser.did_in_app(), IsEmpty());
  machine.set("CLEAT_DRIVERS", "!a.icd");
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("b", "c"));
}

TEST(Clash, ADriverWithoutADeviceNeverDisplacesOneWithSome) {
  Machine machine;
  machine.install("a", fault("abort", "constructor", {"mark=llvm", "fault_after=llvm", "cpus=0"}));
  machine.install("b", fault("abort", "constructor", {"mark=llvm", "fault_after=llvm"}));
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("b"));
}

void age(const fs::path& file, std::chrono::seconds by) {
  fs::last_write_time(file, fs::last_write_time(file) - by);
}

TEST(Cache, APlanWithADeathOrADenialIsSoonMadeAgain) {
  const std::chrono::seconds lifetime = 1h;
  for (const auto& options : {fault("abort", "platform_ids"), Options{"device=denied"}}) {
    Machine machine;
    write_file(machine.vendors / "site.rules", "deny device=denied reason=no");
    const auto driver = machine.install("recovering", options);
    machine.run({"list"});
    driver.configure({});
    age(machine.cached_plan(), lifetime / 2);
    EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "cached");
    age(machine.cached_plan(), lifetime / 2 + 2s);
    const auto story = machine.run({"list", "report"});
    EXPECT_EQ(story.json("/loader/rehearsal"), "fresh");
    EXPECT_THAT(story.platforms(), ElementsAre("recovering"));
  }
}

TEST(Cache, ReplacingTheDriverTakesEffectInEitherDirection) {
  Machine machine;
  machine.install("driver");
  EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(1));
  machine.install("driver", fault("abort", "platform_ids"));
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  machine.install("driver");
  EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(1));
}

TEST(Cache, OnlyVariablesThatSteerDriversMakeItCold) {
  Machine machine;
  machine.install("good");
  machine.run({"list"});
  const auto origin_with = [&](const char* name, const char* value) {
    machine.set(name, value);
    return machine.run({"report"}).json("/loader/rehearsal");
  };
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PWD", "CLEAT_QUIET"}) {
    EXPECT_EQ(origin_with(name, "1"), "cached") << name;
  }
  EXPECT_EQ(origin_with("CLEAT_STRICT", ""), "cached");
  EXPECT_EQ(origin_with("POCL_DEVICES", ""), "fresh");
  EXPECT_EQ(origin_with("EnableLocalMemory", "1"), "cached");
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "RUSTICL_ENABLE", "CLEAT_STRICT", "ZEX_NUMBER_OF_CCS",
        "EMCONFIG_PATH", "NEOReadDebugKeys", "CreateMultipleSubDevices"}) {
    EXPECT_EQ(origin_with(name, "1"), "fresh") << name;
  }
}

TEST(Cache, ADamagedPlanIsIgnoredAndReplaced) {
  Machine machine;
  machine.install("good");
  machine.run({"list"});
  const std::string plan = read_file(machine.cached_plan());
  std::string altered = plan;
  altered.replace(altered.rfind("good device"), 4, "evil");
  for (const auto& damaged : {std::string(), plan.substr(0, plan.size() / 2), plan + "x",
                              std::string(5000, '\xFF'), altered}) {
    for (const auto& each : machine.cached_plans()) write_file(each, damaged);
    const auto story = machine.run({"list", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("good"));
    EXPECT_EQ(story.json("/loader/rehearsal"), "fresh");
  }
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "cached");
}

#ifndef _WIN32  // where permissions() sets no access list
TEST(Cache, WhatOthersCanWriteIsNotTrusted) {
  Machine machine;
  machine.install("good");
  machine.run({"list"});
  for (const auto& plan : machine.cached_plans()) fs::permissions(plan, fs::perms(0666));
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "fresh");
  fs::permissions(machine.cache, fs::perms(0777));
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.json("/loader/rehearsal"), "fresh");
  EXPECT_THAT(story.json("/notes/0/reason"), HasSubstr("is not used"));
}
#endif

TEST(Cache, WithNoWritableFolderEveryStartRehearses) {
  Machine machine;
  machine.install("good");
  machine.install("bad", fault("abort", "constructor"));
  write_file(machine.root / "file", "");
  machine.set_paths("CLEAT_CACHE_DIR", {machine.root / "file/cache"});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
}

TEST(Cache, ItsSizeIsBoundedAndThePlansInUseStay) {
  Machine machine;
  machine.install("good");
  machine.run({"list"});
  const fs::path in_use = machine.cached_plan();
  for (int index = 0; index < 300; ++index) {
    write_file(
        machine.cache / ("cleat-plan-" + std::to_string(index) + (index % 2 == 0 ? ".lock" : "")),
        "old");
  }
  write_file(machine.cache / "someone else's", "kept");
  machine.run({"list"});
  machine.set("POCL_DEVICES", "cpu");
  machine.run({"list"});
  EXPECT_LE(std::distance(fs::directory_iterator(machine.cache), {}), 131);
  EXPECT_TRUE(fs::exists(machine.cache / "someone else's"));
  EXPECT_TRUE(fs::exists(in_use));
}

TEST(Rehearsal, ACrashNamesTheLibraryThatItHappenedInUnlessThatIsTheDriver) {
  Machine machine;
  machine.install("own", fault("segfault", "platform_ids"));
  const auto driver = machine.install("needy", {}, "fake_driver_with_helper");
  const fs::path helper =
      Machine::copy(target().library("helper_faulting"),
                    driver.folder() / (target().windows ? "helper.dll" : "libhelper.so"));
  const auto story = machine.run({"report"});
  EXPECT_THAT(story.driver("needy.icd", "reason"), HasSubstr("inside " + target().spell(helper)));
  EXPECT_THAT(story.driver("needy.icd", "remedy"), StartsWith("Update " + target().spell(helper)));
  EXPECT_THAT(story.driver("own.icd", "reason"),
              AllOf(HasSubstr("crashed"), Not(HasSubstr("inside"))));
}

}  // namespace
}  // namespace harness
