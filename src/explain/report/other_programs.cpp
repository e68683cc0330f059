// What other programs get, where that need not be what this report is about.
#include "explain/report/report.h"
#include "loader/discovery/system_loader.h"
#include "os/conventions.h"
#include "os/path.h"

namespace cleat {
namespace {

// conda's loader also reads the folders inside its own.
void add_entry_names(Strings& names, const std::string& folder, bool with_subfolders) {
  for (const auto& name : os::list_folder(folder).names) {
    if (has_suffix(name, ".icd")) {
      add_once(names, name);
    } else if (with_subfolders) {
      add_entry_names(names, path_in(folder, name), false);
    }
  }
}

Finding conda_programs(const Settings& settings) {
  const std::string prefix = settings.environment.get("CONDA_PREFIX");
  // On Windows an environment has another layout, and the system's drivers.
  if (!os::stamp_of(prefix).exists() || os::system_vendor_folders().empty()) return {};
  Strings names;
  add_entry_names(names, path_in(prefix, "etc/OpenCL/vendors"), true);
  const std::string loader = path_in(path_in(prefix, "lib"), os::conventions.loader_name);
  if (!os::stamp_of(loader).exists()) {
    return cause::conda_without_loader{.prefix = prefix, .drivers = join(names, ", ")};
  }
  const bool is_steered = !settings.vendors.empty();
  const std::string drivers = is_steered ? "what OCL_ICD_VENDORS names" : join(names, ", ");
  if (!is_cleat(loader)) return cause::conda_with_loader{.file = loader, .drivers = drivers};
  if (is_steered) return {};  // they get what this report shows
  return cause::conda_with_cleat{.file = loader, .drivers = drivers};
}

}  // namespace

void add_other_programs(Report& report, const Settings& settings) {
  for (const auto& note :
       {other_system_loader(settings.environment, report.own_file), conda_programs(settings)}) {
    if (note) report.other_programs.push_back(note);
  }
}

}  // namespace cleat
