#include "os/path.h"

#include "base/text.h"
#include "os/conventions.h"

namespace cleat {
namespace {

size_t last_separator(std::string_view path) {
  return path.find_last_of(os::conventions.folder_separators);
}

}  // namespace

std::string_view file_name(std::string_view path) { return path.substr(last_separator(path) + 1); }

std::string folder_of(std::string_view path) {
  const size_t separator = last_separator(path);
  if (separator == std::string_view::npos) return {};
  return std::string(path.substr(0, separator == 0 ? 1 : separator));
}

std::string path_in(std::string_view folder, std::string_view name) {
  if (folder.empty() || file_name(folder).empty()) return concat({folder, name});
  return concat({folder, os::conventions.folder_separators.substr(0, 1), name});
}

bool path_matches(std::string_view glob, std::string_view path) {
  if (!contains(os::conventions.folder_separators, "\\")) return glob_matches(glob, path);
  return glob_matches(replace_all(glob, "\\", "/"), replace_all(path, "\\", "/"));
}

bool is_bare_name(std::string_view path) { return last_separator(path) == std::string_view::npos; }

bool has_suffix(std::string_view path, std::string_view suffix) {
  return path.size() >= suffix.size() && lower(path.substr(path.size() - suffix.size())) == suffix;
}

bool is_library_name(std::string_view path) {
  return has_suffix(path, ".so") || has_suffix(path, ".dll") || contains(file_name(path), ".so.");
}

bool is_loader_name(std::string_view name) {
  return name.starts_with("libOpenCL.so") || lower(name) == "opencl.dll";
}

bool names_any_loader(std::string_view name) {
  const size_t dash = name.find('-');
  const size_t dot = name.find('.');
  if (dash >= dot || dot == std::string_view::npos) return is_loader_name(name);
  return name.find_first_not_of("-0123456789abcdef", dash) == dot &&
         is_loader_name(concat({name.substr(0, dash), name.substr(dot)}));
}

std::string expand_origin(std::string_view path, std::string_view origin) {
  return replace_all(replace_all(path, "${ORIGIN}", "$ORIGIN"), "$ORIGIN", origin);
}

}  // namespace cleat
