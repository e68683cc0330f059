// Which drivers, layers and rules are registered. Libraries are read, but none is loaded.
//
// Drivers are registered by variables, by .icd files in several folders and, on Windows, by the
// registry. Some variables add to the search and others replace it; docs/configuration.md gives the
// order. Every entry becomes a Candidate, even a bad one, so that the report can say what is wrong
// with it. An .icd file that names a missing library gives a candidate with a `refusal`.
#pragma once

#include "loader/discovery/candidate.h"
#include "loader/discovery/rules/rules.h"
#include "loader/settings/host.h"
#include "loader/settings/settings.h"

namespace cleat {

// What `cleat prefer` and `cleat hide` write, in Settings::config_folder.
inline constexpr std::string_view user_rules_name = "user.rules";

struct Place {
  std::string path;
  bool exists = true;
};

struct Discovery {
  std::vector<Candidate> drivers;
  std::vector<Candidate> layers;
  std::vector<Place> searched;
  Strings rule_files;  // the application's, the site's, and last the user's
  size_t first_user_file = 0;
  Rules implied_rules;  // which keep the bundled drivers as fallbacks if the search is replaced
  Strings other_files;  // in the vendors folders, with a suffix that means nothing
};

Discovery discover(const Settings& settings, const Host& host, Findings& findings);
// The same, and reads the settings again with the cleat.conf files that it finds. `findings` holds
// those of the first reading.
Discovery discover_and_configure(Settings& settings, const Host& host, Findings& findings);

// The *.rules files of the user's folder, with `user_rules_name` first.
Strings user_rule_files(const std::string& folder, Findings& findings);

// Looks under the root of its vendors folder, and where that driver usually is.
void find_missing_libraries(std::vector<Candidate>& drivers, LibraryFinder& finder);

// The GPU drivers that are installed, and that no entry names.
std::vector<Candidate> adoptable_drivers(const Discovery& discovery, LibraryFinder& finder);

// What a program finds where no variable steers the search, and nothing is adopted.
Discovery discover_without_variables(const Settings& settings, const Host& host);

// Drivers that the user may have meant to register. Only the report pays for this search.
std::vector<Candidate> unregistered_drivers(const Settings& settings, const Host& host,
                                            const Discovery& discovery);

// Applies CLEAT_DRIVERS: refuses what it excludes and sorts the rest by its patterns.
void select_drivers(std::vector<Candidate>& drivers, const Strings& patterns,
                    os::Confinement confinement, Findings& findings);
// Refuses each candidate whose library an earlier one names too.
void refuse_duplicates(std::vector<Candidate>& candidates);
// Gives candidates that share a name their paths as labels.
void label_candidates(std::vector<Candidate>& candidates);
// Whether the two are one driver by name, installed in two places.
bool are_namesakes(const Candidate& one, const Candidate& other);

// As program_paths(), but nothing if no rule has program=, since finding them out reads a file.
Strings program_paths_for(const Rules& rules, const Settings& settings, const Host& host);

}  // namespace cleat
