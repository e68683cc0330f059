#include "loader/discovery/candidate.h"

#include <algorithm>

#include "loader/discovery/text_file.h"
#include "os/conventions.h"
#include "os/path.h"

namespace cleat {
namespace {

Finding refusal_for(const std::string& library, os::FileKind kind) {
  // The dynamic linker may know a bare name, or expand $LIB, in ways that Cleat does not.
  const bool missing = kind == os::FileKind::missing;
  if (missing && (is_bare_name(library) || contains(library, "$"))) return {};
  if (auto finding = why_not_a_file(library, kind)) return finding;
  return missing ? cause::library_missing{library} : check_library_file(library);
}

}  // namespace

Result<std::string> library_named_in(std::string_view bytes) {
  const auto lines = meaningful_lines(bytes);
  if (lines.empty()) return cause::names_no_library{};
  const std::string_view name = value_in(lines.front().text);
  if (name.empty()) return cause::names_no_library{};
  const auto is_control = [](char byte) { return static_cast<unsigned char>(byte) < ' '; };
  if (std::any_of(name.begin(), name.end(), is_control)) return cause::not_text{};
  return std::string(name);
}

LibraryFinder::LibraryFinder(const Host& host, bool privileged)
    : linker_(host.library_folders, host.modules),
      privileged_(privileged),
      confinement_(host.confinement) {}

std::string LibraryFinder::locate(const std::string& written, const std::string& folder) const {
  std::string name = folder.empty() ? written : expand_origin(written, folder);
  if (os::is_absolute(name)) return name;
  std::string beside = folder.empty() ? std::string() : path_in(folder, name);
  if (os::stamp_of(beside).exists()) return beside;
  // The current folder is the caller's choice, which a privileged program cannot accept.
  const bool as_typed = beside.empty() || (!privileged_ && os::stamp_of(name).exists());
  return as_typed ? name : beside;
}

void LibraryFinder::locate_bare_name(Candidate& candidate) {
  const std::string name = candidate.library;
  Strings first;
  if (os::conventions.searches_program_folder_first) {
    first = {folder_of(os::program_file(confinement_))};
  }
  std::string unsuitable;
  const std::string found = linker_.find(name, first, {}, &unsuitable);
  const std::string beside = candidate.folder.empty() ? "" : path_in(candidate.folder, name);
  candidate.bare_name = name;
  if (os::conventions.binary_format == "ELF" && linker_.has_processor_variant(name)) return;
  if (!found.empty()) {
    candidate.library = found;
  } else if (os::stamp_of(beside).exists()) {
    candidate.library = beside;
    candidate.bare_name.clear();
  } else if (!unsuitable.empty()) {
    candidate.library = unsuitable;
  }
}

void LibraryFinder::resolve(Candidate& candidate) {
  if (candidate.refusal) return;
  // As LoadLibrary does.
  if (os::conventions.binary_format == "PE" && !contains(file_name(candidate.library), ".") &&
      os::stamp_of(candidate.library).kind != os::FileKind::folder) {
    candidate.library += ".dll";
  }
  if (is_bare_name(candidate.library)) {
    locate_bare_name(candidate);
  } else {
    candidate.library = locate(candidate.library, candidate.folder);
  }
  if (!is_bare_name(candidate.library)) {
    candidate.library = os::path_to_load(candidate.library, confinement_);
    candidate.stamp = os::stamp_of(candidate.library);
  }
  candidate.refusal = refusal_for(candidate.library, candidate.stamp.kind);
}

bool LibraryFinder::is_missing(const Candidate& candidate) {
  if (candidate.refusal) return candidate.refusal.cause == Cause::library_missing;
  return is_bare_name(candidate.library) && !linker_.has_processor_variant(candidate.library);
}

Candidate candidate_from_file(const std::string& path, os::Confinement confinement) {
  const auto bytes = read_small_file(path);
  const auto written = bytes ? library_named_in(*bytes) : bytes;
  Candidate candidate = candidate_from_name(path, *written);
  candidate.name = file_name(path);
  candidate.label = candidate.name;
  candidate.folder = folder_of(os::absolute(path, confinement).value_or(path));
  candidate.refusal = written.failure();
  return candidate;
}

Candidate candidate_from_name(std::string_view source, const std::string& library) {
  Candidate candidate;
  candidate.source = source;
  candidate.name = file_name(library.empty() ? source : library);
  candidate.label = candidate.name;
  candidate.library = library;
  return candidate;
}

}  // namespace cleat
