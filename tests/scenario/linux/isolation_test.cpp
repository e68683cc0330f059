// What a program can notice of Cleat's children: nothing.
#include "harness/machine.h"

namespace harness {
namespace {

// Beside a driver that crashes, so that every start makes a child.
struct Isolation : Test {
  Strings lines_of_host(const Strings& traits) const {
    const auto story = machine.run_client("varied_host", traits);
    EXPECT_THAT(story.computed(), ElementsAre("good device"));
    EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld"));
    return story.lines();
  }

  Machine machine;
  const Fake good = machine.install("good", {"calls_host=constructor"});
  const Fake bad = machine.install("bad", fault("segfault", "platform_ids"));
};

TEST_F(Isolation, NoForkHandlerRunsAndNoChildIsSeen) {
  EXPECT_THAT(lines_of_host({"fork_handlers", "reaper", "waiter"}),
              IsSupersetOf({"fork handlers 0", "child signals 0", "children seen 0"}));
}

TEST_F(Isolation, AChildReachesNeitherSharedMemoryNorAConnection) {
  EXPECT_THAT(lines_of_host({"shared_heap"}), Contains("shared writes 1"));
  EXPECT_THAT(lines_of_host({"connection"}), Contains("bytes sent 1"));
}

TEST_F(Isolation, APreloadedToolStartsOnce) {
  machine.set("ASAN_OPTIONS", "verify_asan_link_order=0");
  machine.set("LD_PRELOAD", target().library("logger"));
  lines_of_host({});
  EXPECT_EQ(read_file(machine.root / "starts"), "started\n");
}

}  // namespace
}  // namespace harness
