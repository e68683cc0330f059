// Installing Cleat and shipping it with an application, away from the checkout.
#include "scenario/packages/packages.h"

#include "released/releases.h"

namespace harness {
namespace {

TEST_F(Packages, TheTarballRunsFromAnywhere) {
  const fs::path prefix = unpack_tarball();
  const auto story = machine.execute({prefix / "bin/cleat", "check", "--json"});
  EXPECT_EQ(story.status, 0);
  EXPECT_EQ(story.json("/loader/path"), prefix / "lib/libOpenCL.so.1");
  EXPECT_TRUE(fs::equivalent(prefix / "lib/libOpenCL.so", prefix / "lib/libOpenCL.so.1"));
  EXPECT_THAT(machine.execute({prefix / "bin/cleat", "run", "--trace", "clinfo", "-l"}).log,
              HasSubstr("summary of clinfo"));
  for (const char* page : {"man1/cleat.1", "man7/libOpenCL.7cleat"}) {
    const auto shown = machine.tool({"man", "--warnings", "-l", prefix / "share/man" / page});
    EXPECT_THAT(shown.out, HasSubstr("SEE ALSO"));
    EXPECT_EQ(shown.log, "");
  }
}

TEST_F(Packages, AnApplicationBundlesAnInstalledCleat) {
  build(example, "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string());
  expect_bundled();
  const fs::path bin = machine.root / "moved/bin";
  EXPECT_EQ(read_file(bin / "Cleat-LICENSE.txt"), read_file(target().source / "LICENSE"));
  EXPECT_TRUE(fs::equivalent(bin / "libOpenCL.so", bin / "libOpenCL.so.1"));
  EXPECT_EQ(machine.execute({bin / "cleat", "--json"}).json("/loader/path"),
            bin / "libOpenCL.so.1");
  EXPECT_THAT(machine.execute({bin / "cleat", "run", "--trace", bin / "fallback"}).log,
              HasSubstr("summary of fallback"));

  // The shipped PoCL gives way to the system's, and serves where that is out of sight.
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_LOG", "debug");
  const auto with_own = machine.execute({bin / "fallback"});
  EXPECT_THAT(with_own.lines(), squares_by_cleat);
  EXPECT_THAT(with_own.log, Not(HasSubstr("shipped-pocl.icd: loading")));
  machine.set("CLEAT_ADOPT", "0");
  machine.set("POCL_CACHE_DIR", machine.root / "kernels");
  const std::string hiding =
      "for folder in /etc/OpenCL/vendors /usr/share/pocl $1; do "
      "mount --no-mtab -t tmpfs none $folder; done; exec $0";
  const auto without = machine.execute(
      {"unshare", "--mount", "sh", "-ec", hiding, bin / "fallback", system_library("pocl")});
  EXPECT_THAT(without.lines(), squares_by_cleat) << without.log;
  EXPECT_THAT(without.log, HasSubstr("shipped-pocl.icd: loading " + bin.string()));
}

TEST_F(Packages, AnApplicationBundlesCleatFromGit) {
  build(example, "-DCLEAT_GIT_URL=" + git_url());
  expect_bundled();
}

TEST_F(Packages, TheReadmesApplicationBuildsAndGetsADevice) {
  write_file(machine.root / "source/CMakeLists.txt", code_in("README.md", "cmake"));
  write_file(machine.root / "source/main.c", code_in("README.md", "c"));
  build(machine.root / "source", "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string());
  EXPECT_THAT(machine.execute({machine.root / "build/app"}).out, StartsWith("Using pthread"));
  fs::remove(machine.vendors / "pocl3.icd");
  EXPECT_THAT(machine.execute({machine.root / "build/app"}).out, StartsWith("No OpenCL device"));
}

TEST_F(Packages, TheManualsExamplesCompileWithNoWarningAndRunOnEitherLoader) {
  write_file(machine.root / "readme.c", code_in("README.md", "c"));
  write_file(machine.root / "guide.cpp", code_in("docs/guides/shipping.md", "cpp"));
  for (const auto& [compiler, file] : Variables{{"cc", "readme.c"}, {"c++", "guide.cpp"}}) {
    machine.tool({compiler, "-Wall", "-Wextra", "-Werror", "-I", target().source / "include", file,
                  "-l:libOpenCL.so.1"});
    EXPECT_THAT(machine.execute({"env", "LD_LIBRARY_PATH=" + machine.app.string(), "./a.out"}).out,
                StartsWith("Using pthread"));
    EXPECT_THAT(machine.execute({"./a.out"}).out, EndsWith(" own code\n"));
    EXPECT_THAT(machine.execute({"env", "OCL_ICD_VENDORS=layers", "./a.out"}).out,
                EndsWith(" own code\n"));
  }
}

TEST_F(Packages, FindOpenClAndTheStaticTargetWork) {
  const fs::path prefix = unpack_tarball();
  fs::create_directory(machine.root / "source");
  fs::copy(example / "fallback.c", machine.root / "source");
  write_file(machine.root / "source/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(Consumer C)
    find_package(OpenCL REQUIRED)
    find_package(Cleat 0.1 REQUIRED)
    add_executable(found fallback.c)
    target_link_libraries(found OpenCL::OpenCL)
    target_include_directories(found PRIVATE ${CMAKE_PREFIX_PATH}/include)
    add_executable(whole fallback.c)
    target_link_libraries(whole Cleat::OpenCLStatic))");
  build(machine.root / "source", "-DCMAKE_PREFIX_PATH=" + prefix.string());
  EXPECT_THAT(machine.execute({machine.root / "build/found"}).lines(), squares_by_cleat);
  machine.set("CLEAT_LOG", "info");
  const auto whole = machine.execute({machine.root / "build/whole"});
  EXPECT_THAT(whole.out, EndsWith("by OpenCL\n"));
  EXPECT_THAT(whole.log, HasSubstr("has no guard"));
  EXPECT_THAT(machine.tool({"readelf", "--dynamic", machine.root / "build/whole"}).out,
              Not(ContainsRegex("libOpenCL|libstdc")));
}

TEST_F(Packages, PkgConfigFindsIt) {
  const fs::path prefix = unpack_tarball();
  machine.set("PKG_CONFIG_PATH", prefix / "lib/pkgconfig");
  const auto story = machine.execute({"sh", "-ec",
                                      "cc \"$0\" -w $(pkg-config --cflags --libs OpenCL) "
                                      "-Wl,-rpath,$(pkg-config --variable=libdir OpenCL); ./a.out",
                                      example / "fallback.c"});
  EXPECT_THAT(story.lines(), squares_by_cleat);
}

// As the Khronos loader's README has it, and beside a target of that name from FindOpenCL.
TEST_F(Packages, AProjectForTheKhronosLoaderBuildsUnchanged) {
  const fs::path prefix = unpack_tarball();
  const std::string fetch =
      "include(FetchContent)\nFetchContent_Declare(OpenCLICDLoader SOURCE_DIR " +
      target().source.string() + ")\nFetchContent_MakeAvailable(OpenCLICDLoader)\n";
  const std::string find = "find_package(OpenCLICDLoader REQUIRED)\n";
  write_file(machine.root / "source/main.c", R"(#include <CL/cl.h>
    int main(void) { return clGetExtensionFunctionAddress("clGetLoaderReportCLEAT") ? 0 : 9; })");
  for (const auto& [lines, status] : std::map<std::string, int>{
           {find, 0},
           {fetch, 0},
           {"set(OpenCL_LIBRARY " + system_library("libOpenCL.so.1").string() +
                ")\nfind_package(OpenCL REQUIRED)\n" + find,
            9},
           {"add_library(theirs INTERFACE)\ntarget_link_libraries(theirs INTERFACE " +
                system_library("libOpenCL.so.1").string() +
                ")\nadd_library(OpenCL::OpenCL ALIAS theirs)\n" + fetch,
            9}}) {
    write_file(machine.root / "source/CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.16)\nproject(Theirs C)\n" + lines +
                   "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE OpenCL::OpenCL)");
    fs::remove_all(machine.root / "build");
    machine.tool({"cmake", "-S", "source", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
                  "-DCMAKE_PREFIX_PATH=" + prefix.string()});
    machine.tool({"cmake", "--build", "build", "--target", "app"});
    EXPECT_EQ(machine.execute({machine.root / "build/app"}).status, status) << lines;
  }
}

struct ReleasedProject : Packages, WithRelease {};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedProject, ValuesIn(releases()), name_after_release);

TEST_P(ReleasedProject, StillBuilds) {
  build(released, "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string());
  // The example has chosen a device since 0.4.0, and before that it checked them all.
  const bool chooses = read_file(released / "fallback.c").find("Cleat chose") != std::string::npos;
  expect_bundled(
      ElementsAre(StartsWith(chooses ? "Cleat chose " : "Cleat checked the devices: 1 working"),
                  "The sum of the squares is 333833500, by OpenCL"));
}

TEST_F(Packages, AnUnknownArgumentToTheBundleIsAnError) {
  write_file(machine.root / "source/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(Typo C)
    find_package(Cleat REQUIRED)
    add_executable(app main.c)
    cleat_bundle(app VENDOR drivers))");
  const auto story = machine.execute({"cmake", "-S", "source", "-B", "build", "-G", "Ninja",
                                      "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string()});
  EXPECT_THAT(story.log, HasSubstr("cleat_bundle: unknown argument: VENDOR;drivers"));
}

TEST_F(Packages, TheWindowsZipHasTheDllItsImportLibraryAndTheCommand) {
  const auto listing =
      machine
          .tool({"cmake", "-E", "tar", "tf", pack("ZIP", ".zip", own_variable("CLEAT_TEST_WIN64"))})
          .lines();
  for (const char* file : {"bin/OpenCL.dll", "bin/cleat.exe", "bin/cleat-helper.exe",
                           "bin/cleat-trace.dll", "lib/libOpenCL.dll.a", "lib/OpenCL.lib",
                           "lib/OpenCL.def", "include/cleat/cleat.h", "CleatConfig.cmake"}) {
    EXPECT_THAT(listing, Contains(EndsWith(file)));
  }
}

TEST_F(Packages, ThePortableBuildRehearsesOnGlibc217) {
  const fs::path build = own_variable("CLEAT_TEST_PORTABLE");
  const fs::path loader = build / "lib/libOpenCL.so.1";
  for (const auto& file :
       {loader, build / "bin/cleat", build / "lib/cleat-private/libOpenCL-private.so",
        build / "lib/cleat-run/libcleat-trace.so"}) {
    const auto dump = machine.tool({"objdump", "-p", file}).out;
    EXPECT_THAT(dump,
                AllOf(HasSubstr("GLIBC_2."),
                      Not(ContainsRegex("GLIBC_2\\.(1[89]|[2-9][0-9])|PATH|libstdc|libgcc"))));
  }
  // It was built with conda-forge's newer OpenCL headers.
  const auto exports = [&](const fs::path& file) {
    return machine.tool({"nm", "-Dj", "--defined-only", file}).out;
  };
  EXPECT_EQ(exports(loader), exports(target().loader));

  machine.search_first(loader.parent_path());
  EXPECT_THAT(machine.execute({target().program("fallback")}).lines(), squares_by_cleat);

  fs::remove(machine.vendors / "pocl3.icd");
  for (const auto& fake :
       {machine.install("bad", fault("segfault", "platform_ids")), machine.install("good")}) {
    Machine::copy(build / "testing/fake_driver.so", fake.library);
  }
  const fs::path old_system = conda_folder() / "portable/x86_64-conda-linux-gnu/sysroot/lib64";
  const fs::path client = Machine::copy(build / "testing/client", machine.root / "old-client");
  machine.tool({"patchelf", "--set-interpreter", old_system / "ld-linux-x86-64.so.2", client});
  machine.search_first(old_system);
  const auto story = machine.execute({client, "kernels"});
  EXPECT_THAT(expect_cleat_answered(story).computed(), ElementsAre("good"));
  EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld"));
}

// As with Fedora's cleat-devel, without cleat-static.
TEST_F(Packages, OnlyAPrivateCopyNeedsTheStaticLibraries) {
  const fs::path prefix = unpack_tarball();
  machine.tool(
      {"find", prefix, "(", "-name", "*.a", "-o", "-name", "CleatStatic*", ")", "-delete"});
  const auto story = machine.execute({"cmake", "-S", example / "plugin", "-B", "plugin", "-G",
                                      "Ninja", "-DCMAKE_PREFIX_PATH=" + prefix.string()});
  EXPECT_THAT(story.log, HasSubstr("PRIVATE needs Cleat's static libraries"));
  build(example, "-DCMAKE_PREFIX_PATH=" + prefix.string());
  expect_bundled();
}

TEST_F(Packages, AnUnknownModeIsAnError) {
  for (const std::string option : {"CLEAT_DEFAULT_PROBE", "CLEAT_SYSTEM_PROBE"}) {
    const auto story = machine.execute(
        {"cmake", "-S", target().source, "-B", option, "-G", "Ninja", "-D" + option + "=crash"});
    EXPECT_THAT(story.log, HasSubstr(option + " is crash."));
  }
}

}  // namespace
}  // namespace harness
