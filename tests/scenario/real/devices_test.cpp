// CLEAT_DEVICES on real drivers, through real programs.
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct RealDevices : Test {
  void SetUp() override {
    INSTALL_REAL(machine, pocl3());
    INSTALL_REAL(machine, rusticl());
    machine.set("POCL_DEVICES", "pthread pthread basic");
    machine.set("RUSTICL_ENABLE", "llvmpipe");
  }

  Machine machine;
};

TEST_F(RealDevices, ClinfoListsTheChosenOnes) {
  const auto names = [&](const std::string& terms) {
    machine.set("CLEAT_DEVICES", terms);
    const auto story = machine.execute({"clinfo", "--list"});
    Strings devices;
    for (const auto& line : story.lines()) {
      if (const size_t at = line.find("Device #"); at != std::string::npos) {
        devices.push_back(line.substr(at + 11, 5));
      }
    }
    return devices;
  };
  EXPECT_THAT(names(""), ElementsAre("basic", "pthre", "pthre", "llvmp"));
  EXPECT_THAT(names("!llvmpipe"), ElementsAre("basic", "pthre", "pthre"));
  EXPECT_THAT(names("rusticl,pthread:1,0"), ElementsAre("llvmp", "pthre", "basic"));
}

TEST(RealDriversWithoutHardware, ClinfoPrintsWhatItDoesWithThemLoaded) {
  SKIP_UNLESS(!fs::exists("/dev/dri"), "with a GPU, Mesa's drivers are loaded");
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, clover());
  INSTALL_REAL(machine, rusticl());
  INSTALL_REAL(machine, intel_gpu());
  machine.set("POCL_MEMORY_LIMIT", "1");
  machine.set("CLEAT_LOG", "debug");
  const auto story = machine.execute({"clinfo"});
  EXPECT_THAT(lines_of(story.log), Contains(HasSubstr(": loading ")).Times(1));
  EXPECT_THAT(lines_of(story.log), Contains(HasSubstr("starting a child")).Times(1));
  machine.set("CLEAT_PROBE", "off");
  const auto loaded = machine.execute({"clinfo"});
  EXPECT_THAT(lines_of(loaded.log), Contains(HasSubstr(": loading ")).Times(4));
  EXPECT_THAT(story.out, AllOf(ContainsRegex("Number of platforms +1\n"), Eq(loaded.out)));
}

// Prints the devices of a context made by type, after a kernel has run in it.
const char* const choosing_script = R"(
import os, numpy, pyopencl as cl, pyopencl.array as array
context = cl.Context(dev_type=cl.device_type.ALL)
total = array.sum(array.arange(cl.CommandQueue(context), 100, dtype=numpy.int32)).get()
names = [device.name.split('-')[0] for device in context.devices]
os.write(1, f"rank {os.getenv('OMPI_COMM_WORLD_LOCAL_RANK')} {total} {names}\n".encode())
)";

TEST_F(RealDevices, PyopenclGetsAContextOfTheChosenOnes) {
  machine.set("CLEAT_DEVICES", "pthread:1");
  EXPECT_THAT(machine.execute({"/usr/bin/python3", "-c", choosing_script}).after("rank "),
              ElementsAre("None 4950 ['pthread']"));
}

TEST_F(RealDevices, MpirunGivesEachRankOneDeviceFromOneRehearsal) {
  SKIP_UNLESS(fs::exists("/usr/bin/mpirun"), "apt install openmpi-bin");
  const auto witness = machine.install("witness", {"cpus=0", "accelerators=1"});
  machine.set("CLEAT_DEVICES", "portable:rank");
  machine.set("HWLOC_COMPONENTS", "-opencl");  // or mpirun itself is an OpenCL program
  const auto story =
      machine.execute({"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm_rsh_agent",
                       "false", "-n", "4", "/usr/bin/python3", "-c", choosing_script});
  EXPECT_THAT(story.after("rank "), UnorderedElementsAre("0 4950 ['basic']", "1 4950 ['pthread']",
                                                         "2 4950 ['pthread']", "3 4950 ['basic']"))
      << story.log;
  EXPECT_EQ(witness.children(), 1);
  EXPECT_THAT(witness.did_in_app(), IsEmpty());
}

}  // namespace
}  // namespace harness
