// The latest call of clChooseDeviceCLEAT, which the report explains.
//
// Another thread may be making a report when the next call replaces it. So whichever of the two
// finishes last frees it.
#pragma once

#include "explain/report/kept_answer.h"
#include "loader/exports/choose_device.h"

namespace cleat {

struct LatestChoice {
  explicit LatestChoice(Choice&& made) : choice(std::move(made)) {}
  ~LatestChoice() { reports.clear(); }
  LatestChoice(const LatestChoice&) = delete;
  LatestChoice& operator=(const LatestChoice&) = delete;

  const Choice choice;
  KeptAnswers reports;  // that have been made since
};

// Null before the first.
std::shared_ptr<LatestChoice> latest_choice();
void set_latest_choice(Choice choice);

}  // namespace cleat
