// The program, as far as a child can lack something of it.
//
// A child has few of the program's libraries (given_libraries.h), and cannot have the executable.
// If a driver calls a function that only those export, it dies in the child and would work in the
// program. The last two functions here recognise such deaths, which are void.
#pragma once

#include "guard/child/protocol.h"
#include "guard/child/report.h"
#include "loader/discovery/inputs.h"

namespace cleat {

struct ProgramLibrary {
  os::Module module;
  bool is_global = false;
};

struct Program {
  std::vector<ProgramLibrary> libraries{};   // that a child could open, in the order of loading
  std::vector<os::Module> global_modules{};  // the executable first, and without Cleat
  bool shares_loader = true;           // a driver's own calls of the API can be bound to Cleat
  bool has_compiler_built_in = false;  // or a thread pool, which the executable exports
};

// Calls the dynamic linker.
Program inspect_program(const Inputs& inputs);

// Whether the driver sought a symbol that the program has, and that the child lacked.
bool missed_programs_symbol(const Program& program, const ChildReport& report, size_t driver,
                            const std::string& library);
// Whether it called an export of the child's that the program would not have given it.
bool called_childs_export(const Program& program, const DriverRun& run);

}  // namespace cleat
