// A main function, so that ld.so can run libOpenCL.so.1 as a child.
#include "build_config.h"
#include "guard/child/protocol.h"
#include "os/process.h"

// Before glibc 2.34 the start file calls these, and glibc's own cannot go into a shared library.
// They would run constructors, and the child needs none.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __libc_csu_init() {}
extern "C" void __libc_csu_fini() {}
// NOLINTEND(bugprone-reserved-identifier)

int main(int count, char** arguments) {
  using namespace cleat;
  run_if_child(count, arguments);
  os::write_to_stderr(
      concat({"Cleat ", build::version, ", an OpenCL ICD loader. See cleat(1).\n"}));
  return 2;
}
