#include "rehearsal/proof.h"

#include "base/archive.h"
#include "os/machine.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr int64_t hang_limit_ms = 2000;
constexpr int64_t least_limit_ms = 3000;
constexpr int64_t slow_proof_ms = 250;

struct Proof {
  enum class Verdict : uint8_t { none, survived, died };
  void fields(auto& each) { each(verdict, death, result); }

  Verdict verdict = Verdict::none;
  Finding death{};
  DriverResult result{};
  bool is_passing = false;  // it may well come out otherwise next time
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
      : plan_(plan),
        suspicion_(suspicion),
        suspect_(plan.drivers[suspicion.driver]),
        runner_(runner) {
    for (size_t index = 0; index <= suspicion.driver; ++index) {
      const DriverPlan& planned = plan.drivers[index];
      if (index < suspicion.driver && (!suspicion.after_others || planned.withheld)) continue;
      requests_.push_back(planned.request);
      // A copy may stall for no fault of the driver's, so it does not get the whole time-out.
      limits_ms_.push_back(least_limit_ms + 4 * planned.milliseconds);
    }
    if (is_hang()) limits_ms_.back() = hang_limit_ms;
  }

  std::string key() const { return encode(plan_.made_at, requests_, suspicion_.finding); }
  bool is_hang() const { return suspicion_.finding.cause == Cause::hung; }

  Proof run() {
    Proof proof = try_in_copies();
    if (proof.verdict != Verdict::none || (is_hang() && !proof.is_passing)) return proof;
    // Where no copy could tell, a child of this very process stands in, unless one just has.
    if (plan_.origin != Plan::Origin::cached) return proof;
    if (!is_hang()) limits_ms_.clear();
    proof = judge(runner_.run(requests_, {.limits_ms = limits_ms_}));
    if (proof.death.cause == Cause::hung) proof.verdict = Verdict::died;
    return proof;
  }

 private:
  Proof judge(const Trial& trial) const {
    const Outcome& outcome = trial.outcomes.back();
    if (!trial.death)
      return {outcome.finished ? Verdict::survived : Verdict::none,
              {},
              outcome.result,
              !outcome.finished};
    const Death& death = *trial.death;
    if (death.driver + 1 != requests_.size() || !death.finding) return {.is_passing = true};
    const bool killed = contains(death.finding.facts, "SIGKILL");
    return {death.is_hang() ? Verdict::none : Verdict::died, death.finding, outcome.result, killed};
  }

  // A copy of a threaded program now and then dies of what it has inherited, so a death counts at
  // once only where a child died too. Otherwise it takes three in the same call.
  Proof try_in_copies() {
    constexpr int most_copies = 6;
    std::map<std::string, int> deaths;
    for (int copy = 0; copy < most_copies; ++copy) {
      const Trial trial = runner_.run(requests_, {.in_copy = true, .limits_ms = limits_ms_});
      Proof proof = judge(trial);
      if (!trial.death || trial.death->is_hang()) return proof;
      if (proof.verdict != Verdict::died) continue;
      const bool as_in_child = suspicion_.seen_to_die && !is_hang() &&
                               trial.death->call == suspect_.died_in && !proof.is_passing;
      if (as_in_child || ++deaths[trial.death->call] == 3) return proof;
    }
    return {.is_passing = true};
  }

  const Plan& plan_;
  const Suspicion& suspicion_;
  const DriverPlan& suspect_;
  ChildRunner& runner_;
  std::vector<LoadRequest> requests_;
  std::vector<int64_t> limits_ms_;
};

Proof recall_or_run(Prover& prover, const Cache* cache, const std::string& program) {
  const std::string name = Cache::name_for(prover.key() + program, ".proof");
  Proof proof;
  if (const auto entry = cache != nullptr ? cache->read(name) : std::nullopt;
      entry && decode(entry->bytes, proof)) {
    const bool hung = prover.is_hang() || proof.death.cause == Cause::hung;
    if (is_within(hung ? hang_lifetime_seconds : bad_lifetime_seconds, *entry)) return proof;
  }
  const int64_t began = os::monotonic_microseconds();
  proof = prover.run();
  if (cache != nullptr && !proof.is_passing &&
      os::monotonic_microseconds() - began > slow_proof_ms * 1000) {
    cache->write(name, encode(proof));
  }
  return proof;
}

void apply(const Proof& proof, const Suspicion& suspicion, DriverPlan& planned) {
  if (proof.verdict == Verdict::survived ||
      (proof.verdict == Verdict::none && !suspicion.seen_to_die)) {
    if (planned.withheld) planned.result = proof.result;
    if (proof.verdict == Verdict::none) planned.rehearsed = planned.rehearsed && !planned.withheld;
    planned.withheld = {};
  } else if (!suspicion.seen_to_die) {
    planned.withheld = proof.death;
    planned.result.notes.insert(planned.result.notes.begin(), suspicion.finding);
  }
}

}  // namespace

void prove(Plan& plan, const std::vector<Suspicion>& suspicions, ChildRunner& runner,
           const ProofStore& store) {
  if (suspicions.empty()) return;
  const std::string program = store.cache != nullptr ? this_program(store.environment) : "";
  for (const auto& suspicion : suspicions) {
    Prover prover(plan, suspicion, runner);
    const Proof proof = suspicion.finding ? recall_or_run(prover, store.cache, program) : Proof();
    apply(proof, suspicion, plan.drivers[suspicion.driver]);
  }
}

}  // namespace cleat
