#include "guard/policy/doubts.h"

#include <algorithm>

#include "loader/guard.h"
#include "os/path.h"

namespace cleat {
namespace {

using Source = Doubt::Source;

// By its file name, since a bundle may be unpacked in a new folder at each start.
bool is_same_ending(const Ending& one, const Ending& other) {
  return file_name(one.program) == file_name(other.program) && one.library == other.library &&
         one.call == other.call;
}

Ending ending_in(const LeftMarker& marker, const LeftMarker::Call& call) {
  const char* name = call.slot == slot::clGetPlatformIDs ? "clIcdGetPlatformIDsKHR" : "";
  if (call.slot != guard::opening && call.slot != slot::clGetPlatformIDs) name = name_of[call.slot];
  return {marker.program, call.driver.label, call.driver.library, name, marker.time};
}

// One ending while a driver loads or lists is a doubt for every program, and for this one even
// after another has spent that. In a later call it takes two: the first may be Ctrl-C, and that
// trial builds a kernel.
void add_doubts_from(const LeftMarker::Call& call, const CountedEnding& counted, Doubts& doubts) {
  const bool is_early = call.slot == guard::opening || call.slot == slot::clGetPlatformIDs ||
                        call.slot == slot::clGetDeviceIDs || call.slot == slot::clGetDeviceInfo;
  Doubt doubt{.source = Source::ending,
              .with_kernel = !is_early,
              .newer_queue_call = call.slot == slot::clCreateCommandQueueWithProperties,
              .ended_twice = counted.in_a_row >= 2,
              .note = cause::died_in_program{},
              .library = call.driver.library,
              .files = {{call.driver.library, call.driver.stamp}},
              .program = std::string(file_name(counted.ending.program))};
  if (is_early || doubt.ended_twice) doubts.push_back(doubt);
  if (is_early) {
    doubts.push_back({.source = Source::ending, .library = doubt.library, .files = doubt.files});
  }
}

}  // namespace

Doubts doubts_from_plan(const PlanEntry& entry, const LibraryClash& clash) {
  Doubts doubts;
  if (clash.note) {
    doubts.push_back({.source = Source::library,
                      .with_kernel = clash.is_compiler_or_pool && !entry.fault,
                      .note = clash.note});
  }
  if (entry.fault && !entry.shares_soname) doubts.push_back({.source = Source::rehearsal});
  return doubts;
}

std::optional<Doubt> doubt_from_check(const DriverRecord& driver, const DriverResult& checked,
                                      const PlanEntry& entry, uint64_t now) {
  const auto has_fault = [](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices,
                               [](const DeviceInfo& one) { return one.fault && !one.is_excused; });
  };
  const bool in_kernel = std::ranges::any_of(checked.platforms, has_fault);
  const bool in_rehearsal =
      driver.is(Use::withhold) && is_death(entry.fault) && !is_unregistered(driver.candidate);
  if (!in_kernel && !in_rehearsal) return std::nullopt;
  // What fails with no other library beside it has nothing to be repaired against.
  const bool works_alone = driver.decision.note.cause == Cause::works_alone;
  return Doubt{.source = Source::failure,
               .with_kernel = in_kernel,
               .may_repair = works_alone,
               .note = works_alone ? driver.decision.note : Finding(),
               .since = now,
               .library = driver.candidate.library};
}

bool count_endings(const LeftMarker& marker, uint64_t now, Endings& endings, Doubts& doubts) {
  bool has_changed = !marker.ended_in.empty();
  for (auto& earlier : endings) {
    const auto is_it = [&](const LeftMarker::Call& call) {
      return is_same_ending(ending_in(marker, call), earlier.ending);
    };
    if (earlier.in_a_row == 0 || std::ranges::none_of(marker.got_through, is_it)) continue;
    earlier.in_a_row = 0;
    has_changed = true;
  }
  for (const auto& call : marker.ended_in) {
    CountedEnding counted{ending_in(marker, call), 1, now};
    std::erase_if(endings, [&](const CountedEnding& earlier) {
      if (!is_same_ending(earlier.ending, counted.ending)) return false;
      // One Ctrl-C may end many ranks, which count as one.
      counted.in_a_row = std::max(1U, earlier.in_a_row + (marker.began >= earlier.seen_at ? 1 : 0));
      return true;
    });
    if (!is_rehearsal(counted.ending)) add_doubts_from(call, counted, doubts);
    endings.insert(endings.begin(), std::move(counted));
  }
  return has_changed;
}

bool is_rehearsal(const Ending& ending) { return ending.library.empty(); }

bool keeps_ending_in_rehearsal(const Endings& endings, const std::string& program,
                               int64_t seconds_now) {
  return std::ranges::any_of(endings, [&](const CountedEnding& counted) {
    return is_same_ending(counted.ending, {program, {}, {}, {}}) && counted.in_a_row >= 2 &&
           seconds_now - counted.ending.time < lifetime::day;
  });
}

std::optional<Doubt> renewal_of(const Doubt& doubt, const Verdict& verdict, uint64_t now) {
  if (doubt.source != Source::ending || (verdict.kind != Verdict::Kind::fault && !verdict.repair)) {
    return std::nullopt;
  }
  Doubt renewed = doubt;
  renewed.source = Source::failure;
  renewed.since = now;
  renewed.may_repair = bool{verdict.repair};
  return renewed;
}

std::optional<int64_t> answer_lifetime(const Doubt& doubt, const Verdict& verdict, bool strict) {
  const bool is_void = verdict.kind == Verdict::Kind::void_death;
  if (verdict.kind != Verdict::Kind::pass && (!is_void || strict)) return std::nullopt;
  return doubt.source == Source::ending ? lifetime::day : lifetime::unlimited;
}

}  // namespace cleat
