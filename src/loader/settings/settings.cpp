#include "loader/settings/settings.h"

#include <algorithm>
#include <iterator>

#include "loader/settings/default_mode.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

constexpr std::string_view probe_words = "auto,always,off,on-crash";  // in the order of Probe

// A risky variable chooses code or loosens a check, which the caller of a privileged program
// must not be able to do.
enum class Trust : uint8_t { harmless, risky };

std::optional<size_t> word_number(std::string_view words, std::string_view value) {
  const Strings choices = split(words, ',');
  const auto found = std::ranges::find(choices, lower(trim(value)));
  return found != choices.end() ? std::optional<size_t>(found - choices.begin()) : std::nullopt;
}

std::optional<int64_t> integer_in(std::string_view value, int64_t least) {
  const auto digits = trim(value);
  const bool negative = digits.starts_with('-');
  const auto magnitude = parse_number(digits.substr(negative ? 1 : 0));
  const auto bounded = static_cast<int64_t>(std::min<uint64_t>(magnitude.value_or(0), INT32_MAX));
  const int64_t number = negative ? -bounded : bounded;
  return magnitude && number >= least ? std::optional(number) : std::nullopt;
}

class VariableReader {
 public:
  VariableReader(Settings& settings, const std::vector<Variable>& lines, Findings& findings)
      : settings_(settings), lines_(lines), findings_(findings) {}

  // The strongest value that is valid, or empty. `NAME=` in a file restores the default.
  template <class Test>
  std::string value(std::string_view name, Trust trust, std::string_view accepted, Test is_valid) {
    std::vector<Variable> given;
    if (std::string value = settings_.environment.get(name); !value.empty()) {
      given.push_back({std::string(name), std::move(value)});
    }
    std::ranges::copy_if(lines_, std::back_inserter(given),
                         [&](const Variable& line) { return line.name == name; });
    std::optional<std::string> chosen;
    for (Variable& variable : given) {
      variable.ignored = true;
      if (trust == Trust::risky && settings_.privileged && variable.place.empty()) {
        findings_.push_back(cause::ignored_when_privileged{name});
      } else if (!variable.value.empty() && !is_valid(variable)) {
        findings_.push_back(cause::bad_value{.variable = name,
                                             .value = variable.value,
                                             .accepted = accepted,
                                             .place = variable.place});
      } else if (!chosen) {
        variable.ignored = false;
        chosen = variable.value;
      }
      settings_.variables.push_back(std::move(variable));
    }
    return chosen.value_or("");
  }

  std::string text(std::string_view name, Trust trust = Trust::harmless) {
    return value(name, trust, {}, [](const Variable& /*any*/) { return true; });
  }

  Strings paths(std::string_view name) {
    return split_list(text(name, Trust::risky), os::conventions.list_separator);
  }

  // The position of the value among the comma-separated `words`.
  std::optional<size_t> choice(std::string_view name, std::string_view words,
                               Trust trust = Trust::harmless) {
    const std::string chosen =
        value(name, trust, replace_all(words, ",", ", "),
              [&](const Variable& given) { return word_number(words, given.value).has_value(); });
    return chosen.empty() ? std::nullopt : word_number(words, chosen);
  }

  std::optional<bool> flag_if_set(std::string_view name) {
    const auto word = choice(name, "0,1,false,true,no,yes,off,on,f,t");
    // The words come in pairs, with the one for false first.
    return word ? std::optional(*word % 2 == 1) : std::nullopt;
  }

  bool flag(std::string_view name, bool otherwise = false) {
    return flag_if_set(name).value_or(otherwise);
  }

  std::optional<int64_t> integer(std::string_view name, int64_t least, std::string_view range) {
    const auto is_valid = [&](const Variable& given) {
      return integer_in(given.value, least).has_value();
    };
    return integer_in(value(name, Trust::harmless, range, is_valid), least);
  }

 private:
  Settings& settings_;
  const std::vector<Variable>& lines_;
  Findings& findings_;
};

LogLevel read_log_level(VariableReader& read) {
  const bool debug = read.integer("OCL_ICD_DEBUG", INT64_MIN, "0, 1, 2...").value_or(0) != 0;
  const bool trace = read.flag("OCL_ICD_ENABLE_TRACE");
  if (const auto level = read.choice("CLEAT_LOG", "off,warn,info,debug")) {
    return static_cast<LogLevel>(*level);
  }
  return debug || trace ? LogLevel::debug : LogLevel::warn;
}

}  // namespace

// The innermost launcher comes first: under Slurm, all of one mpirun's ranks have one
// SLURM_LOCALID. Flux is itself started by the other workload managers.
uint64_t local_rank_in(const Environment& environment) {
  for (const char* name : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                           "MPI_LOCALRANKID", "FLUX_TASK_LOCAL_ID", "PALS_LOCAL_RANKID",
                           "PMI_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const auto rank = parse_number(trim(environment.get(name)))) return *rank;
  }
  return 0;
}

std::string config_folder_in(const Environment& environment) {
  std::string parent = environment.get(os::conventions.config_home_variable);
  if (!os::is_absolute(parent)) parent = path_in(environment.get("HOME"), ".config");
  return os::is_absolute(parent) ? path_in(parent, "cleat") : std::string();
}

bool asks_for_guard(const Environment& environment) {
  const auto mode = word_number(probe_words, environment.get("CLEAT_PROBE"));
  return mode && static_cast<Probe>(*mode) != Probe::off;
}

Settings read_settings(Environment environment, bool privileged, Findings& findings,
                       const std::vector<Variable>& lines) {
  Settings settings;
  settings.environment = std::move(environment);
  settings.privileged = privileged;
  VariableReader read(settings, lines, findings);
  settings.log_level = read_log_level(read);

  settings.driver_files = read.paths("OCL_ICD_FILENAMES");
  settings.vendors = read.text("OCL_ICD_VENDORS", Trust::risky);
  settings.vendors_folder = read.text("OPENCL_VENDOR_PATH", Trust::risky);
  for (const auto& pattern : split(read.text("CLEAT_DRIVERS", Trust::risky), ',')) {
    if (!trim(pattern).empty()) settings.driver_patterns.emplace_back(trim(pattern));
  }
  settings.prefix = read.text("CLEAT_PREFIX", Trust::risky);
  if (!privileged) settings.config_folder = config_folder_in(settings.environment);
  settings.adopt = read.flag("CLEAT_ADOPT", true);
  settings.devices = read.text("CLEAT_DEVICES");
  if (!settings.devices.empty()) settings.local_rank = local_rank_in(settings.environment);
  settings.layer_files = read.paths("OPENCL_LAYERS");
  settings.layers_folder = read.text("OPENCL_LAYER_PATH", Trust::risky);

  // Even a privileged process takes `off`, which only makes Cleat like any other loader.
  const bool is_off = lower(trim(settings.environment.get("CLEAT_PROBE"))) == "off";
  settings.probe = static_cast<Probe>(
      read.choice("CLEAT_PROBE", probe_words, is_off ? Trust::harmless : Trust::risky)
          .value_or(*word_number(probe_words, default_mode())));
  settings.timeout_ms =
      read.integer("CLEAT_PROBE_TIMEOUT_MS", 1, "1, 2, 3...").value_or(settings.timeout_ms);
  // A file's line serves programs in any folder.
  settings.cache_folder = read.value(
      "CLEAT_CACHE_DIR", Trust::risky, "an absolute path",
      [](const Variable& given) { return given.place.empty() || os::is_absolute(given.value); });
  if (const auto skips = read.flag_if_set("CLEAT_SKIP_EMPTY")) {
    settings.skip_empty = *skips ? SkipEmpty::everywhere : SkipEmpty::never;
  }

  settings.strict = read.flag("CLEAT_STRICT");
  settings.assume_icd = !read.text("OCL_ICD_ASSUME_ICD_EXTENSION", Trust::risky).empty();
  if (settings.strict && settings.assume_icd) {
    settings.assume_icd = false;
    settings.variables.back().ignored = true;
  }
  settings.quiet = read.flag("CLEAT_QUIET");
  settings.keep_signals = read.flag("CLEAT_KEEP_SIGNALS");
  settings.legacy_layers = read.flag("OCL_ICD_FORCE_LEGACY_TERMINATION");
  read.flag("OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING");  // Cleat never unloads
  const auto sort = read.choice("OCL_ICD_PLATFORM_SORT", "none,devices");
  settings.sort_platforms = sort ? *sort == 1 : os::conventions.sorts_platforms;
  settings.sort_listed_drivers = sort == size_t{1};
  // A negative index is out of range like any other.
  if (const auto index = read.integer("OCL_ICD_DEFAULT_PLATFORM", INT64_MIN, "0, 1, 2...")) {
    settings.default_platform = static_cast<uint64_t>(*index);
  }
  return settings;
}

}  // namespace cleat
