// What someone who reads the report on another machine needs to know about this one.
#include <algorithm>

#include "explain/report/report.h"
#include "loader/discovery/known_drivers.h"
#include "loader/discovery/settings_file.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

// A prefix such as NVIDIA_ also catches passwords, and no value can be told from one.
bool may_show(const std::string& name) {
  return name == "LD_PRELOAD" || name == "GLIBC_TUNABLES" ||
         std::ranges::any_of(known_drivers(), [&](const KnownDriver& known) {
           return contains(words_of(concat({known.hiding, " ", known.enabling, " ",
                                            known.home_variable, " ", known.shown})),
                           name);
         });
}

}  // namespace

Finding finding_for(const Ending& ending) {
  const int64_t minutes = std::max<int64_t>(os::seconds_since_1970() - ending.time, 0) / 60;
  const std::string age = minutes < 120 ? decimal(minutes) + " min" : decimal(minutes / 60) + " h";
  return cause::ended_in_call{
      .program = ending.program, .driver = ending.driver, .call = ending.call, .age = age};
}

void add_system(Report& report, const Inputs& inputs) {
  report.system = os::describe_system();
  report.program = inputs.host.program;
  report.time = os::seconds_since_1970();
  if (!inputs.settings.config_folder.empty()) {
    report.settings_file = path_in(inputs.settings.config_folder, settings_file_name);
  }
  for (const auto& entry : steering_entries(inputs.settings.environment)) {
    const size_t equals = entry.find('=');
    Variable variable{entry.substr(0, equals), entry.substr(equals + 1)};
    if (!may_show(variable.name)) variable.value = "(left out)";
    report.driver_variables.push_back(std::move(variable));
  }
}

}  // namespace cleat
