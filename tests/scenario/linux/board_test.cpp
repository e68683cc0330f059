// A board whose libOpenCL.so.1 is itself the driver. Only a fake has been tried.
#include "harness/machine.h"

namespace harness {
namespace {

struct Board : Test {
  Board() { machine.set_paths("LD_LIBRARY_PATH", {machine.app, library.parent_path()}); }

  Machine machine;
  const fs::path library =
      Machine::copy(target().library("board"), machine.root / "board/libOpenCL.so.1");
};

TEST_F(Board, WithNoDeviceOfCleatsOwnItGetsEveryCallAndWhatItLacksIsSafe) {
  machine.install("empty", {"cpus=0"});
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run(
        {"list", "devices", "clFinish 3", "clRetainDevice 2", "choose 0 gpu", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("board"));
    EXPECT_THAT(story.devices(), ElementsAre("board GPU"));
    EXPECT_THAT(story.lines(),
                IsSupersetOf({"clFinish -59", "clRetainDevice 0", "chose board GPU", "devices 1"}));
    EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("lacks clFinish")));
    EXPECT_THAT(story.driver("libOpenCL.so.1", "notes/0/reason"), HasSubstr("every call goes to"));
  }
  EXPECT_THAT(machine.run({"check"}).lines(), Contains("returned -59"));
}

TEST_F(Board, LayersComeBeforeIt) {
  machine.set_paths("OPENCL_LAYERS", {machine.place("layer", {}, "fake_layer").library});
  EXPECT_THAT(machine.run({"list"}).lines(),
              IsSupersetOf({"layer: clGetPlatformIDs", "platform board"}));
}

TEST_F(Board, ItIsLeftAloneBesideADeviceOrUnderARule) {
  write_file(machine.vendors / "site.rules", "deny library=*/board/*");
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  fs::remove(machine.vendors / "site.rules");
  machine.install("good");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good"));
}

}  // namespace
}  // namespace harness
