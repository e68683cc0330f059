// File names as text. Nothing here touches the disk.
#pragma once

#include <string>
#include <string_view>

namespace cleat {

std::string_view file_name(std::string_view path);
// Empty for a bare name.
std::string folder_of(std::string_view path);
std::string path_in(std::string_view folder, std::string_view name);
// As glob_matches(), with all of the system's folder separators alike.
bool path_matches(std::string_view glob, std::string_view path);
bool is_bare_name(std::string_view path);
// Ignores letter case. `suffix` is in lower case.
bool has_suffix(std::string_view path, std::string_view suffix);
bool is_library_name(std::string_view path);
// Whether a soname or DLL name is that of an ICD loader.
bool is_loader_name(std::string_view name);
// As is_loader_name(), or with the hash that a wheel adds: libOpenCL-1a2b3c4d.so.1.0.0.
bool names_any_loader(std::string_view name);
std::string expand_origin(std::string_view path, std::string_view origin);

}  // namespace cleat
