// What a child is given of the program, and what it cannot be given.
#pragma once

#include "guard/child/protocol.h"
#include "guard/child/report.h"
#include "loader/discovery/inputs.h"

namespace cleat {

struct Program {
  std::vector<HostLibrary> libraries{};      // in the order in which a child is to open them
  std::vector<os::Module> global_modules{};  // the executable first, and without Cleat
  bool shares_loader = true;           // a driver's own calls of the API can be bound to Cleat
  bool has_compiler_built_in = false;  // or a thread pool, which the executable exports
};

// Calls the dynamic linker, and reads the headers of the program's libraries.
Program inspect_program(const Inputs& inputs);

// Whether the driver sought a symbol that the program has, and that the child lacked.
bool missed_programs_symbol(const Program& program, const ChildReport& report, size_t driver,
                            const std::string& library);
// Whether it called an export of the child's that the program would not have given it.
bool called_childs_export(const Program& program, const DriverRun& run);

}  // namespace cleat
