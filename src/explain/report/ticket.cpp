// What someone who reads the report on another machine needs to know about this one.
#include <algorithm>

#include "explain/report/report.h"
#include "loader/discovery/known_drivers.h"
#include "os/process.h"

namespace cleat {
namespace {

// A prefix such as NVIDIA_ also catches API keys, so a value is shown only if it is plainly none:
// short, a list of numbers or a path, or that of a variable that the table names in full.
bool may_show(const std::string& name, const std::string& value) {
  for (const auto& known : known_drivers()) {
    if (contains(words_of(concat({known.hiding, " ", known.enabling})), name)) return true;
  }
  for (const auto& word : words_of("key token secret pass cred auth licen")) {
    if (contains(lower(name), word)) return false;
  }
  constexpr size_t longest_word = 8;
  return value.size() <= longest_word ||
         value.find_first_not_of("0123456789.,") == std::string::npos ||
         (value.starts_with('/') && !contains(value, "@"));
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
  for (const auto& entry : steering_entries(inputs.settings.environment)) {
    const size_t equals = entry.find('=');
    Variable variable{entry.substr(0, equals), entry.substr(equals + 1)};
    if (!may_show(variable.name, variable.value)) variable.value = "(left out)";
    report.driver_variables.push_back(std::move(variable));
  }
}

}  // namespace cleat
