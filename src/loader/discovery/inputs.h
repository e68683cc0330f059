// What is known before any driver runs.
#pragma once

#include "loader/discovery/devices/selector.h"
#include "loader/discovery/discovery.h"
#include "loader/discovery/rules/rules.h"
#include "loader/settings/host.h"
#include "loader/settings/settings.h"

namespace cleat {

struct Inputs {
  Settings settings;
  Host host;
  Discovery discovery;
  Rules rules;
  Selector selector;
  Findings findings;
  bool has_consent = false;  // to start processes, whatever limits this process is under
};

// A check and the command come with consent, and the variable CLEAT_PROBE can give it.
Inputs read_inputs(Environment environment, bool has_consent);

// Of all programs, in the order of the files.
Rules read_all_rules(const Discovery& discovery, Findings& findings);
// Those that hold for one program, in the order in which they are tried.
Rules rules_in_force(Rules all, const Discovery& discovery, const Strings& program_paths,
                     os::Confinement confinement);

}  // namespace cleat
