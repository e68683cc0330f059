// What the stages before the rehearsal found.
#pragma once

#include "discovery/devices/selector.h"
#include "discovery/discovery.h"
#include "discovery/rules/rules.h"
#include "settings/host.h"
#include "settings/settings.h"

namespace cleat {

struct Inputs {
  Settings settings;
  Host host;
  Discovery discovery;
  Rules rules;
  Selector selector;
  Findings findings;
};

}  // namespace cleat
