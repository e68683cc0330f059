// The conda packages in a real environment, and what conda does to a loader.
#include "scenario/packages/packages.h"

namespace harness {
namespace {

struct Conda : Test {
  // A sum from the environment's PoCL, and whether Cleat served it.
  std::string run_kernel() const {
    const auto story = machine.execute({prefix / "bin/python", "-c", R"(
import ctypes, pyopencl, pyopencl.array
(platform,) = [one for one in pyopencl.get_platforms() if "PoCL" in one.version and "debian" not in one.version]
queue = pyopencl.CommandQueue(pyopencl.Context(platform.get_devices()))
is_cleat = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddress(b"clCheckDevicesCLEAT")
print(pyopencl.array.arange(queue, 1001, dtype="int32").get().sum(), "Cleat" if is_cleat else "other", end="")
)"});
    EXPECT_EQ(story.status, 0) << story.log;
    return story.out;
  }

  Machine machine;
  const fs::path prefix = machine.root / "environment";
};

TEST_F(Conda, ThePackagesTakeOclIcdsPlaceAndGiveItBack) {
  const std::string channel = own_variable("CLEAT_TEST_CONDA");
  ASSERT_NE(channel, "") << "CLEAT_TEST_CONDA must name the channel that the recipe was built into";
  const std::string version = machine.cleat({"--version"}).after("cleat ").at(0);
  machine.unset("LD_LIBRARY_PATH");
  machine.unset("OCL_ICD_VENDORS");
  machine.set("PATH", (prefix / "bin").string() + ":" + own_variable("PATH"));
  ASSERT_NO_FATAL_FAILURE(micromamba(prefix, {"create", "pyopencl", "pocl-cpu"}));
  EXPECT_EQ(run_kernel(), "500500 other");

  // The version is what a build against a later ocl-icd will ask for.
  ASSERT_NO_FATAL_FAILURE(micromamba(
      prefix, {"install", "ocl-icd[version='>=2.4,<3',build=cleat_*]", "--channel", channel}));
  EXPECT_EQ(run_kernel(), "500500 Cleat");
  EXPECT_TRUE(fs::exists(prefix / "conda-meta" / ("ocl-icd-2.99-cleat_" + version + ".json")))
      << "the recipe's version is not the project's";
  const auto report = machine.execute({prefix / "bin/cleat", "--verbose"});
  EXPECT_THAT(report.out, AllOf(HasSubstr((prefix / "etc/OpenCL/vendors/pocl.icd").string()),
                                Not(HasSubstr("cleat run")), Not(HasSubstr("it tried to load"))));

  ASSERT_NO_FATAL_FAILURE(micromamba(prefix, {"install", "ocl-icd=*=h*"}));
  EXPECT_EQ(run_kernel(), "500500 other");
  EXPECT_FALSE(fs::exists(prefix / "bin/cleat"));
}

TEST_F(Conda, ACompiledInFolderMayBeRewrittenAndPadded) {
  const std::string compiled_in("/etc/OpenCL/vendors", sizeof "/etc/OpenCL/vendors");
  std::string rewritten = "/gone";
  rewritten.resize(compiled_in.size());
  const fs::path loader = machine.app / "libOpenCL.so.1";
  std::string bytes = read_file(loader);
  for (size_t at = 0; (at = bytes.find(compiled_in, at)) != std::string::npos;) {
    bytes.replace(at, compiled_in.size(), rewritten);
  }
  write_file(loader, bytes);
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_ADOPT", "0");
  EXPECT_THAT(machine.cleat({"--verbose"}).out, AllOf(HasSubstr("/gone"), Not(HasSubstr("x00"))));
}

// As a library of the system's may be to the environment's.
TEST_F(Conda, ALibraryThatAnotherIsBoundToIsNotCalledMissing) {
  write_file(machine.root / "first.c", "int shared = 1;");
  write_file(machine.root / "second.c", "extern int shared; int* bound = &shared;");
  write_file(machine.root / "opener.c", R"(#include <dlfcn.h>
    __attribute__((constructor)) static void open_both(void) {
      if (!dlopen("first.so", RTLD_NOW | RTLD_GLOBAL) || !dlopen("second.so", RTLD_NOW)) __builtin_trap();
    })");
  for (const std::string name : {"first", "second", "opener"}) {
    machine.tool({"cc", "-shared", "-fPIC", name + ".c", "-o", machine.app / (name + ".so")});
  }
  machine.install("empty", {"compiler=opener.so", "cpus=0"});
  const auto report = machine.cleat({"--json"});
  EXPECT_EQ(report.driver("empty.icd", "status"), "no-devices");
  EXPECT_THAT(report.out, Not(HasSubstr("first.so, which was not found")));
}

}  // namespace
}  // namespace harness
