// cleat_bundle(PRIVATE): a Cleat that serves one target.
#include "scenario/packages/embedding.h"

namespace harness {
namespace {

struct PrivateCopy : Embedding {
  // Passes the module through a wheel and auditwheel, which moves and renames its copy of Cleat.
  void rename_copy(const fs::path& user, const std::string& old_name) const {
    const fs::path wheel = machine.root / "wheel";
    Machine::copy(user, wheel / user.filename());
    write_file(wheel / "module-1.dist-info/METADATA",
               "Metadata-Version: 2.1\nName: module\nVersion: 1\n");
    write_file(wheel / "module-1.dist-info/WHEEL",
               "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n");
    machine.tool({"sh", "-ec", R"(PATH=$0/bin:$PATH; wheel pack wheel
                  LD_LIBRARY_PATH=$1 auditwheel repair module-1-*.whl
                  rm "$1/$2"; python -m zipfile -e wheelhouse/*.whl "$1")",
                  conda_folder() / "auditwheel", user.parent_path(), old_name});
    EXPECT_THAT(machine.tool({"ldd", user}).out,
                ContainsRegex("module.libs/libOpenCL-.*-[0-9a-f]{8}\\.so"));
  }

  std::string error_for(const std::string& lines) const {
    write_file(source / "CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.22)\nproject(Wrong C)\n"
               "find_package(Cleat REQUIRED)\n" +
                   lines);
    return machine
        .execute({"cmake", "-S", source, "-B", "build", "-G", "Ninja",
                  "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string()})
        .log;
  }
};

TEST_F(PrivateCopy, TheTargetGetsItAndTheHostKeepsItsOwnLoader) {
  build_project(R"(user(ours MODULE)
    cleat_bundle(ours PRIVATE)
    user(mixed SHARED)  # as with a static library that brings the system's loader along
    target_link_libraries(mixed PRIVATE -l:libOpenCL.so.1)
    cleat_bundle(mixed PRIVATE)
    add_executable(program host.c user.c)
    target_compile_definitions(program PRIVATE USES_OPENCL)
    cleat_bundle(program PRIVATE))");
  expect_kept_apart("ours");
  EXPECT_THAT(exports_of(plugin("ours")), ElementsAre("use_opencl"));
  EXPECT_THAT(machine.tool({"ldd", plugin("ours")}).out, Not(ContainsRegex("libstdc|libgcc")));
  EXPECT_THAT(said_in("linked_host", {"mixed"}),
              ElementsAre("mixed: Cleat fake", "host: other fake"));
  EXPECT_THAT(said_in("program", {"+theirs"}),
              ElementsAre("theirs: other fake", "user: Cleat fake"));

  const auto which = machine.cleat({"which", "--json", plugin("ours")});
  EXPECT_THAT(which.json("/loader"), EndsWith("libOpenCL-Consumer-ours.so"));
  EXPECT_EQ(which.json("/is_cleat"), "true");

  rename_copy(plugin("ours"), "libOpenCL-Consumer-ours.so");
  expect_kept_apart("ours");
}

TEST_F(PrivateCopy, TwoPluginsEachGetTheirOwnWithItsVendorsAndItsRehearsal) {
  for (const std::string name : {"one", "two"}) {
    write_file(source / name / ("fake-" + name + ".icd"), machine.place(name).spelled());
  }
  write_file(source / "one/fake-bad.icd",
             machine.place("bad", fault("segfault", "platform_ids")).spelled());
  build_project(R"(foreach(name IN ITEMS one two)
      user(${name} MODULE)
      cleat_bundle(${name} PRIVATE VENDORS ${name})
    endforeach())");
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "fake-*");
  for (const char* one : {"one", "+one"}) {
    for (const char* two : {"two", "+two"}) {
      EXPECT_THAT(said_in("host", {one, two}), ElementsAre("one: Cleat one", "two: Cleat two"));
      EXPECT_THAT(said_in("host", {two, one}), ElementsAre("two: Cleat two", "one: Cleat one"));
    }
  }
}

TEST_F(PrivateCopy, TheExampleRunsAKernelOnPoclWhilePythonRunsOneThroughOclIcd) {
  fs::remove(machine.vendors / "fake.icd");
  INSTALL_REAL(machine, pocl3());
  build(example / "plugin", "-DCMAKE_PREFIX_PATH=" + unpack_tarball().string());
  machine.tool({"cmake", "--install", "build", "--prefix", "installed"});
  for (const char* folder : {"prefix", "build"}) fs::remove_all(machine.root / folder);
  fs::rename(machine.root / "installed/squares", machine.root / "moved");
  write_file(machine.root / "host.py", R"(
import ctypes, sys
def plugin():
    squares = ctypes.CDLL("moved/squares.so", ctypes.RTLD_GLOBAL)
    print("plugin", squares.working_devices(), squares.sum_of_squares(1000))
def host():
    import pyopencl, pyopencl.array
    queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
    print("host", pyopencl.array.arange(queue, 1001, dtype="int32").get().sum())
    print(*{line.split()[-1] for line in open("/proc/self/maps") if "libOpenCL.so" in line})
for name in sys.argv[1:]:
    globals()[name]()
)");
  const std::string ocl_icd = fs::canonical(system_library("libOpenCL.so.1"));
  const auto plugin_said = Eq("plugin 1 333833500");
  EXPECT_THAT(machine.execute({"/usr/bin/python3", "host.py", "host", "plugin", "host"}).lines(),
              ElementsAre("host 500500", ocl_icd, plugin_said, "host 500500", ocl_icd));
  rename_copy(machine.root / "moved/squares.so", "libOpenCL-Example-squares.so");
  EXPECT_THAT(machine.execute({"/usr/bin/python3", "host.py", "plugin", "host", "plugin"}).lines(),
              ElementsAre(plugin_said, "host 500500", ocl_icd, plugin_said));
}

TEST_F(PrivateCopy, ItComesFromAFetchedCleatToo) {
  for (const char* file : {"host.c", "user.c"}) {
    Machine::copy(target().source / "tests/scenario/packages" / file, source / file);
  }
  write_file(source / "CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(Consumer C)
    include(FetchContent)
    FetchContent_Declare(Cleat SOURCE_DIR "${CLEAT}")
    FetchContent_MakeAvailable(Cleat)
    add_executable(program host.c user.c)
    target_compile_definitions(program PRIVATE USES_OPENCL)
    cleat_bundle(program PRIVATE))");
  build(source, "-DCLEAT=" + target().source.string());
  fs::remove_all(machine.root / "build/_deps");
  EXPECT_THAT(said_in("program", {}), ElementsAre("user: Cleat fake"));
}

TEST_F(PrivateCopy, ItIsRefusedWithTheCommandAndForAStaticLibrary) {
  EXPECT_THAT(error_for("add_executable(app main.c)\ncleat_bundle(app PRIVATE COMMAND)"),
              HasSubstr("the command cannot use a PRIVATE copy"));
  fs::remove_all(machine.root / "prefix");
  EXPECT_THAT(error_for("add_library(part STATIC main.c)\ncleat_bundle(part PRIVATE)"),
              HasSubstr("PRIVATE needs a program, a shared library or a module"));
}

}  // namespace
}  // namespace harness
