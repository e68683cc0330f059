// Which of the registered libraries are wanted, and in what order.
#pragma once

#include <vector>

#include "discovery/candidate.h"

namespace cleat {

// Applies CLEAT_DRIVERS: refuses what it excludes and sorts the rest by its patterns.
void select_drivers(std::vector<Candidate>& drivers, const Strings& patterns, Findings& findings);

// Refuses each candidate whose library an earlier one names too.
void refuse_duplicates(std::vector<Candidate>& candidates);

// Gives candidates that share a name their paths as labels.
void label_candidates(std::vector<Candidate>& candidates);

// Whether the two are one driver by name, installed in two places.
bool are_namesakes(const Candidate& one, const Candidate& other);

}  // namespace cleat
