#include "guard/policy/doubts.h"

#include <algorithm>

#include "loader/guard.h"
#include "os/path.h"

namespace cleat {
namespace {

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
  Reach reach = is_early ? Reach::listing : Reach::kernel;
  if (call.slot == slot::clCreateCommandQueueWithProperties) reach = Reach::kernel_with_newer_queue;
  const DoubtScope all_programs{call.driver.library, {{call.driver.library, call.driver.stamp}}};
  DoubtScope this_program = all_programs;
  this_program.program = file_name(counted.ending.program);
  const bool is_second = counted.in_a_row >= 2;
  if (is_early || is_second) doubts.emplace_back(EndedInDriver{this_program, reach, is_second});
  if (is_early) doubts.emplace_back(EndedInDriver{all_programs});
}

}  // namespace

Doubts doubts_from_plan(const PlanEntry& entry, const LibraryClash& clash) {
  Doubts doubts;
  if (clash.note) {
    const bool needs_kernel = clash.is_compiler_or_pool && !entry.fault;
    doubts.emplace_back(ClashingLibrary{clash.note, needs_kernel ? Reach::kernel : Reach::listing});
  }
  if (entry.fault && !entry.shares_soname) doubts.emplace_back(DiedInRehearsal{});
  return doubts;
}

std::optional<Failed> doubt_from_check(const DriverRecord& driver, const DriverResult& checked,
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
  return Failed{.scope = {driver.candidate.library},
                .reach = in_kernel ? Reach::kernel : Reach::listing,
                .since = now,
                .may_repair = works_alone,
                .note = works_alone ? driver.decision.note : Finding()};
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

std::optional<Failed> renewal_of(const Doubt& doubt, const Verdict& verdict,
                                 const Withheld& withheld, uint64_t now) {
  if (const auto* failed = std::get_if<Failed>(&doubt)) {
    if (failed->scope.is_for_all_programs() || failed->withheld == withheld) return std::nullopt;
    Failed updated = *failed;
    updated.withheld = withheld;
    return updated;
  }
  const auto* ended = std::get_if<EndedInDriver>(&doubt);
  if (ended == nullptr || (verdict.kind != Verdict::Kind::fault && !verdict.repair))
    return std::nullopt;
  return Failed{.scope = ended->scope,
                .reach = ended->reach,
                .followed_two_endings = ended->is_second_in_a_row,
                .since = now,
                .may_repair = bool{verdict.repair},
                .note = note_of(doubt),
                .withheld = withheld};
}

std::optional<int64_t> answer_lifetime(const Doubt& doubt, const Verdict& verdict, bool strict) {
  const bool is_void = verdict.kind == Verdict::Kind::void_death;
  if (verdict.kind != Verdict::Kind::pass && (!is_void || strict)) return std::nullopt;
  return is_a<EndedInDriver>(doubt) ? lifetime::day : lifetime::unlimited;
}

}  // namespace cleat
