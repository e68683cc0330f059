// The report, the device check and the cleat command.
#include "harness/machine.h"

namespace harness {
namespace {

TEST(Report, FetchingTheFunctionsLoadsNoDriver) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.run({"clGetExtensionFunctionAddressForPlatform 0 'clCheckDevicesCLEAT"});
  EXPECT_THAT(driver.journal(""), IsEmpty());
}

TEST(Report, ItDescribesEachDriverInFull) {
  Machine machine;
  const auto driver =
      machine.install("good", {"gpus=1", "driver_version=4.5", "holes=clFlush clEnqueueTask"});
  for (const char* probe : {"auto", "off"}) {
    machine.set("CLEAT_PROBE", probe);
    const auto story = machine.run({"report"});
    EXPECT_THAT(story.lines(), IsSupersetOf({"short buffer -30", "returned 0", "devices 2"}));
    EXPECT_EQ(story.json("/schema"), "1");
    EXPECT_EQ(story.json("/loader/path"), target().spell(machine.app / target().loader.filename()));
    EXPECT_EQ(story.json("/searched/0/path"), target().spell(machine.vendors));
    EXPECT_EQ(story.json("/layers"), "[]");
    const Variables expected = {{"source", target().spell(machine.vendors / "good.icd")},
                                {"library", driver.spelled()},
                                {"status", "ok"},
                                {"reason", ""},
                                {"remedy", ""},
                                {"platforms/0/version", "OpenCL 3.1 fake"},
                                {"platforms/0/devices/0/type", "GPU"},
                                {"platforms/0/devices/1/driver_version", "4.5"},
                                {"platforms/0/missing_calls", R"(["clFlush"])"},
                                {"platforms/0/fallback_calls", R"(["clEnqueueTask"])"}};
    for (const auto& [field, value] : expected) EXPECT_EQ(story.driver("good.icd", field), value);
    EXPECT_GE(std::stod(story.driver("good.icd", "load_ms")), 0);
  }
}

TEST(Report, AMissingOrEmptyVendorsFolderIsNamedButNotWarnedAbout) {
  Machine machine;
  const auto empty = machine.run({"report"});
  EXPECT_THAT(empty.json("/notes/0/reason"), EndsWith("vendors has no .icd file"));
  EXPECT_THAT(empty.json("/notes/0/remedy"), StartsWith("Install an OpenCL driver"));
  fs::remove(machine.vendors);
  const auto missing = machine.run({"report"});
  EXPECT_THAT(missing.json("/notes/0/reason"), EndsWith("vendors does not exist"));
  EXPECT_EQ(empty.log + missing.log, "");
}

TEST(Report, AFailureIsWarnedAboutOnlyIfNoDeviceIsLeft) {
  Machine machine;
  machine.register_library("leftover", machine.root / "gone.so");
  machine.install("idle", {"cpus=0"});
  EXPECT_THAT(lines_of(machine.run({"list"}).log),
              ElementsAre(AllOf(StartsWith("cleat: leftover.icd: "),
                                HasSubstr("remove this leftover entry"))));
  machine.install("good");
  EXPECT_EQ(machine.run({"list"}).log, "");
}

TEST(Report, AMissingDependencyIsNamedWithWhoNeedsIt) {
  Machine machine;
  const auto driver = machine.install("needy", {}, "fake_driver_with_helper");
  const auto story = machine.run({"report"});
  const std::string helper = target().windows ? "helper.dll" : "libhelper.so";
  EXPECT_EQ(story.driver("needy.icd", "reason"),
            helper + ", needed by " + driver.library.filename().string() + ", was not found");
  const char* variable = target().windows ? "PATH" : "LD_LIBRARY_PATH";
  EXPECT_THAT(story.driver("needy.icd", "remedy"),
              HasSubstr(std::string("add its folder to ") + variable));

  Machine::copy(target().library("helper"), machine.root / "extra" / helper);
  machine.set_paths(target().windows && !target().launcher.empty() ? "WINEPATH" : variable,
                    {machine.app, machine.root / "extra"});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("needy"));
}

TEST(Report, DriverStringsStayText) {
  Machine machine;
  const std::string nasty =
      "\x1B[2J\"q\\\\ \xFF\xC0\x80 \xC2\x9B \xE2\x80\xAE\xE2\x80\xAC\\n\u00E9";
  machine.install("odd", {"name=" + nasty, "device=" + nasty});
  machine.install("rude", fault("abort", "platform_ids", {"last_words=\x1B]0;title\x07"}));
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("odd.icd", "platforms/0/name"),
            "\x1B[2J\"q\\\\ \uFFFD\uFFFD\uFFFD \xC2\x9B \xE2\x80\xAE\xE2\x80\xAC\n\u00E9");
  machine.set("CLEAT_LOG", "debug");
  const std::string text = machine.run({"clGetPlatformIDs 0 0 out"}).log;
  EXPECT_THAT(text, HasSubstr("\\x1b[2J\"q\\\\ \\xff\\xc0\\x80 \\u009b \\u202e\\u202c\\x0a\u00E9"));
  EXPECT_EQ(text.find_first_of("\x1B\x07\xFF"), std::string::npos);
}

TEST(Check, ItRunsEveryDeviceInChildrenOnly) {
  Machine machine;
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1500");
  const std::vector<Fake> drivers = {
      machine.install("a-crash", fault("segfault", "build", {"cpus=2"})),
      machine.install("b-hang", fault("hang", "build")),
      machine.install("c-wrong", {"wrong_result=1"}),
      machine.install("d-idle", {"idle=1"}),
      machine.install("e-no-compiler", {"build_error=-3"}),
      machine.install("f-good", {"cpus=2"})};
  const auto story = machine.run({"check"});
  EXPECT_THAT(story.lines(), IsSupersetOf({"short buffer -30", "returned 0", "devices 2"}));
  const std::vector<std::pair<const char*, const char*>> expected = {
      {"crashed", "in clBuildProgram"},
      {"hung", "in clBuildProgram"},
      {"failed", "wrong result"},
      {"failed", "wrong result"},
      {"failed", "clBuildProgram returned -3 (CL_COMPILER_NOT_AVAILABLE)"},
      {"ok", ""}};
  for (size_t index = 0; index < drivers.size(); ++index) {
    EXPECT_EQ(story.driver(drivers[index].name + ".icd", "status"), expected[index].first);
    EXPECT_THAT(story.driver(drivers[index].name + ".icd", "reason"),
                HasSubstr(expected[index].second));
    EXPECT_THAT(drivers[index].did_in_app(), IsEmpty());
  }
  EXPECT_EQ(story.driver("a-crash.icd", "platforms/0/devices/1/works"), "false");
  EXPECT_EQ(drivers[1].journal("child build").size(), 1);
}

TEST(Check, ItRenewsTheCache) {
  Machine machine;
  const auto driver = machine.install("recovering", fault("abort", "platform_ids"));
  machine.run({"list"});
  driver.configure({});
  machine.run({"check"});
  const size_t trials = driver.children();
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("recovering"));
  EXPECT_EQ(story.json("/loader/rehearsal"), "cached");
  EXPECT_EQ(driver.children(), trials);
}

TEST(Check, WithoutChildrenTheDevicesAreUnknown) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.set("CLEAT_PROBE", "off");
  const auto story = machine.run({"check"});
  EXPECT_THAT(story.lines(), IsSupersetOf({"returned -59", "devices 0"}));
  EXPECT_THAT(story.driver("good.icd", "reason"), HasSubstr("not checked"));
  EXPECT_THAT(driver.journal(""), IsEmpty());
}

}  // namespace
}  // namespace harness
