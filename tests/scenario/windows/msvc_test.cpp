// The Windows package, used by other projects: mostly with tools for Microsoft's ABI.
#include "harness/machine.h"

namespace harness {
namespace {

struct MicrosoftAbi : Test {
  fs::path install(const fs::path& build, bool with_headers = true) const {
    for (const char* part : {"library", "development"}) {
      machine.tool(
          {"cmake", "--install", build, "--component", part, "--prefix", machine.root / "prefix"});
    }
    if (with_headers) fs::copy("/usr/include/CL", machine.root / "prefix/include/CL");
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
                ElementsAre(StartsWith("Cleat chose "), EndsWith("by OpenCL")))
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

// There is no C++ library here to build it with, so only the commands can be seen.
TEST_F(MicrosoftAbi, CleatItselfWouldCatchEveryExceptionAndAllowLargeObjects) {
  machine.tool({"cmake", "-S", target().source, "-B", "build", "-G", "Ninja", "-DBUILD_TESTING=OFF",
                "--toolchain", target().source / "tests/scenario/windows/clang-cl.cmake"});
  Strings commands = machine.tool({"ninja", "-C", "build", "-t", "commands", "cleat"}).lines();
  std::erase_if(commands, [](const auto& line) { return line.find(" -TP ") == std::string::npos; });
  EXPECT_THAT(commands,
              AllOf(Not(IsEmpty()), Each(AllOf(HasSubstr(" /EHa "), HasSubstr(" /bigobj "),
                                               Not(HasSubstr("/EHs"))))));
}

TEST_F(MicrosoftAbi, ItsFilterSurvivesAThrowAndNotAnAccessViolation) {
  write_file(machine.root / "source/main.cpp", R"(#include "os/windows/raised_exceptions.h"
    LONG WINAPI on_unhandled(EXCEPTION_POINTERS*) { ExitProcess(42); }
    void raise_as_throw() { RaiseException(0xE06D7363, EXCEPTION_NONCONTINUABLE, 0, nullptr); }
    int* volatile nowhere;
    __declspec(noinline) void crash() { *nowhere = 1; }
    int main() {
      SetUnhandledExceptionFilter(on_unhandled);
      if (cleat::os::survives_raised(raise_as_throw)) return 1;
      cleat::os::survives_raised(crash);
      return 2;
    })");
  write_file(
      machine.root / "source/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.22)\nproject(Filter CXX)\nadd_executable(main main.cpp)\n"
      "target_compile_options(main PRIVATE /EHa /std:c++20)\n"
      // For Wine's headers.
      "target_compile_definitions(main PRIVATE USE_COMPILER_EXCEPTIONS "
      "_InterlockedCompareExchange128=unused)\n"
      "target_include_directories(main PRIVATE \"" +
          (target().source / "src").string() + "\")\n");
  machine.tool({"cmake", "-S", "source", "-B", "build", "-G", "Ninja", "--toolchain",
                target().source / "tests/scenario/windows/clang-cl.cmake"});
  machine.tool({"cmake", "--build", "build"});
  EXPECT_EQ(machine.execute({"wine", "build/main.exe"}).status, 42);
}

using VcpkgWrapper = MicrosoftAbi;

// vcpkg's toolchain calls the port's wrapper in this way. It cannot be had here for Windows.
TEST_F(VcpkgWrapper, EveryProgramGetsTheHelperWithoutCleatBundle) {
  const fs::path prefix = install(target().build);
  const fs::path source = machine.root / "source";
  Machine::copy(target().source / "packaging/vcpkg/cleat/vcpkg-cmake-wrapper.cmake",
                prefix / "share/opencl/vcpkg-cmake-wrapper.cmake");
  Machine::copy(target().source / "examples/fallback.c", source / "tool/main.c");
  write_file(source / "CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.22)\nproject(Consumer C)\nadd_subdirectory(tool)");
  write_file(source / "tool/CMakeLists.txt", R"(macro(find_package)
      set(ARGS ${ARGV})
      include("${CMAKE_PREFIX_PATH}/share/opencl/vcpkg-cmake-wrapper.cmake")
    endmacro()
    find_package(OpenCL REQUIRED)
    find_package(Cleat REQUIRED)
    add_executable(tool main.c)
    set_target_properties(tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY out)
    target_link_libraries(tool OpenCL::OpenCL))");
  machine.tool({"cmake", "-S", "source", "-B", "build", "-G", "Ninja",
                "-DCMAKE_PREFIX_PATH=" + prefix.string(), "--toolchain",
                target().source / "tests/scenario/windows/clang-cl.cmake"});
  machine.tool({"cmake", "--build", "build", "--target", "tool"});
  EXPECT_TRUE(fs::exists(machine.root / "build/tool/out/cleat-helper.exe"));
}

struct PrivateDll : MicrosoftAbi {
  // The host has an OpenCL.dll already. Each side has vendors of its own, to tell them apart.
  void expect_kept_apart(const fs::path& toolchain) const {
    const fs::path source = machine.root / "source";
    Machine::copy(target().source / "tests/scenario/packages/user.c", source / "user.c");
    write_file(source / "host.c", R"(#include <windows.h>
      void use_opencl(void);
      int main(int count, char** arguments) {
        HMODULE plugin = LoadLibraryExA(arguments[1], NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
        ((void (*)(void))GetProcAddress(plugin, "use_opencl"))();
        use_opencl();
        return 0;
      })");
    write_file(source / "ours.def", "EXPORTS\nuse_opencl\n");
    write_file(source / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
      project(Consumer C)
      find_package(Cleat REQUIRED)
      add_executable(host host.c user.c)
      cleat_bundle(host VENDORS theirs)
      add_library(ours MODULE user.c ours.def)
      set_target_properties(ours PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY plugin)
      cleat_bundle(ours PRIVATE VENDORS ours))");
    for (const std::string name : {"ours", "theirs"}) {
      write_file(source / name / "good.icd", machine.place(name).spelled());
    }
    write_file(source / "ours/bad.icd",
               machine.place("bad", fault("segfault", "platform_ids")).spelled());
    machine.tool({"cmake", "-S", "source", "-B", "build", "-G", "Ninja", "--toolchain", toolchain,
                  "-DCMAKE_PREFIX_PATH=" +
                      install(target().build, toolchain.filename() == "clang-cl.cmake").string()});
    machine.tool({"cmake", "--build", "build"});

    const fs::path plugin = machine.root / "build/plugin/ours.dll";
    EXPECT_THAT(machine.tool({"objdump", "-p", plugin}).after("\tDLL Name: "),
                AllOf(Contains("OpenCL-Consumer-ours.dll"), Not(Contains("OpenCL.dll"))));
    const auto story = machine.execute({"wine", "build/host.exe", target().spell(plugin)});
    EXPECT_THAT(story.lines(), ElementsAre("user: Cleat ours", "user: Cleat theirs"));
    EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld"));
  }
};

TEST_F(PrivateDll, ItServesAPluginFromClangCl) {
  expect_kept_apart(target().source / "tests/scenario/windows/clang-cl.cmake");
}

TEST_F(PrivateDll, ItServesAPluginFromMingw) {
  expect_kept_apart(target().source / "cmake/mingw-x86_64.cmake");
}

TEST_F(PrivateDll, ItServesA32BitPluginFromMingw) {
  expect_kept_apart(target().source / "cmake/mingw-i686.cmake");
}

}  // namespace
}  // namespace harness
