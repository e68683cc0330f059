// What a child is given of the program, and what it cannot be given.
//
// A driver may work in an empty process and crash beside the program's libraries. So a trial's
// child opens the same libraries, in an order that gives each the same dependencies. It cannot have
// the executable itself. If a driver calls a function that only the executable exports, it dies in
// the child and would work in the program. The last two functions here recognise such deaths, which
// are void.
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
