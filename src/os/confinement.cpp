#include "os/confinement.h"

#include "os/conventions.h"
#include "os/files.h"
#include "os/unconfined.h"

namespace cleat::os {

std::optional<std::string> absolute(const std::string& path, Confinement confinement) {
  if (allows_only_plain_calls(confinement) && !is_absolute(path)) return std::nullopt;
  return absolute(path);
}

std::optional<std::string> real_path(const std::string& path, Confinement confinement) {
  if (allows_only_plain_calls(confinement)) return std::nullopt;
  return real_path(path);
}

std::optional<bool> may_write(const std::string& path, Confinement confinement) {
  if (allows_only_plain_calls(confinement)) return std::nullopt;
  return may_write(path);
}

std::string path_to_load(const std::string& library, Confinement confinement) {
  if (auto path = absolute(library, confinement)) return std::move(*path);
  // glibc asks once it has found the file, and musl never does.
  const bool dlopen_would_ask = !conventions.searches_as_musl && stamp_of(library).exists();
  return dlopen_would_ask ? absolute(library) : library;
}

bool lead_to_one_place(const std::string& one, const std::string& other, Confinement confinement) {
  if (allows_only_plain_calls(confinement)) return is_same_file(one, other);
  return real_path(one) == real_path(other);
}

}  // namespace cleat::os
