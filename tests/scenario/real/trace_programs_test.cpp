// `cleat run --trace`, with real programs, drivers and loaders.
#include <dlfcn.h>

#include <set>

#include "harness/real_drivers.h"
#include "harness/trace_layer.h"
#include "loader/api/api.h"

namespace harness {
namespace {

struct TracedPrograms : Test {
  void SetUp() override {
    INSTALL_REAL(machine, pocl3());
    machine.unset("LD_LIBRARY_PATH");
  }

  Story run(Strings options, const Strings& command) const {
    options.insert(options.begin(), {target().program("cleat"), "run"});
    options.insert(options.end(), command.begin(), command.end());
    return machine.execute(options);
  }

  // Makes ./program, whose main has a context and a queue before `body`.
  void compile(const std::string& functions, const std::string& body) const {
    write_file(machine.root / "program.c", R"(#define CL_TARGET_OPENCL_VERSION 120
      #include <CL/cl.h>
      #include <errno.h>
      #include <pthread.h>
      #include <signal.h>
      #include <stdio.h>
      #include <stdlib.h>
      #include <sys/wait.h>
      #include <unistd.h>
      cl_platform_id platform; cl_device_id device; cl_context context; cl_command_queue queue;
      cl_program from(const char* text) { return clCreateProgramWithSource(context, 1, &text, 0, 0); }
      )" + functions + R"(
      int main(void) {
        clGetPlatformIDs(1, &platform, 0);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
        context = clCreateContext(0, 1, &device, 0, 0, 0);
        queue = clCreateCommandQueue(context, device, 0, 0);
      )" + body + "}");
    machine.tool({"cc", "-pthread", "program.c", "-o", "program", target().loader});
  }

  void expect_same_under_trace(const Strings& command, const std::string& function) const {
    const auto plain = run({}, command);
    const auto traced = run({"--trace"}, command);
    EXPECT_EQ(plain.status, 0) << plain.log;
    EXPECT_EQ(traced.status, 0) << traced.log;
    EXPECT_NE(plain.out, "");
    EXPECT_EQ(traced.out, plain.out);
    EXPECT_THAT(traced_lines(traced.log), Contains(StartsWith("  " + function + " ")));
  }

  const std::string on_pocl = " on [^ ].* \\[" + pocl3().platform + "\\]";
  Machine machine;
};

TEST_F(TracedPrograms, AFailedBuildShowsTheDeviceAndTheLogOnCleatAndOnOclIcd) {
  compile("", R"(clBuildProgram(from("kernel void k() { no_such_name; }"), 0, 0, "-DA=\"b\"", 0, 0);
                 return 7;)");
  const auto on_cleat = run({"--trace"}, {"./program"});
  machine.set("OPENCL_LAYERS", trace_layer());
  for (const auto& story : {on_cleat, machine.execute({"./program"})}) {
    EXPECT_EQ(story.status, 7);
    EXPECT_THAT(
        traced_lines(story.log),
        AllOf(Contains(MatchesRegex(R"(clBuildProgram\(0x.*, 0, NULL, "-DA=\\"b\\"", NULL, NULL\))"
                                    R"( failed with CL_BUILD_PROGRAM_FAILURE \(-11\))" +
                                    on_pocl)),
              Contains(MatchesRegex("  \\| .*no_such_name.*")),
              Contains(MatchesRegex("  device .*: 1 context, 1 queue")),
              Contains("summary of program").Times(1)));
  }
}

TEST_F(TracedPrograms, ABuildsCallbackMayReleaseTheProgram) {
  compile("void done(cl_program made, void* text) { puts(text); clReleaseProgram(made); }",
          R"(clBuildProgram(from("kernel void k() { no_such_name; }"), 0, 0, 0, done, "mine");)");
  const auto story = run({"--trace"}, {"./program"});
  EXPECT_EQ(story.status, 0);
  EXPECT_EQ(story.out, "mine\n");
  EXPECT_THAT(traced_lines(story.log),
              AllOf(Contains(MatchesRegex("  \\| .*no_such_name.*")),
                    Contains(StartsWith("  clBuildProgram failed 1 time "))));
}

TEST_F(TracedPrograms, AFailureNamesItsKernelAndItsDevice) {
  compile("", R"(cl_program program = from("kernel void scale(global int* a) { *a = 1; }");
    clBuildProgram(program, 0, 0, 0, 0, 0);
    cl_kernel kernel = clCreateKernel(program, "scale", 0);
    size_t size = 64;
    clSetKernelArg(kernel, 3, sizeof size, &size);
    clEnqueueNDRangeKernel(queue, kernel, 1, 0, &size, 0, 0, 0, 0);
    clCreateBuffer(context, 0, 0, 0, 0);
    clGetMemObjectInfo(clCreateBuffer(context, 0, 8, 0, 0), 0, 0, 0, 0);
    clSetUserEventStatus(clCreateUserEvent(context, 0), 5);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, 0);)");
  EXPECT_THAT(
      lines_before_summary(run({"--trace"}, {"./program"}).log),
      ElementsAre(
          MatchesRegex("clSetKernelArg.*CL_INVALID_ARG_INDEX .* for kernel scale" + on_pocl),
          "  cause: arguments count from 0, and the kernel has 1",
          MatchesRegex("clEnqueueND.*\\{64\\}.*KERNEL_ARGS .* for kernel scale" + on_pocl),
          StartsWith("  cause: argument 0"),
          MatchesRegex("clCreateBuffer.*CL_INVALID_BUFFER_SIZE .*" + on_pocl),
          MatchesRegex("clGetMemObjectInfo.*" + on_pocl),
          MatchesRegex("clSetUserEventStatus.*" + on_pocl),
          EndsWith("CL_DEVICE_NOT_FOUND (-1) on " + pocl3().platform)));
}

TEST_F(TracedPrograms, CommonMistakesGetTheirCauseAndLeaksAreCounted) {
  compile("", R"(cl_program program = from("kernel void add(global int* a, int b) { *a += b; }");
    clBuildProgram(program, 0, 0, "-cl-kernel-arg-info", 0, 0);
    cl_kernel kernel = clCreateKernel(program, "add", 0);
    cl_mem buffer = clCreateBuffer(context, 0, 64, 0, 0);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clReleaseKernel(kernel);
    kernel = clCreateKernel(program, "add", 0);  /* often at the same address */
    size_t global[] = {8192, 8192}, wide[] = {128, 128}, odd = 3;
    char bytes[128];
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, 0, global, 0, 0, 0, 0);
    clSetKernelArg(kernel, 1, 4, bytes);
    clEnqueueNDRangeKernel(queue, kernel, 2, 0, global, wide, 0, 0, 0);
    clEnqueueNDRangeKernel(queue, kernel, 1, 0, global, &odd, 0, 0, 0);
    clCreateBuffer(context, 0, (size_t)1 << 50, 0, 0);
    clEnqueueReadBuffer(queue, buffer, 1, 32, 64, bytes, 0, 0, 0);
    cl_mem foreign = clCreateBuffer(clCreateContext(0, 1, &device, 0, 0, 0), 0, 64, 0, 0);
    clEnqueueWriteBuffer(queue, foreign, 1, 0, 8, bytes, 0, 0, 0);
    clRetainKernel(kernel); clReleaseKernel(kernel); clReleaseProgram(program);
    if (fork() == 0) { clCreateBuffer(context, 0, 0, 0, 0); _exit(0); }
    wait(0);)");
  const auto story = run({"--trace"}, {"./program"});
  const Strings lines = traced_lines(story.log);
  EXPECT_THAT(lines.at(0), AllOf(StartsWith("platform "), HasSubstr("PoCL 3.")));
  EXPECT_THAT(
      lines,
      IsSupersetOf(
          {MatchesRegex("device .*driver 3\\..*"),
           MatchesRegex("  cause: argument 1 \\(b\\) was never set"),
           MatchesRegex("  cause: the work-group has 16384 items, and .* limit .* is 4096"),
           MatchesRegex("  cause: the local size 3 does not divide the global size 8192"),
           MatchesRegex("  cause: the largest allocation is [0-9]+ bytes"),
           MatchesRegex("  cause: 64 bytes from offset 32 go beyond the buffer 0x.*, which has 64"),
           MatchesRegex(
               "  cause: the cl_mem 0x.* belongs to another context than the cl_command_queue .*"),
           MatchesRegex("  possible cause: .*forked.* Fork before the first OpenCL call.*"),
           MatchesRegex("  never released: 2 from clCreateBuffer .*"),
           MatchesRegex("  never released: 1 from clCreateKernel .*")}))
      << story.log;
  EXPECT_THAT(story.log, Not(ContainsRegex("from clCreateProgramWithSource|argument 0")));
}

TEST_F(TracedPrograms, AnArgumentThatAnExtensionMayHaveSetIsNotFlatlyBlamed) {
  fs::remove_all(machine.vendors);
  INSTALL_REAL(machine, pocl7());
  compile("", R"(cl_program program = from("kernel void k(global int* a, int b) { *a = b; }");
    clBuildProgram(program, 0, 0, "-cl-kernel-arg-info", 0, 0);
    cl_kernel kernel = clCreateKernel(program, "k", 0);
    void* (*make)(cl_context, cl_device_id, void*, size_t, cl_uint, cl_int*) =
        clGetExtensionFunctionAddressForPlatform(platform, "clSharedMemAllocINTEL");
    cl_int (*set)(cl_kernel, cl_uint, void*) =
        clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgMemPointerINTEL");
    set(kernel, 0, make(context, device, 0, 64, 0, 0));
    clEnqueueTask(queue, kernel, 0, 0, 0);)");
  EXPECT_THAT(traced_lines(run({"--trace"}, {"./program"}).log),
              AllOf(Contains(StartsWith("  cause: argument 0 (a) was never set, unless by an ext")),
                    Contains("  cause: argument 1 (b) was never set")));
}

TEST_F(TracedPrograms, AWrongSizeAndAMisspeltKernelGetTheirCause) {
  compile("", R"(cl_program program = from("kernel void add(global int* a, int b) { *a += b; }");
    clBuildProgram(program, 0, 0, "-cl-kernel-arg-info", 0, 0);
    clCreateKernel(program, "ad", 0);
    cl_kernel kernel = clCreateKernel(program, "add", 0);
    char bytes[16] = {0};
    clSetKernelArg(kernel, 0, 16, bytes);
    clSetKernelArg(kernel, 1, 8, bytes);)");
  EXPECT_THAT(
      traced_lines(run({"--trace"}, {"./program"}).log),
      IsSupersetOf(
          {"  cause: the program has only these kernels: add",
           "  cause: 16 bytes is the wrong size for argument 0 (a), which takes sizeof(cl_mem)",
           "  cause: 8 bytes is the wrong size for argument 1 (b), whose type is int"}));
}

TEST_F(TracedPrograms, AllNamesTheKernelOfEachLaunch) {
  compile("", R"(cl_program program = from("kernel void one() {} kernel void two() {}");
    clBuildProgram(program, 0, 0, 0, 0, 0);
    size_t size = 1;
    clEnqueueNDRangeKernel(queue, clCreateKernel(program, "one", 0), 1, 0, &size, 0, 0, 0, 0);
    clEnqueueTask(queue, clCreateKernel(program, "two", 0), 0, 0, 0);
    clFinish(queue);)");
  EXPECT_THAT(traced_lines(run({"--trace=all"}, {"./program"}).log),
              IsSupersetOf({MatchesRegex("clEnqueueNDRangeKernel.*\\) for kernel one"),
                            MatchesRegex("clEnqueueTask.*\\) for kernel two")}));
}

TEST_F(TracedPrograms, AChildThatIsForkedBeforeTheFirstCallWorksAndIsNotBlamed) {
  compile(
      "__attribute__((constructor)) void early(void) { if (fork() != 0) { wait(0); _exit(0); } }",
      R"(clCreateBuffer(context, 0, 0, 0, 0); printf("%d", clFinish(queue));)");
  const auto story = run({"--trace"}, {"./program"});
  EXPECT_EQ(story.out, "0");
  EXPECT_THAT(story.log, AllOf(HasSubstr("clCreateBuffer("), Not(HasSubstr("forked"))));
}

TEST_F(TracedPrograms, AllShowsTheHandlesThatCallsGiveAndGoesThroughAFifo) {
  compile("", R"(printf("%p", (void*)context);)");
  const auto story = machine.execute({"sh", "-ec",
                                      "mkfifo fifo; cat fifo >copy & exec 9>fifo; $0 run "
                                      "--trace=all --trace-file fifo ./program; exec 9>&-; wait",
                                      target().program("cleat")});
  EXPECT_EQ(story.log, "");
  EXPECT_THAT(traced_lines(read_file(machine.root / "copy")),
              IsSupersetOf(Strings{"  clCreateContext gave " + story.out, "summary of program"}));
}

TEST_F(TracedPrograms, ThreadsAndProcessesShareTheFileLineByLineAndCountTheirOwnCalls) {
  compile("void* work(void* none) { for (int n = 0; n < 200; ++n) clFinish(0); return none; }",
          R"(clFlush(queue);
    if (chdir("/") != 0) return 1;
    pid_t child = fork();
    pthread_t threads[4];
    for (int at = 0; at < 4; ++at) pthread_create(&threads[at], 0, work, 0);
    for (int at = 0; at < 4; ++at) pthread_join(threads[at], 0);
    if (child != 0) waitpid(child, 0, 0);)");
  write_file(machine.root / "my trace", "earlier\n");
  const auto story = run({"--trace=all", "--trace-file", "my trace"}, {"./program"});
  EXPECT_EQ(story.status, 0);
  EXPECT_EQ(story.log, "");
  const std::string text = read_file(machine.root / "my trace");
  EXPECT_THAT(text, StartsWith("earlier\n"));
  const Strings lines = traced_lines(text);
  EXPECT_THAT(lines, SizeIs(lines_of(text).size() - 1));
  EXPECT_THAT(lines, Contains("clFinish(NULL)").Times(1600));
  EXPECT_THAT(lines, Contains(StartsWith("  clFinish failed 800 times")).Times(2));
  EXPECT_THAT(lines, Contains(StartsWith("  clFlush ")).Times(1));
  std::set<std::string> threads;
  for (const auto& line : lines_of(text)) {
    if (line.ends_with("clFinish(NULL)")) threads.insert(line);
  }
  EXPECT_THAT(threads, SizeIs(8));
}

TEST_F(TracedPrograms, TheProgramKeepsItsErrnoAndSurvivesAClosedPipe) {
  compile("", R"(int ends[2];
    signal(SIGPIPE, SIG_DFL);
    if (pipe(ends) != 0 || dup2(ends[1], 2) != 2) return 1;
    close(ends[0]);
    errno = 42;
    clFinish(0);
    return errno;)");
  EXPECT_EQ(run({"--trace=all"}, {"./program"}).status, 42);
}

TEST_F(TracedPrograms, MistakesAreRefusedBeforeTheProgramStarts) {
  EXPECT_EQ(run({"--trace=some"}, {"true"}).status, 2);
  const auto story = run({"--trace-file", "missing/trace"}, {"true"});
  EXPECT_EQ(story.status, 126);
  EXPECT_THAT(story.log, HasSubstr("missing/trace cannot be written: No such file"));
  EXPECT_THAT(machine.cleat({"run", "--trace", "true"}).log,
              HasSubstr("libcleat-trace.so, which --trace needs, was not found"));
}

TEST_F(TracedPrograms, ASecondLoaderInTheProcessKeepsItsOwnCalls) {
  const auto story =
      run({"--trace"}, {target().program("client"), "list",
                        "borrow " + system_library("libOpenCL.so.1").string(), "clFinish queue"});
  EXPECT_THAT(expect_cleat_answered(story).lines(), Contains("clFinish 0"));
  EXPECT_THAT(story.log, HasSubstr("a second OpenCL loader, whose calls are not traced"));
}

TEST_F(TracedPrograms, Clinfo) {
  machine.set("POCL_MEMORY_LIMIT", "1");  // or the size follows the machine's free memory
  expect_same_under_trace({"clinfo"}, "clGetDeviceInfo");
}

TEST_F(TracedPrograms, Pyopencl) {
  expect_same_under_trace({"/usr/bin/python3", "-c",
                           "import numpy, pyopencl, pyopencl.array as a\n"
                           "queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))\n"
                           "print(a.sum(a.arange(queue, 10000, dtype=numpy.int64)).get())"},
                          "clEnqueueNDRangeKernel");
}

// As the Khronos loader uses a layer: with properties, to be ended and closed, and opened again.
void serve_two_loaders_in_turn() {
  using namespace cleat;
  for (int round = 0; round < 2; ++round) {
    void* layer = dlopen(trace_layer().c_str(), RTLD_NOW);
    const auto info = reinterpret_cast<GetLayerInfo>(dlsym(layer, "clGetLayerInfo"));
    const auto init =
        reinterpret_cast<InitLayerWithProperties>(dlsym(layer, "clInitLayerWithProperties"));
    // Shorter than the layer's, with a hole, and followed by a word that must not be used.
    std::vector<void*> table(121, address_of(+[](cl_command_queue) { return CL_SUCCESS; }));
    table[slot::clFlush] = nullptr;
    cl_uint version = 0;
    cl_uint count = 0;
    void* const* offered = nullptr;
    if (info(layer_api_version_query, sizeof version, &version, nullptr) != CL_SUCCESS ||
        version != 100 || init(120, table.data(), &count, &offered, nullptr) != CL_SUCCESS ||
        count != 120 || offered[slot::clFlush] != nullptr) {
      std::_Exit(1);
    }
    for (int call = 0; call <= round; ++call) {
      reinterpret_cast<Function<slot::clFinish>>(offered[slot::clFinish])(nullptr);
    }
    reinterpret_cast<DeinitLayer>(dlsym(layer, "clDeinitLayer"))();
    dlclose(layer);
  }
  std::_Exit(0);
}

TEST(TraceLayer, ItKeepsToTheLayerInterface) {
  EXPECT_EXIT(serve_two_loaders_in_turn(), ExitedWithCode(0), "clFinish +1 .*clFinish +2 ");
  const Machine machine;
  EXPECT_THAT(machine.tool({"nm", "-Dj", "--defined-only", trace_layer()}).lines(),
              UnorderedElementsAre("clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties",
                                   "clDeinitLayer"));
  EXPECT_THAT(machine.tool({"objdump", "-pT", trace_layer()}).out,
              Not(ContainsRegex("libstdc|libgcc|libOpenCL|PATH| sigaction| signal\n")));
}

}  // namespace
}  // namespace harness
