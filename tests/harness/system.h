// What the harness needs from the system that it runs on.
#pragma once

#include <optional>

#include "harness/process.h"

namespace harness {

// 0 if it cannot be started.
intptr_t start_process(Strings command, Strings environment, const fs::path& folder,
                       const fs::path& out, const fs::path& log);
// Nothing while it runs.
std::optional<int> status_of(intptr_t process);
void kill_process(intptr_t process);

// If this is root on Linux, it and its programs get an empty /var/cache of their own from now on.
void hide_machines_cache();

// Where the harness is a Windows program, the self-test's folder. Otherwise empty.
fs::path self_test_folder();
// In UTF-8.
std::string variable_of_this_process(const char* name);
// For the programs that are started from now on.
void fix_addresses();

}  // namespace harness
