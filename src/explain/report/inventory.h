// The devices before any choice is made, as the library hands them to the `cleat` command that was
// built with it. The command tries rules on them before it writes any. This is no public interface.
#pragma once

#include "explain/report/report.h"
#include "loader/api/opencl.h"

#include "cleat/cleat.h"

namespace cleat {

inline constexpr const char* inventory_function = "cleatInventory";
// Tells the library that the program is the command.
inline constexpr const char* command_greeting = "cleatStartAsCommand";
// For `cleat check --all`: any fault is the headline, and leaves no device in the count.
inline constexpr cl_bitfield report_needs_all = cl_bitfield{1} << 47;
using TakeInventory = void(CL_CALLBACK*)(const char* bytes, size_t size, void* user_data);
// The drivers are those that a Cleat at the path `loader` would find.
using GiveInventory = cl_int(CL_API_CALL*)(const char* loader, TakeInventory take, void* user_data);

// For `cleat check --for`: makes the check that such a Cleat would make in a program with these
// paths, which end in a null. The functions of cleat.h then give its result.
inline constexpr const char* check_for_function = "cleatCheckFor";
using CheckFor = cl_int(CL_API_CALL*)(const char* loader, const char* const* program_paths,
                                      cl_check_progress_cleat progress);

std::string encode_inventory(const Survey& survey);
// Nothing if another release made it.
std::optional<std::vector<DriverReport>> decode_inventory(std::string_view bytes);

}  // namespace cleat
