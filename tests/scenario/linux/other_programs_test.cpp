// What the commands say about a program must be what that program gets.
#include "harness/machine.h"

namespace harness {
namespace {

struct OtherProgram : Test {
  Strings names_for(const fs::path& program) const {
    const auto story = machine.cleat({"devices", "--json", "--for", program});
    Strings names;
    for (const auto& name : story.after("      \"name\": \"")) {
      names.push_back(name.substr(0, name.find('"')));
    }
    return names;
  }

  // A copy of the client that gets the loader in that folder, and no other.
  fs::path client_with(const fs::path& folder, const fs::path& path) {
    machine.unset("LD_LIBRARY_PATH");
    machine.tool(
        {"patchelf", "--set-rpath", folder, Machine::copy(target().program("client"), path)});
    return path;
  }

  Machine machine;
  const Fake gpu = machine.install("gpu", {"gpus=1", "cpus=0"});
  const Fake cpu = machine.install("cpu");
};

TEST_F(OtherProgram, AChoiceReachesAScriptThatIsStartedThroughEnvAndLeavesItsFolder) {
  SKIP_UNLESS(fs::exists("/usr/bin/python3"), "apt install python3");
  write_file(machine.root / "job.py", R"(#!/usr/bin/env -S python3 -B
import ctypes, os
os.chdir("/")
count = ctypes.c_uint()
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))
print(count.value))");
  fs::permissions(machine.root / "job.py", fs::perms(0755));
  machine.set("PATH", "/usr/bin:/bin");
  machine.set("PWD", machine.root);
  EXPECT_EQ(machine.execute({"./job.py"}).out, "2\n");
  EXPECT_EQ(machine.cleat({"hide", "cpu", "--for", "./job.py"}).status, 0);
  EXPECT_EQ(machine.execute({"./job.py"}).out, "1\n");
  EXPECT_EQ(machine.execute({"python3", "job.py"}).out, "1\n");
}

TEST_F(OtherProgram, ItsEnvironmentsDriversAndItsBundlesRulesAreShown) {
  const fs::path prefix = machine.root / "env";
  Machine::place_loader(prefix / "lib");
  write_file(prefix / "etc/OpenCL/vendors/own.icd", machine.place("own").spelled());
  write_file(prefix / "lib/vendors/shipped.icd", machine.place("shipped").spelled());
  write_file(prefix / "lib/vendors/app.rules", "prefer platform=own");
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "shipped,own");
  const fs::path program = client_with(prefix / "lib", prefix / "bin/solver");
  const Strings real = machine.execute({program, "devices"}).devices();
  EXPECT_THAT(real, ElementsAre("own device", "shipped device"));
  EXPECT_EQ(names_for(program), real);
}

TEST_F(OtherProgram, AChoiceForOneOnAnotherLoaderComesWithAWarning) {
  const fs::path other = Machine::copy(target().library("fake_driver_like_a_loader"),
                                       machine.root / "other/libOpenCL.so.1");
  const fs::path program = client_with(other.parent_path(), machine.root / "paint");
  EXPECT_THAT(machine.cleat({"prefer", "cpu", "--for", program}).log,
              AllOf(HasSubstr("gets another loader, " + other.string()), HasSubstr("cleat run")));
}

TEST_F(OtherProgram, WhichKnowsAStaticCopy) {
  const auto story = machine.cleat({"which", "--json", target().program("static_client")});
  EXPECT_EQ(story.json("/loader"), target().program("static_client"));
  EXPECT_EQ(story.json("/is_cleat"), "true");
}

TEST(CheckFor, ItChecksTheDriversOfTheProgramsEnvironmentUnderItsRules) {
  Machine machine;
  machine.install("system");
  const fs::path prefix = machine.root / "env";
  const fs::path program = Machine::copy(target().program("client"), prefix / "bin/solver");
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program});
  Machine::place_loader(prefix / "lib");
  const fs::path vendors = prefix / "etc/OpenCL/vendors";
  write_file(vendors / "own.icd", machine.place("own", {"wrong_result=1"}).spelled());
  write_file(vendors / "good.icd", machine.place("good").spelled());
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "own,good");

  EXPECT_EQ(machine.cleat({"check", "--json"}).driver("own.icd", "status"), "no such driver");
  const auto story = machine.cleat({"check", "--all", "--json", "--for", program});
  EXPECT_EQ(story.status, 1);
  EXPECT_EQ(story.json("/faulty_drivers"), R"(["own.icd"])");
  EXPECT_THAT(machine.execute({program, "devices"}).devices(), ElementsAre("good device"));

  write_file(vendors / "env.rules", "deny program=solver library=libown*");
  EXPECT_EQ(machine.cleat({"check", "--all", "--for", program}).status, 0);
  EXPECT_EQ(machine.cleat({"check", "--for", "no-such-program"}).status, 2);
}

TEST(CheckAll, ItFailsOnARuleOrSettingThatCannotBeRead) {
  for (const char* mistake :
       {"echo dney vendor=x >site.rules", "echo deny vendr=x >site.rules",
        "truncate -s 1M site.rules", "ln -s nowhere site.rules", "echo CLEAT_PORBE=off >cleat.conf",
        "echo CLEAT_STRICT=maybe >cleat.conf", "echo CLEAT_DEVICES=cpu,gpu:x >cleat.conf"}) {
    Machine machine;
    machine.install("good");
    ASSERT_EQ(machine.cleat({"check", "--all"}).status, 0);
    machine.tool({"sh", "-ec", std::string("cd vendors; ") + mistake});
    const auto story = machine.cleat({"check", "--all"});
    EXPECT_EQ(story.status, 1) << mistake;
    EXPECT_THAT(story.out, StartsWith("Not everything works")) << mistake;
    EXPECT_EQ(machine.cleat({"check"}).status, 0) << mistake;
  }
}

}  // namespace
}  // namespace harness
