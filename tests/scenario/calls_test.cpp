// How calls find their driver.
#include "loader/api/api.h"

#include "harness/machine.h"

namespace harness {
namespace {

template <class Return, class... Arguments>
size_t parameter_count(Return (* /*signature*/)(Arguments...)) {
  return sizeof...(Arguments);
}

// The calls that `everything` makes, with how many arguments each has.
std::map<std::string, size_t> calls_that_reach_drivers() {
  std::map<std::string, size_t> calls;
#define CLEAT_API(number, name, block, elf, result, parameters)     \
  if (target().windows || !cleat::is_direct3d(cleat::Block::block)) \
    calls[#name] = parameter_count(cleat::Function<number>());
#include "loader/api/api.def"
#undef CLEAT_API
  for (const char* own :
       {"clGetPlatformIDs", "clUnloadCompiler", "clGetExtensionFunctionAddress"}) {
    calls.erase(own);
  }
  return calls;
}

void expect_every_call_intact(const Strings& journal) {
  std::map<std::string, size_t> arrived;
  for (const auto& line : journal) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    size_t position = 0;
    for (std::string word; words >> word; ++position) {
      if (std::isdigit(word[0]) != 0 && word != "0") {
        EXPECT_EQ(word, std::to_string(256 + position)) << line;
      }
    }
    arrived[name] = position;
  }
  EXPECT_EQ(arrived, calls_that_reach_drivers());
}

TEST(Calls, EverySlotIsReachedWithItsArguments) {
  Machine machine;
  const auto driver = machine.install("full", {"journal_calls=1"});
  // The first call on each kind of handle takes the slow path, and the second round the hot one.
  machine.run({"use 0", "everything", "everything"});
  expect_every_call_intact(driver.calls());
  EXPECT_THAT(driver.calls(), SizeIs(2 * calls_that_reach_drivers().size()));
  EXPECT_THAT(driver.calls(),
              Contains("clEnqueueNDRangeKernel queue 257 258 259 260 261 262 263 264"));
}

TEST(Calls, EverySlotOfASecondDriverIsReached) {
  Machine machine;
  const auto first = machine.install("a", {"journal_calls=1"});
  const auto second = machine.install("b", {"journal_calls=1"});
  machine.run({"use 0", "use 1", "everything"});
  EXPECT_THAT(first.calls(), IsEmpty());
  expect_every_call_intact(second.calls());
}

TEST(Calls, EverySlotIsReachedThroughALayer) {
  Machine machine;
  const auto driver = machine.install("full", {"journal_calls=1"});
  machine.set_paths("OPENCL_LAYERS", {machine.place("layer", {}, "fake_old_layer").library});
  machine.run({"use 0", "everything"});
  expect_every_call_intact(driver.calls());
}

TEST(Calls, EverySlotOfAnIcd2DriverIsReached) {
  for (const char* platforms : {"platforms=1", "platforms=2"}) {
    Machine machine;
    const auto driver = machine.install("new", {"journal_calls=1", "icd2=1", platforms});
    machine.run({"use 0", "everything"});
    expect_every_call_intact(driver.calls());
  }
}

TEST(Calls, NullHandlesGiveTheirOwnErrors) {
  Machine machine;
  machine.install("good");
  const auto story =
      machine.run({"clRetainDevice 0", "clRetainContext 0", "clFlush 0", "clRetainMemObject 0",
                   "clRetainSampler 0", "clRetainProgram 0", "clRetainKernel 0", "clRetainEvent 0",
                   "clCreateBuffer 0 0 4 0 err", "clCreateKernel 0 'k 0", "clSVMAlloc 0 0 4 0",
                   "clSVMFree 0 0", "clWaitForEvents 0 0", "clWaitForEvents 1 [0]",
                   "clUnloadCompiler", "clFinish [0]", "clFinish [out]"});
  EXPECT_THAT(story.after("cl"),
              ElementsAre("RetainDevice -33", "RetainContext -34", "Flush -36",
                          "RetainMemObject -38", "RetainSampler -41", "RetainProgram -44",
                          "RetainKernel -48", "RetainEvent -58", "CreateBuffer null err=-34",
                          "CreateKernel null", "SVMAlloc null", "SVMFree void", "WaitForEvents -30",
                          "WaitForEvents -58", "UnloadCompiler 0", "Finish -36", "Finish -36"));
}

TEST(Calls, ListingPlatformsChecksItsArguments) {
  Machine machine;
  const Strings calls = {"clGetPlatformIDs 0 0 0", "clGetPlatformIDs 0 out 0",
                         "clGetPlatformIDs 0 0 out", "clGetPlatformIDs 1 out 0",
                         "clGetDeviceIDs 0 2 0 0 out"};
  const auto without = machine.run(calls);
  EXPECT_THAT(without.after("clGet"),
              ElementsAre("PlatformIDs -30", "PlatformIDs -30 out=0", "PlatformIDs -1001 out=0",
                          "PlatformIDs -1001 out=0", "DeviceIDs -32 out=0"));
  EXPECT_EQ(without.log, "");
  machine.install("good", {"platforms=2"});
  EXPECT_THAT(machine.run(calls).after("clGet"),
              ElementsAre("PlatformIDs -30", "PlatformIDs -30 out=0", "PlatformIDs 0 out=2",
                          "PlatformIDs 0 out=object", "DeviceIDs 0 out=1"));
}

TEST(Calls, UnusedEntriesOfThePlatformArrayBecomeNull) {
  Machine machine;
  EXPECT_THAT(machine.run({"spare_entries"}).after("spare "), ElementsAre("4"));
  machine.install("good");
  EXPECT_THAT(machine.run({"spare_entries"}).after("spare "), ElementsAre("3"));
}

TEST(Calls, LookingUpTheLoadersOwnFunctionsStartsNoDriver) {
  Machine machine;
  const auto driver = machine.install("good");
  const auto story =
      machine.run({"clGetExtensionFunctionAddress 'clGetGLContextInfoKHR", "loader_info",
                   "clGetExtensionFunctionAddressForPlatform 0 'clCreateSubDevicesEXT"});
  EXPECT_THAT(story.after("clGetExtensionFunctionAddress"), Each(EndsWith(" object")));
  EXPECT_THAT(driver.journal(""), IsEmpty());
}

TEST(Calls, ANullPlatformMeansTheDefaultOne) {
  Machine machine;
  machine.install("a", {"cpus=2"});
  const auto second = machine.install("b", {"journal_calls=1"});
  EXPECT_THAT(machine.run({"clGetDeviceIDs 0 2 0 0 out"}).after("clGetDeviceIDs "),
              ElementsAre("0 out=2"));
  machine.set("OCL_ICD_DEFAULT_PLATFORM", "1");
  machine.run({"clUnloadPlatformCompiler 0"});
  EXPECT_THAT(second.calls(), Contains("clUnloadPlatformCompiler platform"));
  machine.set("OCL_ICD_DEFAULT_PLATFORM", "2");
  const auto story =
      machine.run({"clUnloadPlatformCompiler 0", "clCreateContextFromType 0 2 0 0 err"});
  EXPECT_THAT(story.after("cl"),
              ElementsAre("UnloadPlatformCompiler -32", "CreateContextFromType null err=-32"));
  EXPECT_THAT(story.log, HasSubstr("OCL_ICD_DEFAULT_PLATFORM matches nothing"));
}

TEST(Calls, ContextsGoByTheirPlatformPropertyOrFirstDevice) {
  Machine machine;
  machine.install("a");
  const auto second = machine.install("b", {"journal_calls=1"});
  const auto story = machine.run(
      {"use 1", "clCreateContext 0 1 [device] 0 0 err",
       "clCreateContext [0x1084,platform] 0 0 0 0 err",
       "clCreateContext [0x1084,0] 1 [device] 0 0 err",
       "clCreateContext [0x1084,device] 1 [device] 0 0 err", "clCreateContext 0 0 0 0 0 err",
       "clCreateContext 0 1 [0] 0 0 err", "clCreateContextFromType [0x1085,1] 2 0 0 err",
       "clGetGLContextInfoKHR [0x1085,1] 0 0 0 0", "clGetGLContextInfoKHR 0 0 0 0 0"});
  EXPECT_THAT(story.after("clCreateContext "),
              ElementsAre("object err=0", "object err=0", "null err=-32", "null err=-32",
                          "null err=-30", "null err=-33"));
  EXPECT_THAT(story.after("clCreateContextFromType "), ElementsAre("null err=-32"));
  EXPECT_THAT(story.after("clGetGLContextInfoKHR "), ElementsAre("-32", "0"));
  EXPECT_THAT(second.calls(), SizeIs(2));
}

TEST(Calls, ADriverThatCannotGuessTheDefaultPlatformIsTold) {
  Machine machine;
  const auto driver = machine.install("picky", {"journal_calls=1", "needs_platform_property=1"});
  EXPECT_THAT(machine.run({"use 0", "clCreateContextFromType 0 2 0 0 err"})
                  .after("clCreateContextFromType "),
              ElementsAre("object err=0"));
  EXPECT_THAT(driver.calls(), ElementsAre("clCreateContextFromType 0 2 0 0 pointer",
                                          "clCreateContextFromType [4228,handle,0] 2 0 0 pointer"));
}

TEST(Calls, ExtensionFunctionsGoBySuffixOrPlatform) {
  Machine machine;
  machine.install("a", {"suffix="});
  machine.install("b", {"suffix=BEE", "icd2=1"});
  const auto story = machine.run(
      {"use 0", "name_from clNameBEE", "name_from clNameOTHER", "use 1", "name_from clNameOTHER",
       "name_from clIcdSetPlatformDispatchDataKHR",
       "name_from clIcdGetFunctionAddressForPlatformKHR", "clGetExtensionFunctionAddress 0",
       "clGetExtensionFunctionAddress 'clCreateFromGLBuffer",
       "clGetExtensionFunctionAddress 'clFinish",
       "clGetExtensionFunctionAddress 'clCreateFromD3D11BufferKHR"});
  EXPECT_THAT(story.after("names "),
              ElementsAre("b a", "null a", "null b", "null null", "null null"));
  EXPECT_THAT(story.after("clGetExtensionFunctionAddress "),
              ElementsAre("null", "object", "null", target().windows ? "object" : "null"));
}

TEST(Calls, TheLoaderNamesItself) {
  EXPECT_THAT(
      Machine().run({"loader_info"}).after("info "),
      ElementsAre("OpenCL 3.1", MatchesRegex(".+\\..+\\..+"), "Cleat", "The Cleat project", "-30"));
}

TEST(Calls, TheyWorkDuringExit) {
  Machine machine;
  machine.install("good");
  EXPECT_THAT(machine.run({"kernels", "at_exit kernels"}).computed(), ElementsAre("good", "good"));
}

TEST(Calls, ADriverMayCallTheLoaderWhileItStarts) {
  for (const auto& [kind, step] : {std::pair("reenter", "constructor"),
                                   {"reenter", "platform_ids"},
                                   {"reenter_in_thread", "platform_ids"}}) {
    Machine machine;
    machine.install("a");
    const auto curious = machine.install("b", fault(kind, step));
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("a", "b"));
    EXPECT_THAT(curious.did_in_children(), Contains("reentered -1001 0"));
    EXPECT_THAT(curious.did_in_app(), Contains("reentered 0 1"));
  }
}

}  // namespace
}  // namespace harness
