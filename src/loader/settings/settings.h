// What the variables and cleat.conf say. A start-up and a check each read them when they begin.
#pragma once

#include "base/finding.h"
#include "base/log.h"
#include "base/text.h"
#include "loader/settings/environment.h"

namespace cleat {

inline constexpr int64_t default_timeout_ms = 30'000;

enum class Probe : uint8_t { automatic, always, off, on_crash };

// CLEAT_SKIP_EMPTY: which platforms with no device are left out.
enum class SkipEmpty : uint8_t { where_none_moves, never, everywhere };

struct Variable {
  std::string name;
  std::string value;
  bool ignored = false;
  std::string place{};  // FILE:LINE, unless it is from the environment
};

struct Settings {
  Environment environment;
  std::vector<Variable> variables;  // those of the loader that are set, and the files' lines
  bool privileged = false;
  LogLevel log_level = LogLevel::warn;

  // Discovery
  Strings driver_files;
  std::string vendors;  // OCL_ICD_VENDORS as typed
  std::string vendors_folder;
  std::string prefix;         // whose etc/OpenCL/vendors is searched too
  std::string config_folder;  // of the user's rules. Empty under privilege
  bool adopt = true;
  Strings driver_patterns;
  std::string devices;
  uint64_t local_rank = 0;
  Strings layer_files;
  std::string layers_folder;

  // The guard
  Probe probe = Probe::automatic;
  int64_t timeout_ms = default_timeout_ms;
  std::string cache_folder;

  // Loading
  bool strict = false;
  bool assume_icd = false;
  bool quiet = false;
  bool keep_signals = false;
  bool legacy_layers = false;
  SkipEmpty skip_empty = SkipEmpty::where_none_moves;
  bool sort_platforms = true;
  bool sort_listed_drivers = false;  // those of OCL_ICD_FILENAMES too
  std::optional<uint64_t> default_platform;
};

// 0 outside a job.
uint64_t local_rank_in(const Environment& environment);

// Empty if the environment names no home.
std::string config_folder_in(const Environment& environment);

// Whether the variable CLEAT_PROBE, and not a file or a default, asks for the guard.
bool asks_for_guard(const Environment& environment);

// `lines` are those of the settings files, the strongest first. A variable outranks them all.
Settings read_settings(Environment environment, bool privileged, Findings& findings,
                       const std::vector<Variable>& lines = {});

}  // namespace cleat
