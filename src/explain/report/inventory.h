// The devices before any choice is made, as the library hands them to the `cleat` command that was
// built with it. The command tries rules on them before it writes any. This is no public interface.
#pragma once

#include "explain/report/report.h"
#include "loader/api/opencl.h"

namespace cleat {

inline constexpr const char* inventory_function = "cleatInventory";
// Tells the library that the program is the command.
inline constexpr const char* command_greeting = "cleatStartAsCommand";
using TakeInventory = void(CL_CALLBACK*)(const char* bytes, size_t size, void* user_data);
using GiveInventory = cl_int(CL_API_CALL*)(TakeInventory take, void* user_data);

std::string encode_inventory(const Survey& survey);
// Nothing if another release made it.
std::optional<std::vector<DriverReport>> decode_inventory(std::string_view bytes);

}  // namespace cleat
