#include "loader/discovery/inputs.h"

#include <algorithm>

#include "os/process.h"

namespace cleat {

Rules read_all_rules(const Discovery& discovery, Findings& findings) {
  Rules all;
  for (size_t at = 0; at < discovery.rule_files.size(); ++at) {
    for (auto& rule : read_rules({discovery.rule_files[at]}, findings)) {
      rule.is_users = at >= discovery.first_user_file;
      all.push_back(std::move(rule));
    }
  }
  return all;
}

Rules rules_in_force(Rules all, const Discovery& discovery, const Strings& program_paths,
                     os::Confinement confinement) {
  Rules rules = rules_for_program(std::move(all), program_paths, confinement);
  // The user's preferences outrank the site's. No other action gains by coming first.
  std::stable_partition(rules.begin(), rules.end(), [](const Rule& rule) {
    return rule.is_users && rule.action == Rule::Action::prefer;
  });
  rules.insert(rules.end(), discovery.implied_rules.begin(), discovery.implied_rules.end());
  return rules;
}

Inputs read_inputs(Environment environment, bool has_consent) {
  Inputs inputs;
  inputs.has_consent = has_consent || asks_for_guard(environment);
  // Before any call that a sandbox might not allow.
  const auto confinement = inputs.has_consent ? os::Confinement::none : os::inspect_confinement();

  Settings& settings = inputs.settings;
  settings = read_settings(std::move(environment), os::is_privileged(), inputs.findings);
  inputs.host = inspect_host(settings, confinement);
  inputs.discovery = discover_and_configure(settings, inputs.host, inputs.findings);
  set_up_log(settings.log_level, confinement);
  if (!inputs.discovery.rule_files.empty()) {
    Rules all = read_all_rules(inputs.discovery, inputs.findings);
    const Strings paths = program_paths_for(all, settings, inputs.host);
    inputs.rules = rules_in_force(std::move(all), inputs.discovery, paths, confinement);
  }
  inputs.selector = parse_selector(settings.devices, settings.local_rank);
  return inputs;
}

}  // namespace cleat
