// What the system's helpers say in a process that may make only plain system calls.
#include "os/confinement.h"

#include "harness/machine.h"
#include "os/files.h"
#include "os/machine.h"

namespace cleat::os {
namespace {

TEST(ConfinedHelpers, WhatTheyCannotFindOutTheyDoNotMakeUp) {
  for (const auto confinement : {Confinement::own_filter, Confinement::unknown}) {
    EXPECT_EQ(absolute("relative", confinement), std::nullopt);
    EXPECT_EQ(absolute("/absolute", confinement), "/absolute");
    EXPECT_EQ(real_path("/dev/../dev", confinement), std::nullopt);
    EXPECT_EQ(may_write("/dev/null", confinement), std::nullopt);
    EXPECT_FALSE(forbidden_device_nodes(confinement).has_value());
  }
}

TEST(ConfinedHelpers, ANewPidNamespaceForbidsNoCall) {
  EXPECT_EQ(real_path("/dev/../dev", Confinement::pid_namespace), "/dev");
  EXPECT_EQ(may_write("/dev/null", Confinement::pid_namespace), false);
}

TEST(ConfinedHelpers, ADeadLinkIsToldFromAMissingFile) {
  const harness::Machine machine;
  std::filesystem::create_symlink("nowhere", machine.root / "link");
  EXPECT_TRUE(is_dangling_link(machine.root / "link"));
  EXPECT_FALSE(is_dangling_link(machine.root / "nowhere"));
}

}  // namespace
}  // namespace cleat::os
