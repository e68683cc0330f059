// Lines on stderr, each starting with "cleat:". explain/messages/log.cpp gives them their words.
#pragma once

#include "base/finding.h"

namespace cleat {

enum class LogLevel : uint8_t { off, warn, info, debug };

namespace os {
enum class Confinement : uint8_t;
}  // namespace os

void set_up_log(LogLevel level, os::Confinement confinement);
bool is_logged(LogLevel level);

// The cause as a clause, for a finding that quotes another.
std::string reason_for(const Finding& finding);

// One line: the subject if there is one, the cause and the cure.
void log(LogLevel level, std::string_view subject, const Finding& finding);
// A warning that matters only if the program makes that call to that driver, by its index. The
// second function prints it then, once. Only the first warning is kept.
void hold_back_warning(size_t driver, std::string_view call, const Finding& finding);
void log_warning_held_for(size_t driver, std::string_view call);
// Text that has been worded and escaped already.
void log_text(LogLevel level, std::string_view text);

}  // namespace cleat
