#include "guard/child/waiting.h"

#include <algorithm>

#include "guard/child/record_reader.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr int tick_ms = 20;
// A library's constructor may be waiting for a lock that the program holds.
constexpr int64_t host_library_ms = 5000;
constexpr int64_t identifying_ms = 2000;
constexpr int64_t tidying_ms = 1000;
constexpr int64_t slow_ms = 1000;
constexpr int64_t suspension_ms = 5000;

// Counts only the time in which both processes could run.
class Stopwatch {
 public:
  int64_t running_ms() const { return running_ / 1000; }

  void tick(os::Child& child, os::Child::State state) {
    const int64_t now = os::monotonic_microseconds();
    // A longer gap means that this process was stopped or frozen.
    const int64_t elapsed = std::min(now - last_, int64_t{5} * tick_ms * 1000);
    last_ = now;
    // A child that keeps stopping itself is hung too.
    if (state == os::Child::State::suspended && resumptions_ < 2) {
      suspended_ += elapsed;
    } else {
      running_ += elapsed;
    }
    if (suspended_ >= suspension_ms * 1000) {
      child.resume();
      suspended_ = 0;
      ++resumptions_;
    }
  }

 private:
  int64_t last_ = os::monotonic_microseconds();
  int64_t running_ = 0;
  int64_t suspended_ = 0;
  int64_t resumptions_ = 0;
};

Finding why_not_started(const os::Child& child, const std::string& error) {
  if (child.was_refused()) return cause::child_refused{error};
  return cause::no_child{error};
}

class ChildWait {
 public:
  ChildWait(os::Child& child, const Request& request, const ChildOptions& options,
            const WaitTerms& terms)
      : child_(child), request_(request), options_(options), terms_(terms), reader_(request) {}

  Result<ChildReport> run() {
    if (terms_.meanwhile) terms_.meanwhile();
    for (listen(); is_at_work(); listen()) {
      if (terms_.meanwhile) terms_.meanwhile();
      if (terms_.deadline.has_passed()) {
        return ChildReport{.drivers = {}, .interruption = OutOfTime{current_driver_name()}};
      }
      time_the_phase();
      if (phase_.running_ms() >= phase_limit_ms()) return report_of_hang();
    }
    return has_reached_drivers() ? report_of_end() : report_of_early_end();
  }

 private:
  bool has_reached_drivers() const { return reader_.phases() > 0; }
  size_t progress() const { return reader_.host_libraries_begun() + reader_.phases(); }
  bool is_gone() const { return state_ == os::Child::State::gone; }
  bool is_at_work() const { return !is_gone() && !reader_.over() && !reader_.is_dying(); }

  std::string current_driver_name() const {
    return has_reached_drivers() ? request_.sequence.drivers[reader_.current_driver()].name : "";
  }

  // For one tick at most.
  void listen() {
    std::string records;
    std::string output;
    state_ = child_.wait(tick_ms, records, output);
    reader_.add_records(records);
    reader_.add_output(output);
  }

  void time_the_phase() {
    phase_.tick(child_, state_);
    if (progress() != timed_progress_) {
      timed_progress_ = progress();
      phase_ = {};
      has_announced_wait_ = false;
    }
    const bool is_slow = has_reached_drivers() && phase_.running_ms() >= slow_ms;
    if (is_slow && terms_.on_wait && !has_announced_wait_) {
      has_announced_wait_ = true;
      terms_.on_wait(current_driver_name());
    }
  }

  // From the start of this phase. A driver that has just hung may have many devices that all do,
  // and must leave one share for the others.
  int64_t time_before_last_share_ms() const {
    if (!terms_.share_ms) return INT64_MAX;
    const int64_t spare_ms = terms_.deadline.milliseconds_left() - *terms_.share_ms;
    return std::max<int64_t>(phase_.running_ms() + spare_ms, tick_ms);
  }

  int64_t phase_limit_ms() const {
    if (progress() == 0) return os::greeting_limit_ms(terms_.timeout_ms);
    if (!has_reached_drivers()) return host_library_ms;
    int64_t limit_ms = terms_.share_ms.value_or(terms_.timeout_ms);
    const auto shorter = options_.limits_ms.find(reader_.current_driver());
    if (shorter != options_.limits_ms.end()) {
      limit_ms = std::min({limit_ms, shorter->second, time_before_last_share_ms()});
    }
    if (reader_.is_identifying()) limit_ms = std::min(limit_ms, identifying_ms);
    return limit_ms;
  }

  // A driver's limit is shortened only after it has used up the whole time-out. The user must be
  // told that figure, since it is the one to raise.
  int64_t limit_to_quote_ms() const {
    const bool is_shortened = options_.limits_ms.contains(reader_.current_driver());
    return is_shortened && !terms_.share_ms ? terms_.timeout_ms : phase_limit_ms();
  }

  // Meanwhile the drivers remove their lock files, which the application would trip over.
  void wait_until_gone(int64_t limit_ms) {
    Stopwatch stopwatch;
    while (!is_gone() && stopwatch.running_ms() < limit_ms && !terms_.deadline.has_passed()) {
      listen();
      stopwatch.tick(child_, os::Child::State::running);
    }
  }

  Result<ChildReport> report_of_hang() {
    if (progress() == 0) return cause::child_silent{decimal(phase_limit_ms())};
    if (!has_reached_drivers()) return report_of_early_end();
    // Whatever else it does meanwhile, this is the phase that took too long.
    reader_.freeze();
    const int64_t quoted_ms = limit_to_quote_ms();
    if (child_.interrupt()) wait_until_gone(tidying_ms);
    return reader_.conclude({os::ChildEnd::Kind::timeout, quoted_ms});
  }

  // It stopped before the first driver: in a library of the program's, or before it said anything.
  Result<ChildReport> report_of_early_end() const {
    if (progress() == 0) return why_not_started(child_, reader_.last_words());
    return ChildReport{.drivers = std::vector<DriverRun>(request_.sequence.drivers.size()),
                       .fatal_library = reader_.host_libraries_begun() - 1};
  }

  Result<ChildReport> report_of_end() {
    wait_until_gone(std::max(tidying_ms, options_.exit_limit_ms));
    ChildReport report = reader_.conclude(child_.ending());
    report.hung_at_exit = !is_gone() && !report.death;
    return report;
  }

  os::Child& child_;
  const Request& request_;
  const ChildOptions& options_;
  const WaitTerms& terms_;
  RecordReader reader_;
  os::Child::State state_ = os::Child::State::running;
  Stopwatch phase_;
  size_t timed_progress_ = 0;  // tells when a new phase has begun
  bool has_announced_wait_ = false;
};

}  // namespace

Result<ChildReport> wait_for_child(os::Child& child, const Request& request,
                                   const ChildOptions& options, const WaitTerms& terms) {
  if (!child.error().empty()) return why_not_started(child, child.error());
  // On the heap, since the program's thread may have a small stack.
  return std::make_unique<ChildWait>(child, request, options, terms)->run();
}

}  // namespace cleat
