// The trace layer, on every system.
#include <algorithm>

#include "harness/trace_layer.h"

namespace harness {
namespace {

struct Trace : Test {
  Trace() { machine.set_paths("OPENCL_LAYERS", {trace_layer()}); }
  Machine machine;
};

TEST_F(Trace, AProgramInWhichNothingFailsGetsOnlyTheSummary) {
  machine.install("good");
  const auto story = machine.run({"kernels", "use 0", "clFinish queue", "at_exit clFinish queue"});
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  EXPECT_THAT(lines_before_summary(story.log), IsEmpty());
  EXPECT_THAT(traced_lines(story.log),
              AllOf(Contains(StartsWith("summary of client")).Times(1),
                    Contains("  device good device [good]: 2 contexts, 2 queues"),
                    Contains(MatchesRegex("  function +calls +failures +ms")),
                    Contains(MatchesRegex("  clFinish +2 +0 +.+\\...."))));
}

TEST_F(Trace, TheTimesAreInMilliseconds) {
  machine.install("slow", fault("slow", "build", {"delay_ms=200"}));
  const Strings rows = traced_lines(machine.run({"use 0"}).log);
  const auto row = std::find_if(rows.begin(), rows.end(), [](const std::string& line) {
    return line.starts_with("  clBuildProgram ");
  });
  ASSERT_NE(row, rows.end());
  // The harness ends a program after two minutes.
  EXPECT_THAT(std::stod(row->substr(row->rfind(' '))), AllOf(Gt(150), Lt(120'000)));
}

TEST_F(Trace, AFailureIsPrintedWithItsArgumentsAndItsRepeatsAreCounted) {
  machine.install("good");
  const auto story = machine.run({"list", "clFinish 0", "clFinish 0", "clFinish 0",
                                  "clCreateBuffer 0 0x21 64 0 0", "clCreateBuffer 0 0x21 128 0 err",
                                  "clGetDeviceInfo 0 0x102B 0 0 0", "clGetDeviceInfo 0 7 0 0 0"});
  EXPECT_THAT(story.lines(), Contains("clCreateBuffer null err=-34"));
  EXPECT_THAT(
      lines_before_summary(story.log),
      ElementsAre(
          "clFinish(NULL) failed with CL_INVALID_COMMAND_QUEUE (-36)",
          "clCreateBuffer(NULL, CL_MEM_READ_WRITE|CL_MEM_COPY_HOST_PTR, 64, NULL, NULL) failed "
          "with CL_INVALID_CONTEXT (-34)",
          "clGetDeviceInfo(NULL, CL_DEVICE_NAME, 0, NULL, NULL) failed with CL_INVALID_DEVICE "
          "(-33)",
          "clGetDeviceInfo(NULL, 0x7, 0, NULL, NULL) failed with CL_INVALID_DEVICE (-33)"));
  EXPECT_THAT(
      traced_lines(story.log),
      AllOf(Contains("  clFinish failed 3 times with CL_INVALID_COMMAND_QUEUE (-36)"),
            Contains(MatchesRegex("  clCreateBuffer +2 +2 .*")), Contains("  no device was used")));
}

TEST_F(Trace, FailuresThatKeepChangingAreCutShort) {
  Strings commands = {"list"};
  for (int index = 0; index < 50; ++index) {
    commands.push_back("clSetKernelArg 0 " + std::to_string(index) + " 0 0");
  }
  const auto story = machine.run(commands);
  EXPECT_THAT(lines_before_summary(story.log),
              AllOf(Contains(StartsWith("clSetKernelArg(")).Times(21),
                    Contains("further such failures of clSetKernelArg are only counted")));
  EXPECT_THAT(story.log, HasSubstr("clSetKernelArg failed 50 times"));
}

TEST_F(Trace, TextIsEscapedAndABadPointerIsNotFollowed) {
  machine.install("good", {"device=two\\nlines\x1B[2J"});
  const auto story = machine.run({"use 0", "clCreateKernel 0 'a\x1B[31m 0", "clCreateKernel 0 8 0",
                                  "clEnqueueNDRangeKernel 0 0 2 8 [64,32] 0 3 8 0"});
  EXPECT_THAT(lines_before_summary(story.log),
              ElementsAre(StartsWith("clCreateKernel(NULL, \"a\\x1b[31m\", NULL) failed"),
                          StartsWith("clCreateKernel(NULL, 0x8, NULL) failed"),
                          StartsWith("clEnqueueNDRangeKernel(NULL, NULL, 2, 0x8, {64, 32}, NULL, "
                                     "3, 0x8, NULL) failed")));
  EXPECT_THAT(story.log, AllOf(HasSubstr("two\\x0alines\\x1b[2J"), Not(HasSubstr("\x1B"))));
}

TEST_F(Trace, EveryFunctionGivesWhatItGivesWithoutTheLayer) {
  machine.install("good");
  machine.set("CLEAT_TRACE", "all");
  const auto traced = machine.run({"use 0", "everything usable"});
  machine.unset("OPENCL_LAYERS");
  EXPECT_EQ(traced.out, machine.run({"use 0", "everything usable"}).out);
  const Strings calls = lines_before_summary(traced.log);
  const Strings results = traced.after("cl");
  EXPECT_THAT(results, SizeIs(Gt(125)));
  for (const auto& result : results) {
    EXPECT_THAT(calls, Contains(StartsWith("cl" + result.substr(0, result.find(' ')) + "(")));
  }
}

TEST_F(Trace, WithAllTheLastLineNamesTheCallThatNeverReturned) {
  machine.install("bad", fault("segfault", "build"));
  machine.set("CLEAT_TRACE", "all");
  machine.set_paths("CLEAT_TRACE_FILE", {machine.root / "trace"});
  EXPECT_THAT(machine.start_built("client", {"kernels"}).wait().after("computed "), IsEmpty());
  const Strings lines = lines_of(read_file(machine.root / "trace"));
  ASSERT_THAT(lines, Not(IsEmpty()));
  EXPECT_THAT(lines.back(), MatchesRegex("cleat-trace .+/.+: clBuildProgram\\(0x.*"));
}

TEST_F(Trace, BadValuesAreNamedAndTheTraceGoesOn) {
  machine.set("CLEAT_TRACE", "everything");
  machine.set_paths("CLEAT_TRACE_FILE", {machine.root / "missing/trace"});
  EXPECT_THAT(lines_before_summary(machine.run({"list"}).log),
              ElementsAre(EndsWith("trace cannot be written, so the trace goes here"),
                          "CLEAT_TRACE=everything is ignored; it takes failures or all",
                          EndsWith("failed with CL_PLATFORM_NOT_FOUND_KHR (-1001)")));
}

}  // namespace
}  // namespace harness
