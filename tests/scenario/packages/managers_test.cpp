// The vcpkg port and the Conan recipe, with the guard and without.
// `.ci/run managers` runs these, since each is a build of its own.
#include "scenario/packages/packages.h"

namespace harness {
namespace {

struct Managers : Packages, WithParamInterface<bool> {
  // With the package managers on its path, and the checkout as $0.
  Finished shell(const std::string& script) const {
    return machine.tool({"sh", "-ec", "PATH=$PATH:$1/bin; " + script, target().source, tools});
  }

  // The example must run a kernel on the Cleat that this option leads to.
  void expect_usable(const std::string& option) {
    write_file(machine.root / "source/CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.22)\nproject(App C)\nfind_package(Cleat " +
                   version + " EXACT REQUIRED)\nadd_executable(app main.c)\ncleat_bundle(app)\n");
    Machine::copy(example / "fallback.c", machine.root / "source/main.c");
    build(machine.root / "source", option);
    machine.set("CLEAT_LOG", "debug");
    const auto story = machine.execute({machine.root / "build/app"});
    EXPECT_THAT(story.lines(), squares_by_cleat) << story.log;
    EXPECT_THAT(story.log, HasSubstr(has_guard ? "starting a child" : "has no guard"));
  }

  const bool has_guard = GetParam();
  const fs::path tools = conda_folder() / "managers";
  const std::string version =
      machine.tool({target().program("cleat"), "--version"}).after("cleat ").at(0);
};

INSTANTIATE_TEST_SUITE_P(Guard, Managers, Bool(), PrintToStringParamName());

TEST_P(Managers, Vcpkg) {
  shell(
      "cp -rs \"$1/share/vcpkg\" vcpkg; touch vcpkg/.vcpkg-root; "
      "VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_DISABLE_METRICS=1 vcpkg install --vcpkg-root=vcpkg "
      "--no-downloads --binarysource=clear --overlay-ports=\"$0/packaging/vcpkg\" " +
      std::string(has_guard ? "cleat" : "'cleat[core]'"));
  expect_usable("-DCMAKE_PREFIX_PATH=" + (machine.root / "vcpkg/installed/x64-linux").string());
}

TEST_P(Managers, Conan) {
  const std::string options = " --no-remote -o 'cleat/*:system_headers=True' -o 'cleat/*:guard=" +
                              std::string(has_guard ? "True'" : "False'");
  shell("conan profile detect; conan create \"$0/packaging/conan\"" + options);
  shell("conan install --requires=cleat/" + version + " -g CMakeToolchain -of toolchain" + options);
  expect_usable("--toolchain=" + (machine.root / "toolchain/conan_toolchain.cmake").string());
}

}  // namespace
}  // namespace harness
