// A program ships a C++ runtime that is too old for the system's driver.
#include "harness/real_drivers.h"

namespace harness {
namespace {

TEST(OldRuntime, TheProgramsOwnWarningGivesThePreloadThatCures) {
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  write_file(machine.root / "old.map", "GLIBCXX_3.4 { global: *; };");
  write_file(machine.root / "old.c", "int old;");
  write_file(machine.root / "app.c", R"(int clGetPlatformIDs(unsigned, void*, unsigned*);
    int main(void) { unsigned count; return clGetPlatformIDs(0, 0, &count) != 0; })");
  machine.tool({"cc", "-shared", "-fPIC", "old.c", "-o", "libstdc++.so.6",
                "-Wl,-soname,libstdc++.so.6,--version-script,old.map"});
  machine.tool({"cc", "app.c", "-o", "program", "-Wl,--no-as-needed,-rpath,$ORIGIN",
                "./libstdc++.so.6", target().loader});
  const auto story = machine.execute({"./program"});
  EXPECT_EQ(story.status, 1);
  EXPECT_THAT(story.log, ContainsRegex("LD_PRELOAD=/.*libstdc"));
  machine.follow(story.log);
  EXPECT_EQ(machine.execute({"./program"}).status, 0);
}

}  // namespace
}  // namespace harness
