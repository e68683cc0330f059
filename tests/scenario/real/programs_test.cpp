// Other people's programs, unmodified, on PoCL.
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct Programs : Test {
  void SetUp() override { INSTALL_REAL(machine, pocl3()); }

  // Only Cleat writes this log.
  Story run_through_cleat(const Strings& command) {
    machine.set("CLEAT_LOG", "info");
    Story story = machine.execute(command);
    EXPECT_EQ(story.status, 0) << story.out << story.log;
    EXPECT_THAT(story.log, ContainsRegex("cleat: Loader: Cleat .*" + machine.app.string()));
    return story;
  }

  Machine machine;
};

TEST_F(Programs, Clinfo) {
  const auto story = run_through_cleat({"clinfo"});
  EXPECT_THAT(story.out, ContainsRegex("ICD loader Name +Cleat"));
  EXPECT_THAT(story.out, ContainsRegex("work group size multiple \\(kernel\\) +[1-9]"));
  EXPECT_THAT(story.out,
              ContainsRegex("clCreateContextFromType\\(NULL, CL_DEVICE_TYPE_CPU\\) +Success"));
}

TEST_F(Programs, Pyopencl) {
  const auto story =
      run_through_cleat({"/usr/bin/python3", "-c",
                         "import numpy, pyopencl, pyopencl.array as a\n"
                         "queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))\n"
                         "print(a.sum(a.arange(queue, 10000, dtype=numpy.int64)).get())"});
  EXPECT_EQ(story.out, "49995000\n");
}

TEST(Conda, PyopenclRunsAKernelOnEveryDriverThatItsOwnLoaderLists) {
  const fs::path original = conda_folder() / "python";
  SKIP_UNLESS(fs::exists(original / "bin/python"), "it comes from conda-forge, through micromamba");
  SKIP_UNLESS(pocl3().installed(), pocl3().source);
  Machine machine;
  machine.unset("LD_LIBRARY_PATH");
  machine.unset("OCL_ICD_VENDORS");
  const auto run_in = [&](const fs::path& environment) {
    return machine.execute(
        {environment / "bin/python", "-Bc",
         "import numpy, pyopencl as cl, pyopencl.array as a\n"
         "for p in cl.get_platforms():\n"
         "  for d in p.get_devices():\n"
         "    context = cl.Context([d])\n"
         "    queue = cl.CommandQueue(context)\n"
         "    print(p.version, a.sum(a.arange(queue, 100, dtype=numpy.int32)).get())"});
  };
  const Strings expected = run_in(original).lines();
  ASSERT_THAT(expected, AllOf(SizeIs(2), Each(EndsWith(" 4950"))));

  // The same environment, with Cleat in place of its loader. Python must be a file of its own.
  const fs::path environment = machine.root / "environment";
  machine.tool({"cp", "-rs", original, environment});
  Machine::copy(fs::canonical(original / "bin/python"), environment / "bin/python");
  Machine::copy(target().loader, environment / "lib/libOpenCL.so.1");
  for (int start = 0; start < 2; ++start) {
    const auto story = run_in(environment);
    EXPECT_THAT(story.lines(), IsSupersetOf(expected)) << story.log;
    EXPECT_THAT(story.log, Not(HasSubstr("cleat:")));
  }
  machine.set("CLEAT_LOG", "info");
  EXPECT_THAT(run_in(environment).log,
              AllOf(HasSubstr("cleat: Loader: Cleat"),
                    ContainsRegex("/etc/OpenCL/vendors/pocl.icd +skipped .*/environment/etc/")));
}

// Beside drivers that crash and exit, so that each start gives a child the host's libraries.
struct RealHosts : Programs {
  void expect_no_trace(const Strings& command, const Strings& expected) {
    const auto bad = machine.install("bad", fault("segfault", "platform_ids"));
    machine.install("quitter", fault("exit", "platform_ids"));
    for (int start = 0; start < 2; ++start) {
      fs::remove(machine.root / "traces");
      const auto story = run_through_cleat(command);
      EXPECT_EQ(story.after("host: "), expected);
      EXPECT_THAT(lines_of(read_file(machine.root / "traces")),
                  UnorderedElementsAre("buffer", "exit handler"));
    }
    EXPECT_GE(bad.children(), 2);
    for (const auto& entry : fs::directory_iterator(machine.root)) {
      EXPECT_THAT(entry.path().filename(), Not(AnyOf(StartsWith("hs_err"), StartsWith("core"))));
    }
  }
};

TEST_F(RealHosts, PythonWithNumpyIsLeftAsItWas) {
  expect_no_trace({"/usr/bin/python3", "-c", R"(
import atexit, faulthandler, numpy, pyopencl, threading
traces = open("traces", "a")
faulthandler.enable(traces)
traces.write("buffer\n")
atexit.register(lambda: traces.write("exit handler\n"))
matrix = numpy.ones((200, 200))
worker = threading.Thread(target=lambda: [matrix @ matrix for _ in range(20)])
print("host: unflushed")
worker.start()
print("host:", len(pyopencl.get_platforms()), (matrix @ matrix).sum())
worker.join())"},
                  {"unflushed", "1 8000000.0"});
}

TEST_F(RealHosts, JavaIsLeftAsItWas) {
  write_file(machine.root / "Host.java", R"(public class Host {
    public static void main(String[] arguments) throws Exception {
      var traces = new java.io.PrintWriter(new java.io.FileWriter("traces", true));
      traces.println("buffer");
      Runtime.getRuntime().addShutdownHook(new Thread(() -> { traces.println("exit handler"); traces.close(); }));
      System.load(arguments[0]);
      System.gc();
      System.out.println("host: " + java.util.stream.IntStream.range(0, 1000).parallel().sum());
    }
  })");
  expect_no_trace({"java", "Host.java", target().library("plugin")}, {"499500"});
}

TEST_F(Programs, Clblast) {
  const auto story = run_through_cleat({"clblast_test_xaxpy"});
  int passed = 0;
  for (const auto& line : story.lines()) {
    if (line.find("test(s) passed") != std::string::npos) passed += std::stoi(line);
    if (line.find("test(s) failed") != std::string::npos) {
      EXPECT_THAT(line, HasSubstr(" 0 test(s)"));
    }
  }
  EXPECT_EQ(passed, 144);
}

TEST_F(Programs, Clfft) {
  EXPECT_THAT(run_through_cleat({"clFFT-client", "-c", "-x", "64"}).out, HasSubstr("PASS"));
}

TEST_F(Programs, TheCxxBindingsListAnOldDriversDevices) {
  machine.install("old", {"version=OpenCL 1.1", "length=93", "tail=garbage"});
  EXPECT_THAT(machine.run_client("bindings_client").after("device "),
              AllOf(SizeIs(2), Contains("old device")));
}

TEST_F(Programs, TheExampleUsesOpenClWithCleatAndWithout) {
  const char* const sum = "The sum of the squares is 333833500, by OpenCL";
  EXPECT_THAT(machine.execute({target().program("fallback")}).lines(),
              ElementsAre(StartsWith("Cleat chose "), sum));
  machine.unset("LD_LIBRARY_PATH");  // the system's ocl-icd
  EXPECT_THAT(machine.execute({target().program("fallback")}).lines(), ElementsAre(sum));
}

TEST_F(Programs, TheStaticLibraryRunsAKernel) {
  machine.unset("LD_LIBRARY_PATH");
  EXPECT_THAT(machine.run_client("static_client", {"kernels"}).computed(),
              ElementsAre(pocl3().platform));
}

}  // namespace
}  // namespace harness
