// Missing functions that another call of the driver can serve.
#include "harness/machine.h"

namespace harness {
namespace {

struct Fallback {
  std::string call;
  std::string result;
  Strings reaching_the_driver;
};

void expect_fallbacks(Options options, const std::vector<Fallback>& fallbacks) {
  Machine machine;
  options.emplace_back("journal_calls=1");
  const auto driver = machine.install("driver", options);
  Strings commands = {"use 0"};
  Strings results;
  Strings calls;
  for (const auto& fallback : fallbacks) {
    commands.push_back(fallback.call);
    results.push_back(fallback.call.substr(2, fallback.call.find(' ') - 1) + fallback.result);
    calls.insert(calls.end(), fallback.reaching_the_driver.begin(),
                 fallback.reaching_the_driver.end());
  }
  EXPECT_THAT(machine.run(commands).after("cl"), ElementsAreArray(results));
  Strings journal = driver.calls();
  std::erase_if(journal, [](const std::string& line) {
    return line.starts_with("clGetCommandQueueInfo") || line.starts_with("clGetDeviceInfo") ||
           line.starts_with("clGetExtensionFunctionAddressForPlatform");
  });
  EXPECT_THAT(journal, ElementsAreArray(calls));
}

const Options old_driver = {"version=OpenCL 1.1", "length=93"};
const char* const made = "object err=0";
const char* const impossible = "null err=-59";

Options old_driver_with(const std::string& option) {
  return {old_driver[0], old_driver[1], option};
}

TEST(Fallbacks, ImagesAndBuffersOnAnOldDriver) {
  expect_fallbacks(
      old_driver,
      {
          {"clCreateImage context 1 2 [0x10F1,10,20,0,0,40] 3 err",
           made,
           {"clCreateImage2D context 1 2 10 20 40 3 pointer"}},
          {"clCreateImage context 1 2 [0x10F2,10,20,30,0,40,50] 3 err",
           made,
           {"clCreateImage3D context 1 2 10 20 30 40 50 3 pointer"}},
          {"clCreateImage context 1 2 [0x10F4,10] 3 err", impossible, {}},
          {"clCreateImage context 1 2 [0x10F1,10,20,0,0,40,0,0,mem] 3 err", impossible, {}},
          {"clCreateImage context 1 2 0 3 err", "null err=-65", {}},
          {"clCreateImageWithProperties context [0] 1 2 [0x10F1,10,20] 3 err",
           made,
           {"clCreateImage2D context 1 2 10 20 0 3 pointer"}},
          {"clCreateImageWithProperties context [5,6] 1 2 [0x10F1,10,20] 3 err", impossible, {}},
          {"clCreateBufferWithProperties context 0 1 64 3 err",
           made,
           {"clCreateBuffer context 1 64 3 pointer"}},
          {"clCreateBufferWithProperties context [5,6] 1 64 3 err", impossible, {}},
          {"clCreateFromGLTexture context 1 0x0DE1 2 3 err",
           made,
           {"clCreateFromGLTexture2D context 1 3553 2 3 pointer"}},
          {"clCreateFromGLTexture context 1 0x851A 2 3 err",
           made,
           {"clCreateFromGLTexture2D context 1 34074 2 3 pointer"}},
          {"clCreateFromGLTexture context 1 0x806F 2 3 err",
           made,
           {"clCreateFromGLTexture3D context 1 32879 2 3 pointer"}},
          {"clCreateFromGLTexture context 1 0x0DE0 2 3 err", impossible, {}},
      });
}

TEST(Fallbacks, QueuesAndSamplersOnAnOldDriver) {
  expect_fallbacks(
      old_driver,
      {
          {"clCreateCommandQueueWithProperties context device 0 err",
           made,
           {"clCreateCommandQueue context device 0 pointer"}},
          {"clCreateCommandQueueWithProperties context device [0x1093,3] err",
           made,
           {"clCreateCommandQueue context device 3 pointer"}},
          {"clCreateCommandQueueWithProperties context device [0x1093,5] err", impossible, {}},
          {"clCreateCommandQueueWithProperties context device [0x1094,16] err", impossible, {}},
          {"clCreateCommandQueueWithProperties context device [0x1093,1,0x1093,2] err",
           "null err=-30",
           {}},
          {"clCreateSamplerWithProperties context 0 err",
           made,
           {"clCreateSampler context 1 4402 4416 pointer"}},
          {"clCreateSamplerWithProperties context [0x1154,0x1141,0x1152,0] err",
           made,
           {"clCreateSampler context 0 4402 4417 pointer"}},
          {"clCreateSamplerWithProperties context [0x1155,1] err", impossible, {}},
      });
}

TEST(Fallbacks, MarkersAndBarriersOnAnOldDriver) {
  const std::string wait = "clEnqueueWaitForEvents queue 1 pointer";
  const std::string marker = "clEnqueueMarker queue pointer";
  expect_fallbacks(
      old_driver,
      {
          {"clEnqueueMarkerWithWaitList queue 0 0 out", "0 out=object", {marker}},
          {"clEnqueueMarkerWithWaitList queue 1 [event] 0",
           "0",
           {wait, marker, "clReleaseEvent event"}},
          {"clEnqueueMarkerWithWaitList queue 1 0 0", "-57", {}},
          {"clEnqueueBarrierWithWaitList queue 0 0 0", "0", {"clEnqueueBarrier queue"}},
          {"clEnqueueBarrierWithWaitList queue 1 [event] out", "0 out=object", {wait, marker}},
      });
  // There the older calls would wait for more, or hold up more, than was asked.
  expect_fallbacks(old_driver_with("out_of_order=1"),
                   {
                       {"clEnqueueMarkerWithWaitList queue 1 [event] 0", "-59", {}},
                       {"clEnqueueBarrierWithWaitList queue 1 [event] out", "-59 out=0", {}},
                       {"clEnqueueBarrierWithWaitList queue 1 [event] 0", "0", {wait}},
                       {"clEnqueueBarrierWithWaitList queue 0 0 out",
                        "0 out=object",
                        {"clEnqueueBarrier queue", marker}},
                   });
}

TEST(Fallbacks, OldCallsOnADriverThatDroppedThem) {
  expect_fallbacks(
      {"holes=clCreateImage2D clCreateImage3D clCreateFromGLTexture2D clCreateFromGLTexture3D "
       "clEnqueueMarker clEnqueueBarrier "
       "clEnqueueWaitForEvents clCreateCommandQueue clCreateSampler clEnqueueTask"},
      {
          {"clCreateImage2D context 1 2 10 20 40 3 err",
           made,
           {"clCreateImage context 1 2 {4337,10,20,0,40,0} 3 pointer"}},
          {"clCreateImage3D context 1 2 10 20 30 40 50 3 err",
           made,
           {"clCreateImage context 1 2 {4338,10,20,30,40,50} 3 pointer"}},
          {"clCreateImage3D context 1 2 10 20 1 40 50 3 err", "null err=-40", {}},
          {"clCreateFromGLTexture2D context 1 0x0DE1 2 3 err",
           made,
           {"clCreateFromGLTexture context 1 3553 2 3 pointer"}},
          {"clCreateFromGLTexture3D context 1 0x0DE1 2 3 err", "null err=-30", {}},
          {"clEnqueueMarker queue [0]", "0", {"clEnqueueMarkerWithWaitList queue 0 0 pointer"}},
          {"clEnqueueMarker queue 0", "-30", {}},
          {"clEnqueueBarrier queue", "0", {"clEnqueueBarrierWithWaitList queue 0 0 0"}},
          {"clEnqueueWaitForEvents queue 2 9", "0", {"clEnqueueBarrierWithWaitList queue 2 9 0"}},
          {"clEnqueueWaitForEvents queue 0 0", "-30", {}},
          {"clCreateCommandQueue context device 2 err",
           made,
           {"clCreateCommandQueueWithProperties context device [4243,2,0] pointer"}},
          {"clCreateSampler context 1 2 3 err",
           made,
           {"clCreateSamplerWithProperties context [4434,1,4435,2,4436,3,0] pointer"}},
          {"clEnqueueTask queue kernel 2 8 9",
           "0",
           {"clEnqueueNDRangeKernel queue kernel 1 0 [1] [1] 2 8 9"}},
      });
}

TEST(Fallbacks, NeitherFormMeansAnErrorAndNoLoop) {
  expect_fallbacks({"holes=clCreateImage clCreateImage2D clEnqueueBarrier "
                    "clEnqueueBarrierWithWaitList clCreateSampler clCreateSamplerWithProperties"},
                   {
                       {"clCreateImage2D context 1 2 10 20 40 3 err", impossible, {}},
                       {"clCreateImage context 1 2 [0x10F1,10,20] 3 err", impossible, {}},
                       {"clEnqueueBarrier queue", "-59", {}},
                       {"clEnqueueBarrierWithWaitList queue 0 0 0", "-59", {}},
                       {"clCreateSampler context 1 2 3 err", impossible, {}},
                   });
}

TEST(Fallbacks, DevicesOfOldDriversAreCountedOnlyIfTheyAreSubDevices) {
  const Options trapped = {"version=OpenCL 1.1", "traps=clRetainDevice clReleaseDevice"};
  expect_fallbacks(trapped,
                   {{"clRetainDevice device", "0", {}}, {"clReleaseDevice device", "0", {}}});
  expect_fallbacks(old_driver_with("sub_devices=1"),
                   {{"clRetainDevice device", "0", {"clRetainDeviceEXT device"}},
                    {"clReleaseDevice device", "0", {"clReleaseDeviceEXT device"}}});
}

TEST(Fallbacks, AnOldDriverThatMadeASubDeviceCountsDevicesItself) {
  expect_fallbacks(
      {"version=OpenCL 1.0", "holes=clRetainDeviceEXT clReleaseDeviceEXT"},
      {{"clRetainDevice device", "0", {}},
       {"clCreateSubDevices device 1 2 3 4", "0", {"clCreateSubDevices device 1 2 3 4"}},
       {"clRetainDevice device", "0", {"clRetainDevice device"}},
       {"clReleaseDevice device", "0", {"clReleaseDevice device"}}});
}

TEST(Fallbacks, AKhrFormIsAskedForOnceAtTheFirstCall) {
  Machine machine;
  const auto driver = machine.install(
      "driver",
      {"version=OpenCL 2.0", "length=137", "journal_calls=1", "named=clCreateProgramWithILKHR"});
  machine.run({"kernels"});
  EXPECT_THAT(driver.journal(""),
              Each(Not(AnyOf(HasSubstr("ForPlatform"), HasSubstr("ILKHR"), HasSubstr("SizeKHR")))));
  machine.run(
      {"use 0", "clCreateProgramWithIL context 1 2 err", "clCreateProgramWithIL context 1 2 err"});
  EXPECT_THAT(driver.journal("app asked for "), Contains("clCreateProgramWithILKHR").Times(1));
  for (const char* command : {"report", "check"}) {
    EXPECT_THAT(machine.run({command}).driver("driver.icd", "platforms/0/fallback_calls"),
                HasSubstr("clCreateProgramWithIL"));
  }
}

TEST(Fallbacks, KhrFormsAreUsedWhereTheDriverOffersThem) {
  const Options driver = {"version=OpenCL 2.0", "length=137"};
  expect_fallbacks(driver, {{"clGetKernelSubGroupInfo kernel 1 2 3 4 5 6 7",
                             "0",
                             {"clGetKernelSubGroupInfoKHR kernel 1 2 3 4 5 6 7"}},
                            {"clCreateProgramWithIL context 1 2 err", impossible, {}},
                            {"clGetKernelSuggestedLocalWorkSize queue 1 2 3 4 5", "-59", {}}});
  expect_fallbacks(
      {driver[0], driver[1], "named=clCreateProgramWithILKHR clGetKernelSuggestedLocalWorkSizeKHR"},
      {{"clCreateProgramWithIL context 1 2 err",
        made,
        {"clCreateProgramWithIL context 1 2 pointer"}},
       {"clGetKernelSuggestedLocalWorkSize queue 1 2 3 4 5",
        "0",
        {"clGetKernelSuggestedLocalWorkSize queue 1 2 3 4 5"}}});
}

TEST(Fallbacks, PlatformCallsOnAnOldDriver) {
  expect_fallbacks(old_driver, {{"clUnloadPlatformCompiler platform", "0", {}},
                                {"clGetExtensionFunctionAddressForPlatform platform 'clName",
                                 "object",
                                 {"clGetExtensionFunctionAddress pointer"}}});
}

TEST(Fallbacks, StrictModeHasNone) {
  Machine machine;
  machine.install("old", old_driver);
  machine.set("CLEAT_STRICT", "1");
  const auto story = machine.run(
      {"use 0", "clRetainDevice device", "clCreateSamplerWithProperties context 0 err"});
  EXPECT_THAT(story.after("cl"),
              ElementsAre("RetainDevice -59", "CreateSamplerWithProperties null err=-59"));
}

}  // namespace
}  // namespace harness
