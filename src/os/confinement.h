// Sandboxes. A seccomp filter may kill the program for any system call that it did not foresee.
//
// So start-up first finds out whether the process is confined, and keeps the answer in its Host.
// Every helper that needs more than the calls of dlopen takes that answer as an argument. In a
// confined process real_path("lib/../x") gives nothing, and its caller goes on with the path as it
// was written.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cleat::os {

enum class Confinement : uint8_t {
  none,
  own_filter,     // one that process 1 lacks, as in a service or a snap
  pid_namespace,  // it has made a new one, whose first process a child would be
  unknown,
};

// Only opens and reads files.
Confinement inspect_confinement();

// If so, Cleat makes only the kinds of system call that dlopen and a listing of a folder do.
inline bool allows_only_plain_calls(Confinement confinement) {
  return confinement == Confinement::own_filter || confinement == Confinement::unknown;
}

// As in unconfined.h. They give nothing where a confined process cannot find out.
std::optional<std::string> absolute(const std::string& path, Confinement confinement);
std::optional<std::string> real_path(const std::string& path, Confinement confinement);
std::optional<bool> may_write(const std::string& path, Confinement confinement);
// The path by which to load a library: absolute, wherever dlopen would ask for the current folder
// too.
std::string path_to_load(const std::string& library, Confinement confinement);
// Whether the two have one real path. A confined process goes by whether they are one file.
bool lead_to_one_place(const std::string& one, const std::string& other, Confinement confinement);

}  // namespace cleat::os
