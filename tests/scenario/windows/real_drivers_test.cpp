// Real Linux drivers on OpenCL.dll under Wine, through fakes/bridge, beside a driver that crashes.
#include "harness/real_drivers.h"
#include "harness/trace_layer.h"

namespace harness {
namespace {

struct RealDriversOnWindows : TestWithParam<RealDriver (*)()> {
  void SetUp() override {
    ASSERT_TRUE(target().windows) << "set CLEAT_TEST_WINE to the folder of a MinGW build";
    SKIP_UNLESS(real.installed(), real.source);
    // Beside the DLL, since the command and the example are elevated under Wine.
    machine.unset("OCL_ICD_VENDORS");
    write_file(machine.app / "vendors/real.icd",
               machine.place("real", {"host=" + real.library.string()}, "bridge").spelled());
    write_file(machine.app / "vendors/bad.icd",
               machine.place("bad", fault("segfault", "platform_ids")).spelled());
    machine.set("LD_PRELOAD",
                fs::read_symlink("/proc/self/exe").parent_path() / "bridge_host_side.so");
    machine.set("POCL_SIGFPE_HANDLER", "0");  // that handler would take the place of Wine's
  }

  const RealDriver real = GetParam()();
  Machine machine;
};

TEST_P(RealDriversOnWindows, AProgramListsItAndRunsATracedKernel) {
  machine.set_paths("OPENCL_LAYERS", {trace_layer()});
  const auto story =
      machine.run({"list", "kernels", "use 0", "clCreateKernel program 'nameless err"});
  EXPECT_THAT(story.platforms(), ElementsAre(real.platform));
  EXPECT_THAT(story.computed(), ElementsAre(real.platform));
  EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld"));
  EXPECT_THAT(traced_lines(story.log),
              AllOf(Contains(HasSubstr("CL_INVALID_KERNEL_NAME")),
                    Contains(ContainsRegex("clEnqueueNDRangeKernel +1 +0 "))));
}

TEST_P(RealDriversOnWindows, TheCheckRunsAKernelOnIt) {
  const auto story = machine.cleat({"check", "--json"});
  EXPECT_EQ(story.status, 0);
  EXPECT_EQ(story.driver("real.icd", "platforms/0/devices/0/works"), "true");
  EXPECT_EQ(story.driver("bad.icd", "status"), "crashed");
}

TEST_P(RealDriversOnWindows, TheReadmesExampleGetsItsDevice) {
  const std::string readme = read_file(target().source / "README.md");
  const size_t start = readme.find("```c\n") + 5;
  write_file(machine.root / "main.c", readme.substr(start, readme.find("```", start) - start));
  fs::copy("/usr/include/CL", machine.root / "CL");
  machine.tool({"x86_64-w64-mingw32-gcc", "-I.", "-I" + (target().source / "include").string(),
                "main.c", target().build / "lib/libOpenCL.dll.a", "-o",
                machine.app / "example.exe"});
  EXPECT_THAT(machine.execute({"wine", machine.app / "example.exe"}).after("Using "),
              ElementsAre(Not(IsEmpty())));
}

INSTANTIATE_TEST_SUITE_P(Pocl, RealDriversOnWindows, Values(pocl3, pocl7),
                         [](const auto& test) { return test.param().name; });

}  // namespace
}  // namespace harness
