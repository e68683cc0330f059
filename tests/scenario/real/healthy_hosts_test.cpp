// Healthy programs that are easy to disturb, beside real drivers and under real tools.
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct HealthyHosts : Test {
  // Their libraries have the names of the system's, which Python and Java hold.
  void SetUp() override {
    INSTALL_REAL(machine, pocl7());
    INSTALL_REAL(machine, intel_cpu());
    // With any loader, Intel's needs a newer one than these programs would bring.
    machine.set("LD_PRELOAD", conda_folder() / "intel/lib/libstdc++.so.6");
    machine.set("CLEAT_LOG", "debug");
  }

  void expect_no_process_when_warm(const Strings& command, const std::string& line) {
    for (int start = 0; start < 3; ++start) {
      machine.set("SOME_SCHEDULER_JOB", std::to_string(start));
      const auto story = machine.execute(command);
      ASSERT_THAT(story.lines(), Contains(line)) << story.log;
      EXPECT_EQ(story.log.find("starting a") != std::string::npos, start == 0) << story.log;
    }
  }

  Machine machine;
};

TEST_F(HealthyHosts, PythonWhileOpenBlasIsBusyOnAThread) {
  SKIP_UNLESS(fs::exists(system_library("openblas-pthread")), "apt install libopenblas0-pthread");
  machine.search_first(system_library("openblas-pthread"));
  machine.set("OPENBLAS_NUM_THREADS", "2");
  expect_no_process_when_warm({"/usr/bin/python3", "-c", R"(
import numpy, pyopencl, threading
matrix, busy, done = numpy.ones((500, 500)), threading.Event(), threading.Event()
def multiply():
    while not done.is_set():
        matrix @ matrix
        busy.set()
worker = threading.Thread(target=multiply)
worker.start()
busy.wait()
print("devices", sum(len(platform.get_devices()) for platform in pyopencl.get_platforms()))
done.set())"},
                              "devices 2");
}

TEST_F(HealthyHosts, Java) {
  write_file(machine.root / "Host.java",
             "class Host { public static void main(String[] a) { System.load(a[0]); } }");
  machine.tool({"javac", "Host.java"});
  expect_no_process_when_warm({"java", "Host", target().library("plugin")}, "constructor saw 2");
}

TEST(Tools, ADebuggerSeesNoOtherProcess) {
  Machine machine;
  machine.install("bad", fault("segfault", "platform_ids"));
  machine.install("good");
  const auto story =
      machine.execute({"gdb", "-batch", "-nx", "-ex", "catch fork", "-ex", "catch vfork", "-ex",
                       "run", "--args", target().program("client"), "kernels"});
  EXPECT_THAT(story.computed(), ElementsAre("good")) << story.out << story.log;
  EXPECT_THAT(story.out, AllOf(HasSubstr("exited normally"), Not(HasSubstr("child process"))));
}

TEST(Tools, UnderValgrindAnOrdinaryChildProtectsAndNoErrorIsFound) {
  Machine machine;
  machine.install("bad", fault("abort", "platform_ids"));
  machine.install("good");
  const auto story = machine.execute(
      {"valgrind", "-q", "--error-exitcode=9", target().program("client"), "kernels"});
  EXPECT_THAT(expect_cleat_answered(story).computed(), ElementsAre("good"));
}

class OutOfMemory : public TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(OutOfMemory, AtAnyAllocationOfStartUpFailsOneCallAtMost) {
  Machine machine;
  machine.install("good", {"no_journal=1"});
  machine.run({"list"});
  const auto story =
      machine.run_client("out_of_memory_host", {GetParam().first, GetParam().second});
  EXPECT_THAT(story.after("outcome "),
              AllOf(SizeIs(Gt(100)), Each(AnyOf("-6, then good device", "0, then good device"))));
  EXPECT_EQ(machine.run({"report"}).json("/endings"), "[]");
}

INSTANTIATE_TEST_SUITE_P(Hosts, OutOfMemory,
                         Values(std::pair("cold", "once"), std::pair("warm", "once"),
                                std::pair("warm", "from_then_on")),
                         [](const auto& test) {
                           return std::string(test.param.first) + "_" + test.param.second;
                         });

// Counts the platforms, and leaves the work to a forked process.
const char* const forking_script = R"(
import os, signal, numpy, pyopencl as cl
platform, = cl.get_platforms()
if os.fork() == 0:
    signal.alarm(60)
    context = cl.Context(platform.get_devices())
    data = numpy.array([7], dtype=numpy.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    cl.enqueue_copy(cl.CommandQueue(context), data, buffer)
    os.write(1, b"read %d" % data[0])
    os._exit(0)
os.wait()
)";

TEST(ForkingHost, AWorkerRunsOnPoclBesideADriverWithNoPlatform) {
  SKIP_UNLESS(!fs::exists("/dev/dri"), "with a GPU, Intel's driver may have a platform");
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, intel_gpu());
  for (int start = 0; start < 2; ++start) {
    EXPECT_EQ(machine.execute({"/usr/bin/python3", "-c", forking_script}).out, "read 7");
  }
  EXPECT_THAT(machine.cached_plans(), Not(IsEmpty())) << "Cleat was not the loader";
}

TEST(ThreadedHost, TwoThreadsChoosePoclAtOnce) {
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  for (int start = 0; start < 10; ++start) {
    EXPECT_THAT(machine.run_client("choosing_host", {"together", "cpu", "0", "0"}).after("chose "),
                AllOf(SizeIs(2), Each(StartsWith("pthread"))));
  }
}

}  // namespace
}  // namespace harness
