// Dispatch tables that are short, damaged or unusual.
#include "harness/machine.h"

namespace harness {
namespace {

struct Shape {
  const char* version;
  int length;
  const char* newest;   // a call that it has
  const char* lacking;  // the next one that it lacks, and that has no fallback
};

const std::array<Shape, 5> shapes = {{
    {"1.0", 66, "clEnqueueBarrier 0", "clGetGLObjectInfo -59"},
    {"1.1", 93, "clSetUserEventStatus 0", "clCreateSubDevices -59"},
    {"1.2", 109, "clEnqueueFillBuffer 0", "clEnqueueAcquireEGLObjectsKHR -59"},
    {"1.2", 123, "clEnqueueAcquireEGLObjectsKHR 0", "clCreatePipe null err=-59"},
    {"3.0", 149, "clSetContextDestructorCallback 0", "clGetKernelSuggestedLocalWorkSize -59"},
}};

Options declaring(const std::string& version, int length, Options more = {}) {
  more.insert(more.end(),
              {"version=OpenCL " + version + " fake", "length=" + std::to_string(length)});
  return more;
}

class ShortTable : public TestWithParam<const char*> {};

TEST_P(ShortTable, NoExportCrashesOnAnyVersionAtOnce) {
  Machine machine;
  Strings commands;
  for (size_t index = 0; index < shapes.size(); ++index) {
    machine.install("v" + std::to_string(index),
                    declaring(shapes[index].version, shapes[index].length, {GetParam()}));
    commands.insert(commands.end(), {"use " + std::to_string(index), "everything"});
  }
  const Strings results = machine.run(commands).after("cl");
  ASSERT_EQ(results.size() % shapes.size(), 0);
  const auto each = std::ssize(results) / std::ssize(shapes);
  auto first = results.begin();
  for (const auto& shape : shapes) {
    EXPECT_THAT(Strings(first, first + each), IsSupersetOf({shape.newest + 2, shape.lacking + 2}))
        << shape.length;
    first += each;
  }
}

INSTANTIATE_TEST_SUITE_P(Tables, ShortTable,
                         Values("tail=", "tail=garbage", "tail=zeros", "tail=vtable"));

TEST(Tables, HolesAndJunkFailOnlyTheirOwnCalls) {
  for (const char* storage : {"storage=", "storage=bss", "storage=heap"}) {
    Machine machine;
    machine.install("holed", {"holes=clFlush clSVMFree clSVMAlloc", "junk=clCreatePipe", storage});
    const auto story = machine.run({"use 0", "everything"});
    EXPECT_THAT(story.lines(),
                IsSupersetOf({"clFlush -59", "clSVMAlloc null", "clSVMFree void",
                              "clCreatePipe null err=-59", "clFinish 0", "clGetPipeInfo 0"}));
  }
}

TEST(Tables, AMissingCallIsLoggedOnce) {
  Machine machine;
  machine.install("holed", {"holes=clFlush"});
  const auto story = machine.run({"use 0", "clFlush queue", "clFlush queue"});
  EXPECT_THAT(lines_of(story.log),
              ElementsAre(AllOf(StartsWith("cleat: holed.icd"), HasSubstr("lacks clFlush"))));
}

TEST(Tables, ADriverThatDeclaresLessKeepsWhatItHas) {
  Machine machine;
  machine.install("modest", declaring("1.1", 149, {"tail=garbage", "holes=clCloneKernel"}));
  const Strings calls = {"use 0", "clGetHostTimer device 0", "clSetUserEventStatus event 0"};
  EXPECT_THAT(machine.run(calls).after("cl"),
              ElementsAre("GetHostTimer 0", "SetUserEventStatus 0"));
  machine.set("CLEAT_STRICT", "1");
  EXPECT_THAT(machine.run(calls).after("cl"),
              ElementsAre("GetHostTimer -59", "SetUserEventStatus 0"));
}

TEST(Tables, OneBadSlotPastTheVersionEndsTheTableBeforeItsBlock) {
  Machine machine;
  machine.install("modest", declaring("1.1", 150, {"junk=clSVMFree"}));
  const auto story = machine.run({"use 0", "everything"});
  EXPECT_THAT(story.lines(),
              IsSupersetOf({"clEnqueueFillBuffer 0", "clGetPipeInfo -59", "clGetHostTimer -59"}));
}

TEST(Tables, ADriverThatDeclaresMoreThanItHasIsSafe) {
  for (const char* tail : {"tail=", "tail=garbage", "tail=zeros"}) {
    Machine machine;
    machine.install("boastful", declaring("3.0", 109, {tail}));
    EXPECT_THAT(machine.run({"use 0", "everything"}).lines(),
                IsSupersetOf({"clEnqueueFillBuffer 0", "clGetHostTimer -59"}));
  }
}

TEST(Tables, AnUnreadableVersionCountsAsTheOldest) {
  Machine machine;
  machine.install("odd", {"version=whatever", "length=66", "tail=vtable"});
  EXPECT_THAT(machine.run({"use 0", "everything"}).lines(),
              IsSupersetOf({"clFinish 0", "clGetGLObjectInfo -59"}));
}

TEST(Tables, EachTypeOfObjectMayHaveItsOwn) {
  Machine machine;
  machine.install("other");
  machine.install("typed", declaring("1.2", 109, {"table_per_type=1", "holes=clFlush"}));
  const auto story = machine.run({"use 1", "everything", "kernels"});
  EXPECT_THAT(story.lines(), IsSupersetOf({"clFinish 77", "clFlush -59", "clGetHostTimer -59"}));
  EXPECT_THAT(story.computed(), ElementsAre("other", "typed"));
  EXPECT_THAT(story.log, HasSubstr("typed.icd: the driver lacks clFlush"));
}

TEST(Tables, OneThatIsFreedMayGiveItsAddressToAnother) {
  Machine machine;
  machine.install("heap", {"table_per_context=1", "no_journal=1"});
  EXPECT_THAT(machine.run({"contexts 10 0", "contexts 2000 1990"}).after("rightly routed "),
              ElementsAre("10", "2000"));
}

TEST(Tables, PlatformInfoMayComeByNameAlone) {
  Machine machine;
  machine.install("named", {"holes=clGetPlatformInfo", "named=clGetPlatformInfo"});
  machine.install("mute", {"holes=clGetPlatformInfo"});
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("named"));
  EXPECT_THAT(story.driver("mute.icd", "reason"), HasSubstr("no clGetPlatformInfo"));
}

TEST(Tables, Icd2PlatformsEachGetTheirOwnFunctions) {
  for (const char* tables : {"shared_table=1", "table_per_type=1"}) {
    Machine machine;
    machine.install("new", {"icd2=1", "platforms=2", "holes=clFlush clEnqueueTask", tables});
    const auto story = machine.run({"use 0", "clFinish queue", "use 1", "clFinish queue",
                                    "clFlush queue", "clEnqueueTask queue kernel 0 0 0"});
    EXPECT_THAT(story.after("cl"),
                ElementsAre("Finish 0", "Finish 77", "Flush -59", "EnqueueTask 0"));
  }
}

TEST(Tables, IncompleteIcd2SupportIsRefused) {
  Machine machine;
  machine.install("half", {"icd2=one_tag"});
  machine.install("nameless", {"icd2=1", "unnamed=clIcdSetPlatformDispatchDataKHR"});
  machine.install("whole", {"icd2=1"});
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("whole"));
  EXPECT_THAT(story.driver("half.icd", "reason"), HasSubstr("cl_khr_icd 2.0"));
  EXPECT_THAT(story.driver("nameless.icd", "reason"), HasSubstr("cl_khr_icd 2.0"));
}

TEST(Tables, NullPlatformsAndTablesAreSkipped) {
  Machine machine;
  machine.install("gappy", {"null_platform=1"});
  machine.install("tableless", {"no_table=1"});
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("gappy"));
  EXPECT_THAT(story.driver("tableless.icd", "reason"), HasSubstr("no dispatch table"));
}

}  // namespace
}  // namespace harness
