#include "harness/target.h"

#include <algorithm>
#include <cstdlib>

#include "harness/system.h"

namespace harness {
namespace {

void aim_at_dll(Target& target, const fs::path& build) {
  target.windows = true;
  target.library_suffix = ".dll";
  target.program_suffix = ".exe";
  target.list_separator = ";";
  target.build = build;
  target.loader = build / "bin/OpenCL.dll";
  const std::string dll = read_file(target.loader);
  target.is_32_bit_windows =
      dll.find(std::string("PE\0\0\x4C\x01", 6)) == dll.find(std::string("PE\0\0", 4));
}

void aim_at_wine(Target& target, const fs::path& build) {
  aim_at_dll(target, build);
  target.launcher = {"wine"};
  // Debian's Wine has no preloader, so a heap placed at random can cover an address that Wine
  // needs.
  fix_addresses();
  target.variables["WINEPREFIX"] = own_variable("WINEPREFIX");
  target.variables["WINEDEBUG"] = "-all";
  // Without this, Wine's own opencl.dll answers.
  target.variables["WINEDLLOVERRIDES"] = "opencl=n;cfgmgr32=n,b;mscoree,mshtml=";
}

void aim_at_self_test(Target& target) {
  aim_at_dll(target, target.source = self_test_folder());
  for (const char* name : {"SystemRoot", "TEMP", "TMP", "WINEDLLOVERRIDES"}) {
    target.variables[name] = own_variable(name);
  }
}

void aim_at_native_build(Target& target, const fs::path& build) {
  target.build = build;
  for (const auto& entry : fs::recursive_directory_iterator(build / "lib")) {
    if (entry.path().filename() == "libOpenCL.so.1") target.loader = entry.path();
  }
}

void aim_at_qemu(Target& target, const fs::path& build) {
  target.build = build;
  target.loader = build / "lib/libOpenCL.so.1";
  // The shim goes to the emulated programs alone, and starts Cleat's children through qemu too.
  target.launcher = {"/usr/bin/qemu-aarch64"};
  target.variables["FAKE_EMULATOR"] = target.launcher[0];
  target.variables["QEMU_LD_PREFIX"] = "/usr/aarch64-linux-gnu";
  target.variables["QEMU_SET_ENV"] = "LD_PRELOAD=" + target.library("spawn_shim").string();
}

// Only the library and the clients need the sanitizer; the fakes stay this build's.
void aim_at_sanitized_build(Target& target, const fs::path& build) {
  target.sanitized = true;
  target.programs = build;
  target.loader = build / "lib/libOpenCL.so.1";
  // GCC 12's leak check can crash on the thread-local storage of a library that was dlopened.
  target.variables["LSAN_OPTIONS"] = "intercept_tls_get_addr=0";
  // With a short history, the stack that a suppression matches may be gone.
  target.variables["TSAN_OPTIONS"] = "halt_on_error=1 history_size=7 suppressions=" +
                                     (target.source / "tests/harness/races.supp").string();
}

Target choose_target() {
  Target target;
  target.source = SOURCE_FOLDER;
  target.build = BUILD_FOLDER;
  target.loader = fs::path(LIBRARY_FOLDER) / "libOpenCL.so.1";
  target.sanitized = !std::string(SANITIZERS).empty();
  target.is_plain = HAS_GUARD == 0;
  target.variables = {{"PATH", own_variable("PATH")}, {"LC_ALL", "C.UTF-8"}};
  if (!self_test_folder().empty()) aim_at_self_test(target);
  if (const auto build = own_variable("CLEAT_TEST_WINE"); !build.empty()) {
    aim_at_wine(target, build);
  }
  if (const auto build = own_variable("CLEAT_TEST_NATIVE"); !build.empty()) {
    aim_at_native_build(target, build);
  }
  if (const auto build = own_variable("CLEAT_TEST_QEMU"); !build.empty()) {
    aim_at_qemu(target, build);
  }
  if (const auto build = own_variable("CLEAT_TEST_PLAIN"); !build.empty()) {
    target.is_plain = true;
    target.programs = build;
    target.loader = fs::path(build) / "lib/libOpenCL.so.1";
  }
  if (const auto build = own_variable("CLEAT_TEST_SANITIZED"); !build.empty()) {
    aim_at_sanitized_build(target, build);
  }
  return target;
}

}  // namespace

fs::path Target::library(const std::string& name) const {
  return build / "testing" / (name + library_suffix);
}

fs::path Target::program(const std::string& name) const {
  return (programs.empty() ? build : programs) / (name == "cleat" ? "bin" : "testing") /
         (name + program_suffix);
}

std::string Target::spell(const fs::path& path) const {
  std::string text = path.string();
  if (!windows) return text;
  std::replace(text.begin(), text.end(), '/', '\\');
  return launcher.empty() ? text : "Z:" + text;
}

const Target& target() {
  static const Target chosen = choose_target();
  return chosen;
}

std::string own_variable(const char* name) { return variable_of_this_process(name); }

}  // namespace harness
