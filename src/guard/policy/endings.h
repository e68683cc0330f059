// What follows from the markers that programs leave behind.
//
// A marker shows which driver calls its process got through, and which it ended in. Such an ending
// may be a crash, or only Ctrl-C. So endings are counted, and the count decides:
//
//   while a driver loads or lists   one ending is a doubt for all of the user's programs
//   in a context, queue or build    two in a row are a doubt for that program, since the trial has
//                                   to build a kernel, which is slow
//   during the rehearsal            after two in a row, that program starts without one for a day
#pragma once

#include "guard/policy/doubt.h"

namespace cleat {

struct MarkedDriver {
  void fields(auto& each) { each(label, library, stamp); }

  std::string label{};
  std::string library{};
  os::FileStamp stamp{};
};

// The marker of a process that has ended.
struct LeftMarker {
  struct Call {
    MarkedDriver driver;
    size_t slot = 0;  // of the dispatch table, or guard::opening
  };
  enum class Rehearsal : uint8_t { none, finished, interrupted };

  std::string program{};
  uint64_t began = 0;  // by file_clock()
  int64_t time = 0;    // at which it last entered a call, in seconds since 1970
  std::vector<Call> ended_in{};
  std::vector<Call> got_through{};
  Rehearsal rehearsal = Rehearsal::none;
};

// How often in a row one program has ended at one place.
struct Streak {
  void fields(auto& each) { each(length, began_at, counted_at); }

  uint32_t length = 0;      // 0 once the program has got through
  uint64_t began_at = 0;    // on the same clock as the next
  uint64_t counted_at = 0;  // by file_clock()
};

struct CountedEnding {
  void fields(auto& each) { each(ending, streak); }

  Ending ending;
  Streak streak{};
};

struct InterruptedRehearsal {
  void fields(auto& each) { each(program, time, streak); }

  std::string program;  // the executable's file name
  int64_t time = 0;     // in seconds since 1970
  Streak streak{};
};

// Both lists have the latest first.
struct Endings {
  void fields(auto& each) { each(in_drivers, in_rehearsals); }

  std::vector<CountedEnding> in_drivers{};
  std::vector<InterruptedRehearsal> in_rehearsals{};
};

// Counts what a marker says, and returns the doubts that follow. `now` is by file_clock().
Doubts count_endings(const LeftMarker& marker, uint64_t now, Endings& endings);

// Leaves those of the last week, and not too many.
void forget_old_endings(Endings& endings, int64_t seconds_now);

// If so, the program may have a time limit that no rehearsal can meet.
bool keeps_ending_in_rehearsal(const Endings& endings, const std::string& program,
                               int64_t seconds_now);

}  // namespace cleat
