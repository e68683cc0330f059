// What in a report needs action, and in what order.
//
// A machine has many drivers that have nothing to drive, and the short report must not bury the one
// real problem among them. So each driver is sorted as a problem, as idle, or as left out on
// purpose. A mistake in CLEAT_DEVICES comes before a GPU without permission, and that before a
// crash.
#pragma once

#include "explain/report/report.h"

namespace cleat {

enum class Urgency : uint8_t {
  setting,  // one of the user's own, which is the quickest to mend
  gpu,      // it keeps a GPU from being used
  death,
  fault,
  note,
  tip,  // all works, and could work better
};

struct Problem {
  Urgency urgency = Urgency::note;
  std::string subject;  // a driver, device or layer; empty for a note
  Status status = Status::ok;
  std::vector<Message> messages;  // the likeliest cause first
  std::string build_log{};
};

struct Triage {
  std::vector<Problem> problems;  // the most urgent first
  Strings idle;                   // drivers that have nothing to drive here
  Strings left_out;               // on purpose, and at no cost
};

Triage triage(const Report& report);

}  // namespace cleat
