// The Python wheel, installed by pip into fresh environments, with each kind of pyopencl.
#include "scenario/packages/packages.h"

namespace harness {
namespace {

// The end of a script. It prints a sum from `device`, and the platforms that pyopencl lists.
const std::string run_kernel = R"(
import pyopencl, pyopencl.array
queue = pyopencl.CommandQueue(pyopencl.Context([device]))
print(pyopencl.array.arange(queue, 1001, dtype="int32").get().sum())
print(*(platform.name for platform in pyopencl.get_platforms()), sep="\n")
)";

struct Wheel : Packages {
  void pip_install(const Strings& arguments) const {
    Strings command = {python, "-m", "pip", "install", "--no-index", "--no-deps"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    machine.tool(command);
  }

  void install_wheel() const {
    const fs::path build = own_variable("CLEAT_TEST_PORTABLE");
    pip_install({"--find-links", build / "wheel", "cleat"});
  }

  // It sees that Python's packages, and so Debian's pyopencl.
  void make_environment(const fs::path& base = "/usr/bin/python3") const {
    machine.tool({base, "-m", "venv", "--system-site-packages", "--without-pip", prefix});
  }

  // As PyPI's is made: auditwheel puts ocl-icd into the wheel under another name.
  void install_pyopencl_with_renamed_loader() const {
    write_file(machine.root / "wheel/pyopencl-9999.dist-info/METADATA",
               "Metadata-Version: 2.1\nName: pyopencl\nVersion: 9999\n");
    write_file(machine.root / "wheel/pyopencl-9999.dist-info/WHEEL",
               "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n");
    machine.tool({"sh", "-ec",
                  R"(PATH=$0/bin:$PATH; cp -rL /usr/lib/python3/dist-packages/pyopencl wheel
                  wheel pack wheel; auditwheel repair pyopencl-9999-*.whl)",
                  conda_folder() / "auditwheel"});
    pip_install({"--find-links", "wheelhouse", "pyopencl==9999"});
    ASSERT_THAT(machine.tool({"sh", "-c", "ldd \"$0\"/_cl*.so", folder_of_module("pyopencl")}).out,
                ContainsRegex("pyopencl.libs/libOpenCL-[0-9a-f]{8}\\.so"));
  }

  fs::path folder_of_module(const std::string& name) const {
    return script("import " + name + "; print(" + name + ".__path__[0])").lines().at(0);
  }

  Story script(const std::string& text) const { return machine.execute({python, "-c", text}); }

  Strings printed_by(const std::string& text) const {
    const auto story = script(text);
    EXPECT_EQ(story.status, 0) << story.log;
    return story.lines();
  }

  // The script must end in the exception, and not in a driver that the other loader has started.
  void expect_too_late_after(const std::string& line, const std::string& loader) const {
    const auto story = script(line + "\nimport cleat\ncleat.activate()");
    EXPECT_EQ(story.status, 1);
    EXPECT_THAT(
        story.log,
        ContainsRegex("TooLateError: this process already has another OpenCL loader, .*" + loader +
                      "[^ ]*\\. Call cleat.activate\\(\\) before importing pyopencl"));
  }

  const fs::path prefix = machine.root / "an environment";
  const fs::path python = prefix / "bin/python";
  const fs::path command = prefix / "bin/cleat";
};

struct WheelWithDebiansPyopencl : Wheel {
  void SetUp() override {
    Wheel::SetUp();
    make_environment();
    install_wheel();
  }
};

TEST_F(WheelWithDebiansPyopencl, AScriptRunsAKernelBesideADriverThatCrashes) {
  machine.install("bad", fault("segfault", "constructor"));
  ASSERT_NE(script("import pyopencl; pyopencl.get_platforms()").status, 0);
  EXPECT_THAT(printed_by("import cleat; device = cleat.choose_device('gpu,cpu', 60)" + run_kernel),
              ElementsAre("500500", pocl3().platform));
  expect_too_late_after("import pyopencl", "/libOpenCL.so.1");
  expect_too_late_after("import ctypes; ctypes.CDLL('libOpenCL.so.1')", "/libOpenCL.so.1");
}

TEST_F(WheelWithDebiansPyopencl, TheManualsExamplesRun) {
  const std::string guide = code_in("docs/guides/python.md", "python");
  EXPECT_THAT(printed_by(guide),
              ElementsAre(StartsWith("Using pthread"), EndsWith("/pocl3.icd ok ")));
  EXPECT_THAT(printed_by(code_in("README.md", "python")), ElementsAre(StartsWith("pthread")));
  fs::remove(machine.vendors / "pocl3.icd");
  machine.install("bad", fault("segfault", "constructor"));
  EXPECT_THAT(printed_by(guide),
              IsSupersetOf({HasSubstr("SIGSEGV"), HasSubstr("bad.icd crashed")}));
}

TEST_F(WheelWithDebiansPyopencl, TheExceptionSaysWhyNoDeviceServes) {
  fs::remove(machine.vendors / "pocl3.icd");
  machine.install("stuck", fault("hang", "build"));
  const auto failure = [&](const std::string& arguments) {
    return script("import cleat; cleat.choose_device(" + arguments + ")").log;
  };
  EXPECT_THAT(
      failure("'gpu'"),
      ContainsRegex("NoDeviceError: no working device matches 'gpu'.*did not get stuck device"));
  EXPECT_THAT(failure("timeout=1.5"), ContainsRegex("cleat.NoDeviceError: .*1500 ms"));
  for (const char* arguments :
       {"'memory>=much'", "'cpu\\0'", "timeout=0", "timeout=-1", "timeout=float('nan')"}) {
    EXPECT_THAT(failure(arguments), HasSubstr("\nValueError: ")) << arguments;
  }
  for (const char* terms : {"['gpu', 'cpu']", "10", "b'cpu'"}) {
    EXPECT_THAT(failure(terms), HasSubstr("\nTypeError: the terms must be one string")) << terms;
  }
}

TEST_F(WheelWithDebiansPyopencl, ActivatingLoadsNoDriverAndServesBothNamesOfTheLoader) {
  const Fake good = machine.install("good");
  EXPECT_THAT(printed_by(R"(import cleat, ctypes
cleat.activate()
import pyopencl
cleat.activate()
for name in "libOpenCL.so.1", "libOpenCL.so":
    print(ctypes.CDLL(name).clGetExtensionFunctionAddress(b"clChooseDeviceCLEAT") != 0))"),
              ElementsAre("True", "True"));
  EXPECT_THAT(good.journal(""), IsEmpty());
}

TEST_F(WheelWithDebiansPyopencl, AProcessThatHasCleatKeepsThatCopy) {
  const std::string late =
      "import pyopencl, cleat; print(cleat.report()['loader']['path']); device = "
      "cleat.choose_device(None, float('inf'))";
  EXPECT_THAT(
      machine.execute({target().program("cleat"), "run", python, "-c", late + run_kernel}).lines(),
      ElementsAre(Not(HasSubstr("site-packages")), "500500", pocl3().platform));
  machine.search_first(machine.app);
  EXPECT_THAT(printed_by(late + run_kernel),
              ElementsAre(machine.app / "libOpenCL.so.1", "500500", pocl3().platform));
}

TEST_F(WheelWithDebiansPyopencl, TheCommandChecksAndRunsAProgramAsIfPythonWereNotThere) {
  const auto check = machine.execute({command, "check", "--json"});
  EXPECT_EQ(check.status, 0);
  EXPECT_EQ(check.json("/loader/path"), folder_of_module("cleat") / "lib/libOpenCL.so.1");
  EXPECT_THAT(machine.execute({command, "run", "--trace", target().program("fallback")}).lines(),
              squares_by_cleat);
  EXPECT_EQ(machine.execute({command, "run", "sh", "-c", "exit 7"}).status, 7);

  machine.unset("LC_ALL");
  const Strings state = {"sh", "-c", "echo $LC_CTYPE; grep SigIgn /proc/self/status"};
  EXPECT_EQ(machine.execute({command, "run", state[0], state[1], state[2]}).out,
            machine.execute(state).out);
}

TEST_F(Wheel, CondasPyopenclKeepsTheEnvironmentsDriversAndGainsTheSystems) {
  const fs::path conda = machine.root / "conda";
  ASSERT_NO_FATAL_FAILURE(micromamba(conda, {"create", "pyopencl", "pocl-cpu", "pip"}));
  fs::create_directory_symlink(conda, prefix);
  install_wheel();
  machine.unset("OCL_ICD_VENDORS");
  machine.set("PATH", (conda / "bin").string() + ":" + own_variable("PATH"));  // for PoCL's linker
  const std::string choose = "import cleat; device = cleat.choose_device('cpu')";
  EXPECT_THAT(
      printed_by(choose + "; print(device.platform.version)" + run_kernel),
      AllOf(Contains("500500"), Contains(AllOf(HasSubstr("PoCL"), Not(HasSubstr("debian"))))));
  EXPECT_THAT(
      printed_by("import cleat\nfor driver in cleat.report()['drivers']: print(driver['source'])"),
      IsSupersetOf(
          {conda / "etc/OpenCL/vendors/pocl.icd", fs::path("/etc/OpenCL/vendors/pocl.icd")}));
  expect_too_late_after("import pyopencl", "/libOpenCL.so.1");
  EXPECT_THAT(machine.execute({python, "-m", "cleat", "check", "--json", "--for", "python"}).out,
              HasSubstr(conda / "etc/OpenCL/vendors/pocl.icd"));
}

TEST_F(Wheel, PyopenclWithARenamedLoaderGetsCleatAndKeepsItsOwnDrivers) {
  make_environment();
  install_wheel();
  ASSERT_NO_FATAL_FAILURE(install_pyopencl_with_renamed_loader());
  // Where pyopencl[pocl] registers its driver.
  const fs::path drivers = folder_of_module("pyopencl") / ".libs";
  fs::create_directory(drivers);
  fs::rename(machine.vendors / "pocl3.icd", drivers / "packed.icd");
  machine.install("bad", fault("segfault", "constructor"));

  EXPECT_THAT(printed_by("import cleat; device = cleat.choose_device()" + run_kernel),
              ElementsAre("500500", pocl3().platform));
  EXPECT_THAT(printed_by("import cleat; print(cleat.report()['usable_devices'])"),
              ElementsAre("1"));
  expect_too_late_after("import pyopencl", "/libOpenCL-[0-9a-f]{8}");
  EXPECT_THAT(machine
                  .execute({command, "run", python, "-c",
                            "import pyopencl, cleat; device = cleat.choose_device()" + run_kernel})
                  .lines(),
              ElementsAre("500500", pocl3().platform));
}

TEST_F(Wheel, PipBuildsItFromAGitUrl) {
  make_environment(conda_folder() / "auditwheel/bin/python");  // which has scikit-build-core
  // An optimised Cleat would take too long to compile.
  pip_install(
      {"--no-build-isolation", "--config-settings=cmake.build-type=None", "git+" + git_url()});
  fs::remove_all(machine.root / "repository");
  EXPECT_THAT(machine.execute({command, "run", target().program("fallback")}).lines(),
              squares_by_cleat);
  EXPECT_THAT(printed_by("import cleat, importlib.metadata as metadata\n"
                         "print(cleat.report()['loader']['version'] == metadata.version('cleat'))"),
              ElementsAre("True"));
}

}  // namespace
}  // namespace harness
