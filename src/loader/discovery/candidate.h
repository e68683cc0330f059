// A driver or layer that something registered, and how its registration becomes a file.
//
// An .icd file may hold an absolute path, a relative one, or a bare name that is for the dynamic
// linker to find. Cleat needs the file before it loads it, to find duplicates and to explain a
// failure. So for `libnvidia-opencl.so.1` it predicts the file with linker.h, and still gives the
// bare name to the real linker, as other loaders do.
#pragma once

#include "base/finding.h"
#include "loader/linker/linker.h"
#include "loader/settings/host.h"
#include "os/files.h"

namespace cleat {

struct Candidate {
  std::string source;     // the file, variable or registry key that registered it
  std::string name;       // of the .icd or .lay file, or else of the library
  std::string label;      // for messages: the name, or the whole path if others have that name too
  std::string library;    // as written, and absolute once it has been found
  std::string bare_name;  // if it is for the dynamic linker to find; `library` is then a forecast
  std::string folder;     // of the .icd or .lay file, if there is one
  os::FileStamp stamp;
  bool listed_first = false;  // by OCL_ICD_FILENAMES
  size_t rank = 0;            // by CLEAT_DRIVERS
  Finding refusal;
  Finding repair;
  std::string usual_entry;  // only if nothing registers it: the .icd file that would
  // Its entry lies in vendors/ beside the library, while a variable replaces the search.
  bool is_from_unsearched_bundle = false;
};

// Nobody asked for an unregistered driver, so a program that waits this long for one is told.
inline constexpr int64_t long_wait_ms = 3000;

inline bool is_unregistered(const Candidate& driver) { return !driver.usual_entry.empty(); }

inline Finding not_registered(const Candidate& driver) {
  return cause::not_registered{.library = driver.library, .icd_file = driver.usual_entry};
}

// The library that the contents of an .icd or .lay file name.
Result<std::string> library_named_in(std::string_view bytes);

// These do not look at the library yet.
Candidate candidate_from_file(const std::string& path, os::Confinement confinement);
Candidate candidate_from_name(std::string_view source, const std::string& library);

class LibraryFinder {
 public:
  LibraryFinder(const Host& host, bool privileged);

  // Finds the library and judges its header, unless the candidate has been refused.
  void resolve(Candidate& candidate);
  // After that: whether there is nothing to open.
  bool is_missing(const Candidate& candidate);
  bool is_privileged() const { return privileged_; }

 private:
  std::string locate(const std::string& written, const std::string& folder) const;
  void locate_bare_name(Candidate& candidate);
  // Left as it is if the current folder cannot be found out.

  Linker linker_;
  bool privileged_;
  os::Confinement confinement_;
};

}  // namespace cleat
