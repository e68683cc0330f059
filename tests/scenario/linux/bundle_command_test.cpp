// `cleat bundle`
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct BundleCommand : Test {
  BundleCommand() { machine.set("ASAN_OPTIONS", "detect_leaks=0"); }

  fs::path program_with_runpath(const std::string& name, const std::string& runpath) const {
    fs::path program = Machine::copy(target().program("client"), dist / name);
    if (!runpath.empty()) machine.tool({"patchelf", "--set-rpath", runpath, program});
    return program;
  }

  Story bundle(const Strings& options = {}) const {
    Strings command = {target().program("cleat"), "bundle", dist};
    command.insert(command.end(), options.begin(), options.end());
    return machine.execute(command);
  }

  Machine machine;
  const fs::path dist = machine.root / "dist";
};

TEST_F(BundleCommand, ItCanBeRunAgainAndTheBundleCanBeMoved) {
  program_with_runpath("painter", "$ORIGIN");
  machine.install("bad", fault("abort", "constructor"));
  machine.install("good");
  machine.install("unwanted");
  write_file(machine.root / "ours/app.rules", "deny platform=unwanted");
  for (int run = 0; run < 2; ++run) {
    const auto story = bundle({"--vendors", "ours", "--command"});
    EXPECT_EQ(story.status, 0);
    EXPECT_EQ(story.log, "");
  }
  const fs::path moved = machine.root / "moved here";
  fs::rename(dist, moved);
  machine.unset("LD_LIBRARY_PATH");
  EXPECT_THAT(expect_cleat_answered(machine.execute({moved / "painter", "kernels"})).computed(),
              ElementsAre("good"));
  EXPECT_THAT(machine.execute({moved / "cleat", "--verbose"}).out,
              HasSubstr("moved here/libOpenCL.so.1"));
  EXPECT_EQ(read_file(moved / "Cleat-LICENSE.txt"), read_file(target().source / "LICENSE"));
}

TEST_F(BundleCommand, ItNamesEachProgramThatWouldNotUseTheCopyAndTheFlagCuresThat) {
  program_with_runpath("beside", "");
  program_with_runpath("tools/below", "$ORIGIN");
  Machine::copy("/bin/true", dist / "unrelated");
  EXPECT_THAT(lines_of(bundle().log),
              UnorderedElementsAre(
                  EndsWith("beside would not use the copy. Link it with: '-Wl,-rpath,$ORIGIN'"),
                  EndsWith("below would not use the copy. Link it with: '-Wl,-rpath,$ORIGIN/..'")));
  program_with_runpath("beside", "$ORIGIN");
  program_with_runpath("tools/below", "$ORIGIN/..");
  EXPECT_EQ(bundle().log, "");
}

TEST_F(BundleCommand, AMissingVendorsFolderIsNamedAndNothingIsWritten) {
  const auto story = bundle({"--vendors", "nowhere"});
  EXPECT_EQ(story.status, 2);
  EXPECT_THAT(story.log, HasSubstr("nowhere is not a folder"));
  EXPECT_FALSE(fs::exists(dist));
}

TEST_F(BundleCommand, ItOverwritesAnothersFileOnlyWhenAsked) {
  for (const char* name : {"libOpenCL.so.1", "libOpenCL.so", "cleat"}) {
    fs::remove_all(dist);
    write_file(dist / name, "mine");
    const auto story = bundle({"--command"});
    EXPECT_EQ(story.status, 1);
    EXPECT_THAT(story.log, AllOf(HasSubstr(name), EndsWith("--replace\n")));
    EXPECT_EQ(read_file(dist / name), "mine");
    EXPECT_FALSE(fs::exists(dist / "Cleat-LICENSE.txt"));
    EXPECT_EQ(bundle({"--command", "--replace"}).status, 0);
    EXPECT_NE(read_file(dist / name), "mine");
  }
}

// As PyInstaller lays out pyopencl from conda, and from a wheel.
TEST_F(BundleCommand, ALoaderInASubfolderIsNamedAndReplacedOnRequest) {
  const fs::path other = system_library("libOpenCL.so.1");
  SKIP_UNLESS(fs::exists(other), "the system has no loader");
  machine.install("good");
  for (const std::string name : {"libOpenCL.so.1", "libOpenCL-1a2b3c4d.so.1.0.0"}) {
    fs::remove_all(dist);
    const fs::path inner = Machine::copy(fs::canonical(other), dist / "_internal" / name);
    const fs::path program = program_with_runpath("_internal/module/frozen", "$ORIGIN/..");
    machine.tool({"patchelf", "--set-soname", name, inner});
    machine.tool({"patchelf", "--replace-needed", "libOpenCL.so.1", name, program});
    EXPECT_THAT(lines_of(bundle().log),
                ElementsAre(HasSubstr("_internal/" + name + " is another loader")));
    for (int run = 0; run < 2; ++run) EXPECT_EQ(bundle({"--replace"}).log, "");
    machine.unset("LD_LIBRARY_PATH");
    EXPECT_THAT(expect_cleat_answered(machine.execute({program, "kernels"})).computed(),
                ElementsAre("good"));
  }
}

TEST_F(BundleCommand, AFrozenModuleWithNoRunpathGetsCleatFromItsLaunchersSearchPath) {
  machine.install("good");
  const fs::path program = program_with_runpath("_internal/module/frozen", "");
  EXPECT_EQ(bundle().log, "");
  machine.set("LD_LIBRARY_PATH", dist / "_internal");
  EXPECT_THAT(expect_cleat_answered(machine.execute({program, "kernels"})).computed(),
              ElementsAre("good"));
}

}  // namespace
}  // namespace harness
