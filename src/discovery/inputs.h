// What the stages before the rehearsal found.
#pragma once

#include "discovery/discovery.h"
#include "discovery/rules/rules.h"
#include "driver/load_request.h"
#include "settings/host.h"
#include "settings/settings.h"

namespace cleat {

struct Inputs {
  LoadOptions load_options() const {
    return {settings.strict, settings.assume_icd, host.library_folders};
  }

  Settings settings;
  Host host;
  Discovery discovery;
  Rules rules;
  Findings findings;
};

}  // namespace cleat
