// All that the loader asks of explain/, besides the words of base/log.h.
#pragma once

#include <string_view>

namespace cleat {

struct StartUp;

// The warnings, and the report at a higher log level.
void log_start_up(const StartUp& start, bool with_warnings);

// The functions of cleat.h, or null.
void* cleat_function(std::string_view name);

}  // namespace cleat
