// The report, and its cure for lost signals, on real drivers.
#include "harness/made_up_system.h"
#include "harness/real_drivers.h"

namespace harness {
namespace {

using HealthyMachine = MadeUpSystem;

TEST_F(HealthyMachine, DebiansFourDriversMakeAReportOfFourLines) {
  INSTALL_REAL(machine, pocl3());
  for (const char* entry : {"intel.icd", "mesa.icd", "rusticl.icd"}) {
    const fs::path file = fs::path("/etc/OpenCL/vendors") / entry;
    SKIP_UNLESS(fs::exists(file), "it needs Debian's Intel and Mesa drivers");
    Machine::copy(file, machine.vendors / entry);
  }
  auto lines = cleat().lines();
  // A busy machine can make a driver slow enough for a note.
  std::erase_if(lines, [](const std::string& line) {
    return line.empty() || line.ends_with("s to start") ||
           line.starts_with("    If you do not need");
  });
  EXPECT_THAT(lines, ElementsAre("OpenCL is available: 1 device.", StartsWith("  CPU: "),
                                 "Drivers with no device here: intel.icd, mesa.icd, rusticl.icd",
                                 StartsWith("Loader: Cleat")));
}

// Exits with 1 as soon as its handler is gone.
constexpr const char* program_with_a_handler = R"(
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <signal.h>
#include <stdio.h>
static volatile sig_atomic_t handled;
static void on_signal(int number) { handled += number == SIGINT; }
static int has_own_handler(void) {
  struct sigaction now;
  return sigaction(SIGINT, NULL, &now) == 0 && now.sa_handler == on_signal && raise(SIGINT) == 0;
}
int main(void) {
  const char* source = "__kernel void k(void) {}";
  cl_platform_id platform;
  cl_device_id device;
  signal(SIGINT, on_signal);
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS || !has_own_handler()) return 1;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  if (!has_own_handler()) return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) return 2;
  return has_own_handler() && handled == 3 ? 0 : 1;
})";

struct KeptSignals : Test {
  KeptSignals() {
    write_file(machine.root / "host.c", program_with_a_handler);
    machine.tool({"cc", "host.c", target().loader, "-o", "host"});
  }

  Machine machine;
};

// Follows: replaces_signals
TEST_F(KeptSignals, TheRemedyGivesAProgramItsHandlerBackFromPocl) {
  INSTALL_REAL(machine, pocl3());
  EXPECT_EQ(machine.execute({"./host"}).status, 1);
  machine.follow(machine.run({"report"}).json("/drivers/0/notes/0/remedy"));
  EXPECT_EQ(machine.execute({"./host"}).status, 0);
  EXPECT_THAT(machine.run({"report"}).json("/drivers/0/notes"), Not(HasSubstr("handlers")));
}

TEST_F(KeptSignals, ItHoldsWheneverTheDriverTakesThemAndWithoutARehearsal) {
  machine.set("CLEAT_PROBE", "off");
  for (const char* step : {"constructor", "device_ids", "build"}) {
    machine.install("greedy", fault("take_signals", step));
    for (const bool keeps : {false, true}) {
      machine.set("CLEAT_KEEP_SIGNALS", keeps ? "1" : "0");
      EXPECT_EQ(machine.execute({"./host"}).status, keeps ? 0 : 1) << step;
    }
  }
}

}  // namespace
}  // namespace harness
