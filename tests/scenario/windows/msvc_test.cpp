// The Windows package, used by a compiler and a linker for Microsoft's ABI.
#include "harness/machine.h"

namespace harness {
namespace {

struct MicrosoftAbi : Test {
  fs::path install(const fs::path& build) const {
    for (const char* part : {"library", "development"}) {
      machine.tool(
          {"cmake", "--install", build, "--component", part, "--prefix", machine.root / "prefix"});
    }
    fs::create_directory(machine.root / "prefix/include/CL");
    fs::copy("/usr/include/CL", machine.root / "prefix/include/CL");
    return machine.root / "prefix";
  }

  Machine machine;
};

TEST_F(MicrosoftAbi, TheExampleBuildsByBothRoutesPlainAndDelayLoadedAndRunsOnAnOldDriver) {
  const fs::path prefix = install(target().build);
  Machine::copy(target().source / "examples/fallback.c", machine.root / "source/fallback.c");
  write_file(machine.root / "source/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(Consumer C)
    find_package(OpenCL REQUIRED)
    find_package(Cleat REQUIRED)
    if(NOT MSVC OR TARGET Cleat::OpenCLStatic)
      message(FATAL_ERROR "MinGW's static library is on offer")
    endif()
    foreach(package IN ITEMS OpenCL Cleat)
      foreach(way IN ITEMS plain delayed)
        add_executable(${package}_${way} fallback.c)
        target_link_libraries(${package}_${way} ${package}::OpenCL)
      endforeach()
      target_link_options(${package}_delayed PRIVATE /delayload:OpenCL.dll)
    endforeach()
    cleat_bundle(Cleat_plain))");
  machine.tool({"cmake", "-S", "source", "-B", "build", "-G", "Ninja",
                "-DCMAKE_PREFIX_PATH=" + prefix.string(), "--toolchain",
                target().source / "tests/scenario/windows/clang-cl.cmake"});
  machine.tool({"cmake", "--build", "build"});

  // Its table ends before clRetainDevice. Under Wine the program is elevated, so no variable
  // counts.
  write_file(machine.root / "build/vendors/old.icd",
             machine.place("old", {"version=OpenCL 1.1 old", "length=93"}).spelled());
  for (const std::string name :
       {"OpenCL_plain", "OpenCL_delayed", "Cleat_plain", "Cleat_delayed"}) {
    const fs::path program = machine.root / "build" / (name + ".exe");
    EXPECT_THAT(machine.execute({"wine", program}).lines(),
                ElementsAre("Cleat checked the devices: 1 working", EndsWith("by OpenCL")))
        << name;
    EXPECT_THAT(machine.tool({"objdump", "-p", program}).after("\tDLL Name: "),
                Contains("OpenCL.dll").Times(name.ends_with("plain") ? 1 : 0));
  }
}

TEST_F(MicrosoftAbi, A32BitProgramLinksWithSafeSehAndRuns) {
  const fs::path prefix = install(own_variable("CLEAT_TEST_WIN32"));
  write_file(machine.root / "main.c", R"(int __stdcall clRetainContext(void*);
    int __stdcall clGetDeviceIDs(void*, long long, unsigned, void*, unsigned*);
    int start(void) { return clRetainContext(0) == -34 && clGetDeviceIDs(0, 1, 0, 0, 0) == -32 ? 42 : 1; })");
  const fs::path llvm = machine.tool({"llvm-config", "--bindir"}).lines().at(0);
  machine.tool({llvm / "clang-cl", "--target=i686-pc-windows-msvc", "/GS-", "/Zl", "/c", "main.c"});
  machine.tool({llvm / "lld-link", "/safeseh", "/entry:start", "/subsystem:console",
                "/nodefaultlib", "main.obj", prefix / "lib/OpenCL.lib",
                "/out:prefix/bin/main.exe"});
  EXPECT_EQ(machine.execute({"wine", prefix / "bin/main.exe"}).status, 42);
  EXPECT_THAT(read_file(prefix / "lib/OpenCL.def"), HasSubstr("clGetDeviceIDs@24"));
}

}  // namespace
}  // namespace harness
