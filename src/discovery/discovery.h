// The second stage: which drivers, layers and rules are registered. No library is opened.
#pragma once

#include <string>
#include <vector>

#include "discovery/candidate.h"
#include "settings/host.h"
#include "settings/settings.h"

namespace cleat {

struct Place {
  std::string path;
  bool exists = true;
};

struct Discovery {
  std::vector<Candidate> drivers;
  std::vector<Candidate> layers;
  std::vector<Place> searched;
  Strings rule_files;
  Strings other_files;  // in the vendors folders, with a suffix that means nothing
};

Discovery discover(const Settings& settings, const Host& host, Findings& findings);

// Drivers that the user may have meant to register. Only the report pays for this search.
std::vector<Candidate> unregistered_drivers(const Settings& settings, const Host& host,
                                            const Discovery& discovery);

}  // namespace cleat
