// `cleat run`, and the causes of absence, with real programs and drivers.
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct CleatRun : Test {
  CleatRun() { machine.unset("LD_LIBRARY_PATH"); }

  Story cleat(Strings arguments) const {
    arguments.insert(arguments.begin(), target().program("cleat"));
    return machine.execute(arguments);
  }

  // The client, as a program that finds a loader of its own by an RPATH.
  fs::path program_with_loader(const fs::path& program, const std::string& rpath,
                               const fs::path& loader) const {
    Machine::copy(target().program("client"), program);
    Machine::copy(loader, (program.parent_path() / rpath / "libOpenCL.so.1").lexically_normal());
    machine.tool({"patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/" + rpath, program});
    return program;
  }

  // A module that needs ocl-icd under the name that a wheel gives it.
  fs::path wheel_module() const {
    const std::string name = "libOpenCL-1a2b3c4d.so.1.0.0";
    const fs::path loader = Machine::copy(ocl_icd, machine.root / "wheel/.libs" / name);
    fs::path module = Machine::copy(target().program("client"), machine.root / "wheel/module");
    machine.tool({"patchelf", "--set-soname", name, loader});
    machine.tool({"patchelf", "--replace-needed", "libOpenCL.so.1", name, module});
    machine.tool({"patchelf", "--set-rpath", "$ORIGIN/.libs", module});
    return module;
  }

  void make_32_bit_helper() const {
    write_file(machine.root / "helper.c", "void _exit(int); void _start(void) { _exit(5); }");
    machine.tool({"cc", "-m32", "-nostdlib", "helper.c", libc_32, "-o", "helper"});
  }

  const fs::path ocl_icd = system_library("libOpenCL.so.1");
  const fs::path libc_32 = "/lib32/libc.so.6";
  Machine machine;
};

TEST_F(CleatRun, ASanitizedProgramStartsAlsoBehindAWrapperAndUnderTrace) {
  machine.install("good");
  machine.set("LSAN_OPTIONS", "intercept_tls_get_addr=0");
  const std::string program = target().program("asan_client");
  EXPECT_THAT(expect_cleat_answered(cleat({"run", program, "list"})).platforms(),
              ElementsAre("good"));
  expect_cleat_answered(
      cleat({"run", "--trace=all", "timeout", "100", program, "use 0", "clFinish 0"}));
}

TEST_F(CleatRun, APreloadedToolSeesTheCallsAndAPreloadedLoaderDoesNot) {
  machine.install("good");
  machine.set("LD_PRELOAD", target().library("tracer").string() + " " + ocl_icd.string());
  const auto story = cleat({"run", target().program("client"), "use 0", "clFinish queue"});
  EXPECT_THAT(expect_cleat_answered(story).lines(), Contains("traced clFinish"));
  EXPECT_EQ(story.log, "");
}

TEST_F(CleatRun, OclgrindStillSeesTheCalls) {
  SKIP_UNLESS(oclgrind().installed(), oclgrind().source);
  machine.install("good");
  const auto story = machine.execute(
      {"oclgrind", target().program("cleat"), "run", target().program("client"), "kernels"});
  EXPECT_THAT(story.computed(), ElementsAre(oclgrind().platform)) << story.log;
}

// The layout of the Debian and RPM packages.
TEST_F(CleatRun, TheCommandUsesItsOwnCopyBesideAnotherLoader) {
  machine.install("good");
  const fs::path libraries =
      machine.root / "usr" / target().loader.parent_path().lexically_relative(target().build);
  const fs::path command = Machine::copy(target().program("cleat"), machine.root / "usr/bin/cleat");
  Machine::copy(ocl_icd, libraries / "libOpenCL.so.1");
  fs::copy(target().loader.parent_path() / "cleat-run", libraries / "cleat-run");
  const fs::path copy = Machine::copy(target().loader, libraries / "cleat-run/libOpenCL.so.1");
  machine.search_first(libraries);

  EXPECT_EQ(machine.execute({command, "--json"}).json("/loader/path"), copy);
  ASSERT_EQ(machine.execute({command, "bundle", "dist", "--command"}).status, 0);
  for (const fs::path& cleat : {command, machine.root / "dist/cleat"}) {
    const auto story =
        machine.execute({cleat, "run", "--trace", target().program("client"), "list"});
    EXPECT_THAT(expect_cleat_answered(story).platforms(), ElementsAre("good"));
    EXPECT_THAT(story.log, HasSubstr("summary of client"));
    EXPECT_THAT(machine.execute({cleat, "run", "printenv", "LD_PRELOAD"}).out,
                EndsWith("/libOpenCL.so\n"));
  }
}

TEST_F(CleatRun, TwiceIsAsOnce) {
  const auto once = cleat({"run", "--trace", "printenv", "LD_PRELOAD", "OPENCL_LAYERS"});
  const auto twice = cleat({"run", "--trace", target().program("cleat"), "run", "--trace",
                            "printenv", "LD_PRELOAD", "OPENCL_LAYERS"});
  EXPECT_THAT(once.lines(), SizeIs(2));
  EXPECT_EQ(twice.out, once.out);
  EXPECT_EQ(twice.log, "");
}

TEST_F(CleatRun, AnEnvironmentKeepsItsDriversThroughAScriptOrAWrapper) {
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "own");
  const fs::path python = program_with_loader(machine.root / "env/bin/python", "../lib", ocl_icd);
  write_file(machine.root / "env/etc/OpenCL/vendors/own.icd", machine.place("own").spelled());
  write_file(machine.root / "job", "#!" + python.string() + " list\n");
  fs::permissions(machine.root / "job", fs::perms::owner_all);
  for (const Strings& command : {Strings{"run", "./job"},
                                 {"run", "timeout", "100", python, "list"},
                                 {"run", "sh", "-c", "env/bin/python list; true"}}) {
    EXPECT_THAT(expect_cleat_answered(cleat(command)).platforms(), ElementsAre("own"));
  }
}

TEST_F(CleatRun, AnApplicationKeepsItsBundledDriversAndRules) {
  const fs::path bundle = machine.root / "bundle";
  const fs::path program = program_with_loader(bundle / "program", ".", target().loader);
  write_file(bundle / "vendors/shipped.icd", machine.place("shipped").spelled());
  write_file(bundle / "vendors/own.rules", "deny platform=unwanted reason=untested\n");
  machine.install("unwanted");
  machine.install("wanted");
  const Strings command = {"run", "timeout", "100", program, "list"};
  EXPECT_THAT(cleat(command).platforms(), ElementsAre("wanted"));
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "shipped");
  EXPECT_THAT(cleat(command).platforms(), ElementsAre("shipped"));
}

TEST_F(CleatRun, AWheelKeepsItsOwnDrivers) {
  machine.install("system");
  const fs::path module = wheel_module();
  const auto driver = machine.place("packed");
  fs::copy(driver.folder(), machine.root / "wheel/.libs");
  write_file(machine.root / "wheel/.libs/packed.icd", driver.library.filename());
  const auto story =
      cleat({"run", "env", "PYOPENCL_HOME=" + module.parent_path().string(), module, "list"});
  EXPECT_THAT(expect_cleat_answered(story).platforms(), ElementsAre("system", "packed"));
}

TEST_F(CleatRun, WhichKnowsARenamedLoader) {
  const fs::path module = wheel_module();
  const auto story = cleat({"which", "--json", module});
  EXPECT_EQ(story.json("/linked"), "true");
  EXPECT_THAT(story.json("/loader"), EndsWith(".libs/libOpenCL-1a2b3c4d.so.1.0.0"));
  EXPECT_EQ(story.json("/is_cleat"), "false");
  EXPECT_EQ(cleat({"run", target().program("cleat"), "which", "--json", module}).json("/is_cleat"),
            "true");
}

TEST_F(CleatRun, ItWorksFromAFolderThatNoListCanName) {
  const fs::path program = program_with_loader(machine.root / "other/program", ".", ocl_icd);
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "beside");
  const auto driver = machine.place("beside");
  for (const char* name : {"a space", "a:colon", "$LIB"}) {
    const fs::path folder = machine.root / name;
    Machine::copy(target().program("cleat"), folder / "cleat");
    Machine::copy(target().loader, folder / "libOpenCL.so.1");
    fs::copy(target().loader.parent_path() / "cleat-run", folder / "cleat-run");
    write_file(folder / "vendors/beside.icd", driver.spelled());
    machine.set("CLEAT_CACHE_DIR", folder / "cache");
    const auto story = machine.execute({folder / "cleat", "run", "--trace", program, "list"});
    EXPECT_THAT(expect_cleat_answered(story).platforms(), ElementsAre("beside")) << name;
    EXPECT_THAT(lines_of(story.log), AllOf(Not(IsEmpty()), Each(StartsWith("cleat-trace "))));
  }
}

TEST_F(CleatRun, ItRefusesToStartAProgramWithoutCleat) {
  write_file(machine.app / "libOpenCL.so.1", "damaged");
  const auto story = machine.cleat({"run", "echo", "started"});
  EXPECT_EQ(story.status, 126);
  EXPECT_EQ(story.out, "");
  EXPECT_THAT(story.log, HasSubstr("libOpenCL.so.1"));
}

TEST_F(CleatRun, A32BitHelperIsQuietAndA32BitProgramIsWarnedOf) {
  SKIP_UNLESS(fs::exists(libc_32), "apt install libc6-i386");
  make_32_bit_helper();
  const auto helped = cleat({"run", "sh", "-c", "./helper"});
  EXPECT_EQ(helped.status, 5);
  EXPECT_EQ(helped.log, "");
  const auto direct = cleat({"run", "./helper"});
  EXPECT_EQ(direct.status, 5);
  EXPECT_THAT(lines_of(direct.log), ElementsAre(HasSubstr("helper keeps its usual loader")));
}

TEST_F(CleatRun, ItSaysWhatMayKeepAProgramOffCleat) {
  const fs::path set_uid = Machine::copy("/bin/true", machine.root / "set-uid");
  fs::permissions(set_uid, fs::perms::set_uid, fs::perm_options::add);
  EXPECT_THAT(cleat({"run", set_uid}).log, HasSubstr("is set-uid"));

  write_file(machine.root / "own.c",
             R"(const char* words[] = {"/etc/OpenCL/vendors", "clIcdGetPlatformIDsKHR"};
                int main(void) { return 0; })");
  machine.tool({"cc", "own.c", "-o", "own"});
  EXPECT_THAT(cleat({"run", "./own"}).log, HasSubstr("has an OpenCL loader built in"));

  machine.set("LD_PRELOAD", machine.place("tool", {}, "fake_driver_like_a_loader").library);
  EXPECT_THAT(cleat({"run", "true"}).log, HasSubstr("libtool.so in LD_PRELOAD has the loader's"));
}

// Follows: other_loader_in_use
TEST_F(CleatRun, TheCommandSaysThatClinfoGetsAnotherLoaderAndItsRemedyCures) {
  INSTALL_REAL(machine, pocl3());
  machine.install("bad", fault("abort", "constructor"));
  EXPECT_NE(machine.execute({"clinfo", "--list"}).status, 0);
  EXPECT_THAT(cleat({}).out, AllOf(HasSubstr("get another loader, /"), HasSubstr("cleat run")));
  EXPECT_THAT(cleat({"--json"}).json("/notes"), HasSubstr("cleat run"));
  const auto story = cleat({"run", "clinfo", "--list"});
  EXPECT_EQ(story.status, 0);
  EXPECT_THAT(story.out, HasSubstr(pocl3().platform));
  EXPECT_THAT(cleat({"run", target().program("cleat")}).out, Not(HasSubstr("cleat run")));
}

TEST_F(CleatRun, ItBeatsAnRpathAndCatchesBothNamesInDlopen) {
  machine.install("good");
  const fs::path other = machine.root / "other";
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
    Machine::copy(system_library("libOpenCL.so.1"), other / name);
  }
  write_file(machine.root / "opens.c", R"(#include <dlfcn.h>
    int main(int count, char** words) {
      void* (*find)(const char*) = dlsym(dlopen(words[1], RTLD_NOW), "clGetExtensionFunctionAddress");
      return find("clGetLoaderReportCLEAT") ? 0 : 9;
    })");
  machine.tool(
      {"cc", "opens.c", "-o", "opens", "-Wl,--disable-new-dtags,-rpath," + other.string()});
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
    EXPECT_EQ(machine.execute({"./opens", name}).status, 9);
    EXPECT_EQ(cleat({"run", "./opens", name}).status, 0) << name;
  }
  const fs::path client = Machine::copy(target().program("client"), machine.root / "client");
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", other, client});
  EXPECT_THAT(expect_cleat_answered(cleat({"run", client, "kernels"})).computed(),
              ElementsAre("good"));
}

// Follows: conda_with_loader conda_without_loader
TEST_F(CleatRun, ACondaProgramKeepsItsEnvironmentsDrivers) {
  const fs::path python = conda_folder() / "python/bin/python";
  SKIP_UNLESS(fs::exists(python), "./dev test takes pyopencl from conda-forge, given micromamba");
  machine.unset("OCL_ICD_VENDORS");
  // "intel" alone would also match PoCL's device, where the processor is Intel's.
  const auto story = cleat({"run", "--verbose", "--devices", intel_cpu().platform, python, "-c",
                            "import pyopencl; print(*(p.name for p in pyopencl.get_platforms()))"});
  EXPECT_THAT(story.lines(), ElementsAre(intel_cpu().platform)) << story.log;
  EXPECT_THAT(story.log, AllOf(HasSubstr("Loader: Cleat"), HasSubstr(" /etc/OpenCL/vendors\n")));
}

TEST_F(CleatRun, ClpeakGetsTheNewerRuntimeThatIntelsDriverNeeds) {
  INSTALL_REAL(machine, intel_cpu());
  const auto story = cleat({"run", "clpeak", "--kernel-latency"});
  EXPECT_THAT(story.out, AllOf(HasSubstr(intel_cpu().platform), HasSubstr("Kernel launch latency")))
      << story.log;
  machine.set("LD_LIBRARY_PATH", machine.app);
  EXPECT_THAT(machine.execute({"clpeak", "--kernel-latency"}).log, HasSubstr("already has"));
}

TEST(RealCauses, TheRemediesForPoclAndRusticlCure) {
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, rusticl());
  machine.follow(machine.run({"report"}).driver("rusticl.icd", "remedy"));
  machine.set("POCL_DEVICES", "none");
  auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("rusticl.icd", "status"), "ok");
  EXPECT_EQ(story.driver("pocl3.icd", "remedy"), "Unset POCL_DEVICES.");
  machine.unset("POCL_DEVICES");
  machine.unset("POCL_CACHE_DIR");
  machine.set("HOME", "/dev/null");
  story = machine.run({"report"});
  EXPECT_THAT(story.driver("pocl3.icd", "reason"),
              EndsWith("cannot write its cache folder /dev/null/.cache/pocl"));
  machine.set("POCL_CACHE_DIR", machine.root / "kernels");
  EXPECT_EQ(machine.run({"report"}).driver("pocl3.icd", "status"), "ok");
}

}  // namespace
}  // namespace harness
