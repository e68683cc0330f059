// How the endings of programs add up.
#include "guard/policy/endings.h"

#include "guard/policy/lifetimes.h"
#include "loader/guard.h"
#include "unit/policy/words.h"

namespace cleat {
namespace {

// One run of a program, which the next start sweeps up.
struct ProgramRun {
  size_t call = 0;
  bool gets_through = false;
  std::string program = "/bin/app";
  std::string library = "liba";
  int ranks = 1;  // which begin together
};

ProgramRun ends_in(size_t call) { return {call}; }
ProgramRun gets_through(size_t call) { return {call, true}; }

// The doubts that the last run makes.
Strings doubts_after(const std::vector<ProgramRun>& runs) {
  uint64_t clock = 0;
  Endings endings;
  Doubts doubts;
  for (const auto& run : runs) {
    LeftMarker marker{.program = run.program, .began = ++clock};
    (run.gets_through ? marker.got_through : marker.ended_in)
        .push_back({{"a.icd", run.library}, run.call});
    ++clock;
    for (int rank = 0; rank < run.ranks; ++rank) doubts = count_endings(marker, clock, endings);
  }
  Strings words;
  for (const auto& doubt : doubts) {
    const std::string& program = scope_of(doubt)->program;
    words.push_back(concat({program.empty() ? "all" : program, ": ", in_words(reach_of(doubt)),
                            comes_of_two_endings(doubt) ? ", twice" : ""}));
  }
  return words;
}

TEST(PolicyOnEndings, TheDoubtsThatFollow) {
  struct Row {
    std::vector<ProgramRun> runs;
    Strings doubts;
  };
  const size_t build = slot::clBuildProgram;
  const size_t newer_queue = slot::clCreateCommandQueueWithProperties;
  const std::vector<Row> rows = {
      // One early ending is enough.
      {{ends_in(guard::opening)}, {"app: listing", "all: listing"}},
      {{ends_in(slot::clGetPlatformIDs)}, {"app: listing", "all: listing"}},
      {{ends_in(slot::clGetDeviceIDs)}, {"app: listing", "all: listing"}},
      {{ends_in(slot::clGetDeviceInfo)}, {"app: listing", "all: listing"}},
      {{ends_in(guard::opening), ends_in(guard::opening)}, {"app: listing, twice", "all: listing"}},
      // A later one takes two in a row.
      {{ends_in(build)}, {}},
      {{ends_in(build), ends_in(build)}, {"app: a kernel, twice"}},
      {{ends_in(newer_queue), ends_in(newer_queue)}, {"app: a kernel on the newer queue, twice"}},
      {{ends_in(build), gets_through(build), ends_in(build)}, {}},
      {{ends_in(build), gets_through(newer_queue), ends_in(build)}, {"app: a kernel, twice"}},
      // They must be of one program, in one call of one driver.
      {{ends_in(build), ends_in(slot::clCreateContext)}, {}},
      {{ends_in(build), {.call = build, .program = "/bin/other"}}, {}},
      {{ends_in(build), {.call = build, .library = "libb"}}, {}},
      {{ends_in(build), {.call = build, .program = "/tmp/unpacked/app"}}, {"app: a kernel, twice"}},
      // The ranks of one job count as one.
      {{{.call = build, .ranks = 8}}, {}},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(doubts_after(rows[at].runs), rows[at].doubts) << "row " << at;
  }
}

TEST(PolicyOnEndings, TwoInterruptedRehearsalsInARowSpareThatProgramOneForADay) {
  using enum LeftMarker::Rehearsal;
  struct Row {
    std::vector<LeftMarker::Rehearsal> runs;
    std::string next_program;
    int64_t seconds_later;
    bool is_spared;
  };
  const std::vector<Row> rows = {
      {{interrupted}, "/bin/app", 0, false},
      {{interrupted, interrupted}, "/bin/app", 0, true},
      {{interrupted, none, interrupted}, "/bin/app", 0, true},
      {{interrupted, finished, interrupted}, "/bin/app", 0, false},
      {{interrupted, interrupted}, "/bin/other", 0, false},
      {{interrupted, interrupted}, "/bin/app", lifetime::day, false},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    uint64_t clock = 0;
    Endings endings;
    for (const auto run : rows[at].runs) {
      const LeftMarker marker{.program = "/bin/app", .began = ++clock, .rehearsal = run};
      EXPECT_THAT(count_endings(marker, ++clock, endings), testing::IsEmpty());
    }
    EXPECT_THAT(endings.in_drivers, testing::IsEmpty());
    EXPECT_EQ(keeps_ending_in_rehearsal(endings, rows[at].next_program, rows[at].seconds_later),
              rows[at].is_spared)
        << "row " << at;
  }
}

TEST(PolicyOnEndings, TheyAreForgottenAfterAWeek) {
  Endings endings;
  count_endings({.program = "/bin/app",
                 .ended_in = {{{}, guard::opening}},
                 .rehearsal = LeftMarker::Rehearsal::interrupted},
                1, endings);
  forget_old_endings(endings, lifetime::week - 1);
  EXPECT_EQ(endings.in_drivers.size() + endings.in_rehearsals.size(), 2);
  forget_old_endings(endings, lifetime::week);
  EXPECT_EQ(endings.in_drivers.size() + endings.in_rehearsals.size(), 0);
}

}  // namespace
}  // namespace cleat
