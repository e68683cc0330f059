#include "rehearsal/proof.h"

#include "base/archive.h"
#include "os/machine.h"
#include "os/process.h"
#include "rehearsal/score.h"

namespace cleat {
namespace {

constexpr int64_t hang_limit_ms = 2000;
constexpr int64_t least_limit_ms = 3000;
constexpr int64_t kernel_limit_ms = 10'000;
constexpr int64_t slow_proof_ms = 250;

struct Proof {
  enum class Verdict : uint8_t { none, survived, repaired, died };
  void fields(auto& each) { each(verdict, death, result); }

  Verdict verdict = Verdict::none;
  Finding death{};
  DriverResult result{};
  bool is_passing = false;  // it may well come out otherwise next time
  Score score{};
  std::optional<DevicePlace> fatal_device{};
};

using Verdict = Proof::Verdict;

// The same executable, with the same libraries, limits and variables.
std::string this_program(const Environment& environment) {
  Writer program;
  program(os::stamp_of(os::program_file()), os::process_limits(), environment.lasting_entries());
  for (const auto& module : os::loaded_modules()) program(module.path, os::stamp_of(module.path));
  return program.take();
}

class Prover {
 public:
  Prover(const Plan& plan, const Suspicion& suspicion, ChildRunner& runner)
      : plan_(plan), suspicion_(suspicion), runner_(runner) {
    for (size_t index = 0; index <= suspicion.driver; ++index) {
      const DriverPlan& planned = plan.drivers[index];
      const bool comes_first = suspicion.after_others && !planned.withheld && !planned.deferred;
      if (index < suspicion.driver && !comes_first) continue;
      requests_.push_back(planned.request);
      // A copy may stall for no fault of the driver's, so it does not get the whole time-out.
      options_.limits_ms.push_back(least_limit_ms + 4 * planned.milliseconds);
    }
    if (is_hang()) options_.limits_ms.back() = hang_limit_ms;
    if (suspicion.with_kernel) options_.limits_ms.back() += kernel_limit_ms;
    options_.kernels = suspicion.with_kernel ? Kernels::of_last_driver : Kernels::none;
  }

  std::string key() const {
    return encode(plan_.made_at, requests_, os::stamp_of(requests_.back().library), suspicion_);
  }
  bool is_hang() const { return suspicion_.death.cause == Cause::hung; }

  Proof run(const ProofContext& context) {
    Proof proof = try_in_copies();
    if (proof.verdict == Verdict::none) return stand_in_for_copy(proof);
    const bool failed = proof.verdict == Verdict::died ||
                        (suspicion_.with_kernel && working_devices(proof.result.platforms) == 0 &&
                         proof.score.has_device());
    // What dies alone in a child has no other library to be bound to.
    if (failed && suspicion_.after_others && context.may_bind_deeply()) {
      const os::Binding usual = std::exchange(requests_.back().binding, os::Binding::deep);
      Proof repaired = try_in_copies();
      if (repaired.verdict == Verdict::survived &&
          (proof.verdict == Verdict::died || repaired.score > proof.score)) {
        repaired.verdict = Verdict::repaired;
        return repaired;
      }
      requests_.back().binding = usual;
    }
    if (proof.fatal_device && another_device_works(proof)) proof.verdict = Verdict::survived;
    return proof;
  }

 private:
  Proof judge(const Trial& trial) const {
    const Outcome& outcome = trial.outcomes.back();
    Proof proof{Verdict::none, {}, outcome.result, true, score_of(trial, requests_.size() - 1)};
    if (!trial.death && outcome.finished) {
      proof.verdict = Verdict::survived;
      proof.is_passing = false;
    } else if (trial.death && trial.death->driver + 1 == requests_.size() && trial.death->finding) {
      proof.verdict = trial.death->is_hang() ? Verdict::none : Verdict::died;
      proof.death = trial.death->finding;
      proof.is_passing = is_kill(proof.death);
      proof.fatal_device = trial.death->device;
    }
    return proof;
  }

  // A copy of a threaded program now and then dies or stalls of what it has inherited. So a death
  // counts at once only where a child died too, and otherwise takes three in the same call. So does
  // a stall that would leave a child's word standing.
  Proof try_in_copies() {
    constexpr int most_copies = 6;
    std::map<std::string, int> deaths;
    const bool crashed_in_child = suspicion_.death && !is_hang();
    int stalls_left = crashed_in_child ? 3 : 1;
    for (int copy = 0; copy < most_copies; ++copy) {
      const Trial trial = runner_.run(requests_, options_);
      Proof proof = judge(trial);
      if (!trial.death || (trial.death->is_hang() && --stalls_left == 0)) return proof;
      if (proof.verdict != Verdict::died) continue;
      const bool as_in_child =
          crashed_in_child && trial.death->call == suspicion_.died_in && !proof.is_passing;
      if (as_in_child || ++deaths[trial.death->call] == 3) return proof;
    }
    return {.is_passing = true};
  }

  // A child of this very process, unless one has just given its word, or could know nothing.
  Proof stand_in_for_copy(const Proof& undecided) {
    const bool just_rehearsed = plan_.origin == Plan::Origin::rehearsed && !suspicion_.with_kernel;
    if (!suspicion_.death || just_rehearsed || (is_hang() && !undecided.is_passing)) {
      return undecided;
    }
    options_.in_copy = false;
    if (!is_hang()) options_.limits_ms.clear();
    Proof proof = judge(runner_.run(requests_, options_));
    if (proof.death.cause == Cause::hung) proof.verdict = Verdict::died;
    if (proof.fatal_device && another_device_works(proof)) proof.verdict = Verdict::survived;
    return proof;
  }

  // One device's fault must not cost the program the driver's others.
  bool another_device_works(Proof proof) {
    while (working_devices(proof.result.platforms) == 0 && proof.fatal_device &&
           proof.fatal_device->number + 1 < device_count(proof.result.platforms)) {
      options_.first_device = proof.fatal_device->number + 1;
      proof = judge(runner_.run(requests_, options_));
    }
    return working_devices(proof.result.platforms) > 0;
  }

  const Plan& plan_;
  const Suspicion& suspicion_;
  ChildRunner& runner_;
  std::vector<LoadRequest> requests_;
  TrialOptions options_{.in_copy = true};
};

Proof recall_or_run(Prover& prover, const ProofContext& context, const std::string& program) {
  const Cache* cache = context.cache;
  const std::string name = Cache::name_for(prover.key() + program, ".proof");
  Proof proof;
  if (const auto entry = cache != nullptr ? cache->read(name) : std::nullopt;
      entry && decode(entry->bytes, proof)) {
    const bool hung = prover.is_hang() || proof.death.cause == Cause::hung;
    if (is_within(hung ? hang_lifetime_seconds : bad_lifetime_seconds, *entry)) return proof;
  }
  const int64_t began = os::monotonic_microseconds();
  proof = prover.run(context);
  if (cache != nullptr && !proof.is_passing &&
      os::monotonic_microseconds() - began > slow_proof_ms * 1000) {
    cache->write(name, encode(proof));
  }
  return proof;
}

// Returns whether the driver is to be loaded with no help.
bool apply(const Proof& proof, const Suspicion& suspicion, DriverPlan& planned) {
  if (proof.verdict == Verdict::died || (proof.verdict == Verdict::none && suspicion.death)) {
    if (!planned.withheld) planned.withheld = proof.death ? proof.death : suspicion.death;
    if (suspicion.clue) planned.result.notes.insert(planned.result.notes.begin(), suspicion.clue);
    return false;
  }
  if (planned.withheld) {
    planned.result = proof.result;
    planned.rehearsed = proof.verdict != Verdict::none;
    planned.withheld = {};
  }
  if (proof.verdict != Verdict::repaired) return true;
  planned.request.binding = os::Binding::deep;
  const Strings& libraries = suspicion.clue.facts;
  planned.repairs.push_back(cause::bound_deeply{libraries.empty() ? "" : libraries.front()});
  return false;
}

}  // namespace

void prove(Plan& plan, const std::vector<Suspicion>& suspicions, ChildRunner& runner,
           const ProofContext& context) {
  if (suspicions.empty()) return;
  const std::string program = context.cache != nullptr ? this_program(context.environment) : "";
  for (const auto& suspicion : suspicions) {
    Prover prover(plan, suspicion, runner);
    DriverPlan& planned = plan.drivers[suspicion.driver];
    const bool needs_trial = suspicion.death || suspicion.clue;
    const Proof proof = needs_trial ? recall_or_run(prover, context, program) : Proof();
    if (apply(proof, suspicion, planned)) plan.markers.forget(planned.request.library);
  }
}

}  // namespace cleat
