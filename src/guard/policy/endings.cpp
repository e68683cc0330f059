#include "guard/policy/endings.h"

#include "guard/policy/lifetimes.h"
#include "loader/guard.h"
#include "os/path.h"

namespace cleat {
namespace {

// The name under which the report shows the call.
std::string name_of_marked_call(size_t call) {
  if (call == guard::opening) return {};
  return call == slot::clGetPlatformIDs ? "clIcdGetPlatformIDsKHR" : name_of[call];
}

Reach reach_that_repeats(size_t call) {
  switch (call) {
    case guard::opening:
    case slot::clGetPlatformIDs:
    case slot::clGetDeviceIDs:
    case slot::clGetDeviceInfo:
      return Reach::listing;
    case slot::clCreateCommandQueueWithProperties:
      return Reach::kernel_with_newer_queue;
    default:
      return Reach::kernel;
  }
}

Ending ending_in(const LeftMarker& marker, const LeftMarker::Call& call) {
  return {marker.program, call.driver.label, call.driver.library, name_of_marked_call(call.slot),
          marker.time};
}

// Programs go by their file names, since a bundle may be unpacked in a new folder at each start.
auto find_same_ending(std::vector<CountedEnding>& counted, const Ending& wanted) {
  return std::ranges::find_if(counted, [&](const CountedEnding& earlier) {
    const Ending& ending = earlier.ending;
    return file_name(ending.program) == file_name(wanted.program) &&
           ending.library == wanted.library && ending.call == wanted.call;
  });
}

// One Ctrl-C may end many ranks of a job. They all began before the first of them was counted, and
// so count as one.
Streak extended(const Streak& earlier, const LeftMarker& marker, uint64_t now) {
  const bool is_another_run = marker.began >= earlier.counted_at;
  if (earlier.length == 0) return {1, now, now};
  return {earlier.length + (is_another_run ? 1 : 0), earlier.began_at, now};
}

Streak count_ending(const LeftMarker& marker, const LeftMarker::Call& call, uint64_t now,
                    std::vector<CountedEnding>& counted) {
  const Ending ending = ending_in(marker, call);
  Streak before;
  if (const auto earlier = find_same_ending(counted, ending); earlier != counted.end()) {
    before = earlier->streak;
    counted.erase(earlier);
  }
  counted.insert(counted.begin(), {ending, extended(before, marker, now)});
  return counted.front().streak;
}

void count_rehearsal(const LeftMarker& marker, uint64_t now,
                     std::vector<InterruptedRehearsal>& counted) {
  if (marker.rehearsal == LeftMarker::Rehearsal::none) return;
  const std::string program(file_name(marker.program));
  Streak before;
  if (const auto earlier = std::ranges::find(counted, program, &InterruptedRehearsal::program);
      earlier != counted.end()) {
    before = earlier->streak;
    counted.erase(earlier);
  }
  if (marker.rehearsal == LeftMarker::Rehearsal::finished) return;
  counted.insert(counted.begin(), {program, marker.time, extended(before, marker, now)});
}

// An early ending makes two doubts. Whichever program starts next spends the one that all have, and
// the program that ended must still get a trial with its own libraries.
void add_doubts_from(const LeftMarker& marker, const LeftMarker::Call& call, const Streak& streak,
                     Doubts& doubts) {
  const WatchedFile driver_file{call.driver.library, call.driver.stamp};
  DoubtScope all_programs;
  all_programs.library = call.driver.library;
  all_programs.files.push_back(driver_file);
  DoubtScope this_program = all_programs;
  this_program.program = file_name(marker.program);
  const Reach reach = reach_that_repeats(call.slot);
  const bool is_early = reach == Reach::listing;
  const bool is_second = streak.length >= 2;
  if (is_early || is_second) {
    doubts.emplace_back(EndedInDriver{this_program, reach, is_second, streak.began_at});
  }
  if (is_early) doubts.emplace_back(EndedInDriver{.scope = all_programs, .since = streak.began_at});
}

}  // namespace

Doubts count_endings(const LeftMarker& marker, uint64_t now, Endings& endings) {
  for (const auto& call : marker.got_through) {
    const auto earlier = find_same_ending(endings.in_drivers, ending_in(marker, call));
    if (earlier != endings.in_drivers.end()) earlier->streak.length = 0;
  }
  Doubts doubts;
  for (const auto& call : marker.ended_in) {
    const Streak streak = count_ending(marker, call, now, endings.in_drivers);
    add_doubts_from(marker, call, streak, doubts);
  }
  count_rehearsal(marker, now, endings.in_rehearsals);
  return doubts;
}

void forget_old_endings(Endings& endings, int64_t seconds_now) {
  constexpr size_t most = 64;
  const auto is_old = [&](int64_t time) { return seconds_now - time >= lifetime::of_ending; };
  std::erase_if(endings.in_drivers,
                [&](const CountedEnding& one) { return is_old(one.ending.time); });
  std::erase_if(endings.in_rehearsals,
                [&](const InterruptedRehearsal& one) { return is_old(one.time); });
  endings.in_drivers.resize(std::min(endings.in_drivers.size(), most));
  endings.in_rehearsals.resize(std::min(endings.in_rehearsals.size(), most));
}

bool keeps_ending_in_rehearsal(const Endings& endings, const std::string& program,
                               int64_t seconds_now) {
  return std::ranges::any_of(endings.in_rehearsals, [&](const InterruptedRehearsal& counted) {
    return counted.program == file_name(program) && counted.streak.length >= 2 &&
           seconds_now - counted.time < lifetime::without_rehearsal;
  });
}

}  // namespace cleat
