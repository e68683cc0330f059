// Other people's programs on Debian's four drivers. Whatever passes on ocl-icd must pass on Cleat
// in `auto`, in `on-crash` and in the plain build. `.ci/run piglit programs` installs and runs
// these.
#include "harness/real_drivers.h"

namespace harness {
namespace {

// A program passes if it exits with 0 and prints these words.
struct RealProgram {
  Strings command;
  std::string words;
};

struct CleatSetUp {
  std::string name;
  fs::path loader;
  std::string mode;
};

struct Comparison : Test {
  void SetUp() override {
    for (const auto& driver : {pocl3(), clover(), rusticl(), intel_gpu()}) {
      INSTALL_REAL(machine, driver);
    }
    SKIP_UNLESS(fs::exists(plain_loader), "it needs the build of the preset `plain`");
    // Cleat warns of a bad value, which shows that it is the loader that answered.
    machine.set("CLEAT_QUIET", "perhaps");
  }

  // OpenCV opens the loader by its other name.
  void use_loader(const fs::path& loader) const {
    Machine::copy(loader, machine.app / "libOpenCL.so.1");
    fs::remove(machine.app / "libOpenCL.so");
    fs::create_symlink("libOpenCL.so.1", machine.app / "libOpenCL.so");
  }

  // The file names of those that pass.
  Strings passes_of(const std::vector<RealProgram>& programs, bool is_on_cleat) const {
    Strings passed;
    for (const auto& program : programs) {
      const Story story = machine.execute(program.command);
      const std::string printed = story.out + story.log;
      EXPECT_EQ(printed.find("cleat: CLEAT_QUIET") != std::string::npos, is_on_cleat) << printed;
      if (story.status == 0 && printed.find(program.words) != std::string::npos) {
        passed.push_back(fs::path(program.command[0]).filename());
      }
    }
    return passed;
  }

  void expect_no_worse_than_ocl_icd(const std::vector<RealProgram>& programs, size_t least_passes) {
    use_loader(system_library("libOpenCL.so.1"));
    const Strings theirs = passes_of(programs, false);
    std::printf("ocl-icd passes %zu of %zu\n", theirs.size(), programs.size());
    ASSERT_THAT(theirs, Not(IsEmpty()));
    for (const auto& set_up : {CleatSetUp{"auto", target().loader, ""},
                               CleatSetUp{"on-crash", target().loader, "on-crash"},
                               CleatSetUp{"the plain build", plain_loader, ""}}) {
      use_loader(set_up.loader);
      machine.set("CLEAT_PROBE", set_up.mode);
      fs::remove_all(machine.cache);
      const Strings ours = passes_of(programs, true);
      std::printf("Cleat passes %zu in %s\n", ours.size(), set_up.name.c_str());
      EXPECT_THAT(ours, AllOf(IsSupersetOf(theirs), SizeIs(Ge(least_passes)))) << set_up.name;
    }
  }

  void let_starpu_use_only_opencl() {
    machine.set("STARPU_OPENCL_ON_CPUS", "1");
    machine.set("STARPU_NCPU", "0");
  }

  Machine machine;
  const fs::path plain_loader = target().build / "plain/lib/libOpenCL.so.1";
  const fs::path starpu = system_library("starpu/examples");
};

TEST_F(Comparison, PiglitsApiTests) {
  const fs::path piglit = conda_folder() / "piglit";
  SKIP_UNLESS(fs::exists(piglit / "bin"), ".ci/piglit.sh unpacks it");
  machine.search_first(piglit / "lib");
  std::vector<RealProgram> tests;
  for (const auto& file : fs::directory_iterator(piglit / "bin")) {
    tests.push_back({{file.path()}, R"(PIGLIT: {"result": "pass" })"});
  }
  ASSERT_THAT(tests, SizeIs(43));
  expect_no_worse_than_ocl_icd(tests, 36);
}

const char* const blurring_script = R"(
import cv2, numpy
picture = (numpy.arange(256 * 256) % 251).astype(numpy.uint8).reshape(256, 256)
on_device = cv2.blur(cv2.UMat(picture), (5, 5)).get()
error = cv2.norm(on_device, cv2.blur(picture, (5, 5)), cv2.NORM_INF)
print("by OpenCL:", cv2.ocl.useOpenCL(), "right:", error <= 1)
)";

TEST_F(Comparison, OpenCV) {
  machine.set("OPENCV_OPENCL_DEVICE", ":CPU:");
  expect_no_worse_than_ocl_icd(
      {{{"/usr/bin/python3", "-c", blurring_script}, "by OpenCL: True right: True"}}, 1);
}

TEST_F(Comparison, StarPU) {
  SKIP_UNLESS(fs::exists(starpu), "apt install starpu-examples");
  let_starpu_use_only_opencl();
  expect_no_worse_than_ocl_icd(
      {{{starpu / "vector_scal"}, "[AFTER]"}, {{starpu / "incrementer"}, "array ->"}}, 2);
}

// SOCL is a driver that is built on the others.
TEST_F(Comparison, StarPUsSocl) {
  const RealDriver socl{"socl", system_library("libsocl-1.3.so.0"), "SOCL Platform",
                        "apt install libsocl-1.3-0 starpu-examples"};
  INSTALL_REAL(machine, socl);
  let_starpu_use_only_opencl();
  // A worker that waited for start-up would now outlast the test, and not give up.
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "3600000");
  expect_no_worse_than_ocl_icd({{{"clinfo", "--list"}, "SOCL Platform\n `-- Device #0"},
                                {{starpu / "socl/basic"}, "Releasing context"},
                                {{starpu / "socl/testmap"}, "Releasing context"}},
                               3);
}

}  // namespace
}  // namespace harness
