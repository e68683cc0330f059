#include "guard/trial.h"

#include <algorithm>

#include "guard/rehearsal/repair.h"

namespace cleat {
namespace {

// A hang would otherwise cost every start the whole time-out.
constexpr int64_t limit_after_hang_ms = 2000;
constexpr int64_t more_for_kernel_ms = 10'000;

class DriverTrial {
 public:
  DriverTrial(const Suspect& suspect, const Survey& survey, const Program& program,
              ChildRunner& runner)
      : suspect_(suspect), survey_(survey), program_(program), runner_(runner) {}

  Outcome run() {
    // Two short cuts. Neither loads what it need not, and what they cannot settle goes on below.
    if (suspect_.entry.fault && !suspect_.entry.fault_needs_others &&
        suspect_.sequence.size() > 1) {
      Outcome alone = attempt({suspect_.driver}, program_.libraries, {});
      if (alone.death() || alone.is<NoChild>()) return alone;
    }
    if (std::ranges::all_of(suspect_.doubts, is_a<ClashingLibrary>)) {
      Outcome beside = attempt(suspect_.sequence, suspect_.clashing_libraries, {});
      if (!beside.death() && !has_failed_kernel(beside.result)) return beside;
    }

    Outcome plain = attempt(suspect_.sequence, program_.libraries, {});
    if (!is_worth_repairing(plain)) return plain;
    for (const bool deeply : {false, true}) {
      const Repair repair =
          deeply ? Repair{{}, survey_.inputs.host.can_bind_deeply} : own_libraries();
      if (!repair) continue;
      Outcome repaired = attempt(suspect_.sequence, program_.libraries, repair);
      if (repaired.is<Passed>() && !has_failed_kernel(repaired.result) &&
          device_count(repaired.result.platforms) != 0) {
        return repaired;
      }
    }
    return plain;
  }

  // The child may not see the device at all, if the program has taken the driver's only client.
  guard::DeviceTest run_one_kernel(size_t number, const std::string& name) {
    std::vector<size_t> sequence = suspect_.sequence;
    std::vector<HostLibrary> libraries = program_.libraries;
    const Outcome outcome =
        outcome_of({run_to_suspect(sequence, libraries, {}, number)}, {}, Errors::are_ignored);
    for (const auto& platform : outcome.result.platforms) {
      for (const auto& device : platform.devices) {
        if (device.checked && device.name == name) return {true, device.fault};
      }
    }
    return {};
  }

 private:
  bool any_doubt(bool (*test)(const Doubt&)) const {
    return std::ranges::any_of(suspect_.doubts, test);
  }
  Reach reach() const {
    Reach furthest = Reach::listing;
    for (const auto& doubt : suspect_.doubts) furthest = std::max(furthest, reach_of(doubt));
    return furthest;
  }

  bool is_worth_repairing(const Outcome& plain) const {
    const PlanEntry& entry = suspect_.entry;
    if (survey_.inputs.settings.strict || !any_doubt(allows_repair) ||
        plain.death().cause == Cause::hung || (entry.fault && !entry.fault_needs_others)) {
      return false;
    }
    if (plain.death() || has_failed_kernel(plain.result)) return true;
    // No child can have what the executable exports, so there the endings are all the evidence.
    const auto is_compiler = [](const std::string& library) {
      return is_compiler_or_pool(kind_of_library(library));
    };
    return plain.is<Passed>() && program_.has_compiler_built_in &&
           any_doubt(comes_of_two_endings) && std::ranges::any_of(libraries_, is_compiler);
  }

  // The rehearsal has built no kernel, and so has not seen a shadowed library fail in one.
  Repair own_libraries() {
    LoadRequest request = survey_.drivers[suspect_.driver].request;
    Findings unused;
    const bool is_found = reach() != Reach::listing && request.preloads.empty() &&
                          LibraryRepair(runner_, survey_.inputs.host, true)
                              .attempt(Score::Grade::has_device, true, request, unused);
    return {is_found ? request.preloads : std::vector<Preload>()};
  }

  // One device's death says nothing about the driver's others, so they get a child of their own.
  Outcome attempt(std::vector<size_t> sequence, std::vector<HostLibrary> libraries,
                  const Repair& repair) {
    std::vector<TrialChild> children;
    for (std::optional<size_t> device = 0; device; device = next_device(children)) {
      children.push_back(run_to_suspect(sequence, libraries, repair, *device));
    }
    Outcome outcome = outcome_of(
        children, repair, has_a<Failed>(suspect_.doubts) ? Errors::count : Errors::are_ignored);
    append(libraries_, outcome.libraries);
    return outcome;
  }

  // A library or another driver that ends the child is left out, and the child is started again.
  TrialChild run_to_suspect(std::vector<size_t>& sequence, std::vector<HostLibrary>& libraries,
                            const Repair& repair, size_t first_device) {
    constexpr int most_children = 8;
    for (int children = 0; children < most_children; ++children) {
      const auto requests = requests_for(sequence, repair);
      ChildReport report =
          runner_.run(requests, options_for(place_in(sequence), libraries, first_device));
      if (report.fatal_library) {
        const std::string path = libraries[*report.fatal_library].path;
        std::erase_if(libraries, [&](const HostLibrary& library) { return library.path == path; });
      } else if (report.death && !counts_against_suspect(*report.death, sequence)) {
        sequence.erase(sequence.begin() + static_cast<ptrdiff_t>(report.death->driver));
      } else {
        return examine_child(std::move(report), place_in(sequence), requests, program_);
      }
    }
    return {};
  }

  bool counts_against_suspect(const Death& death, const std::vector<size_t>& sequence) const {
    const size_t victim = sequence[death.driver];
    if (victim == suspect_.driver) return true;
    return death.drivers_opened > place_in(sequence) &&
           std::ranges::count(suspect_.entry.rivals, victim) != 0;
  }

  size_t place_in(const std::vector<size_t>& sequence) const {
    return static_cast<size_t>(std::ranges::find(sequence, suspect_.driver) - sequence.begin());
  }

  std::vector<LoadRequest> requests_for(const std::vector<size_t>& sequence,
                                        const Repair& repair) const {
    std::vector<LoadRequest> requests;
    for (const size_t at : sequence) {
      LoadRequest& request = requests.emplace_back(survey_.drivers[at].request);
      request.comes_late = has_a<LoadedLate>(suspect_.doubts) && !survey_.drivers[at].was_opened();
      if (at != suspect_.driver) continue;
      if (!repair.preloads.empty()) request.preloads = repair.preloads;
      if (repair.binds_deeply) request.binding = os::Binding::deep;
    }
    return requests;
  }

  ChildOptions options_for(size_t own, const std::vector<HostLibrary>& libraries,
                           size_t first_device) const {
    ChildOptions options{.host_libraries = libraries,
                         .binds_at_once = binds_at_once(survey_),
                         .keeps_descriptors = true};
    const bool with_kernel = reach() != Reach::listing;
    if (with_kernel) {
      options.kernels = {own, first_device, reach() == Reach::kernel_with_newer_queue,
                         has_a<DeviceAskedFor>(suspect_.doubts)};
    }
    if (suspect_.has_hung_lately) {
      options.limits_ms[own] = limit_after_hang_ms + (with_kernel ? more_for_kernel_ms : 0);
    }
    return options;
  }

  const Suspect& suspect_;
  const Survey& survey_;
  const Program& program_;
  ChildRunner& runner_;
  Strings libraries_;  // that the driver has loaded
};

}  // namespace

Outcome try_driver(const Suspect& suspect, const Survey& survey, const Program& program,
                   ChildRunner& runner) {
  return DriverTrial(suspect, survey, program, runner).run();
}

guard::DeviceTest try_device(const Suspect& suspect, size_t number, const std::string& name,
                             const Survey& survey, const Program& program, ChildRunner& runner) {
  return DriverTrial(suspect, survey, program, runner).run_one_kernel(number, name);
}

TrialChild examine_child(ChildReport report, size_t place, const std::vector<LoadRequest>& drivers,
                         const Program& program) {
  TrialChild child{std::move(report), place};
  if (const auto& death = child.report.death) {
    child.missed_programs_symbol = missed_programs_symbol(program, child.report, death->driver,
                                                          drivers[death->driver].library);
    child.called_childs_export = called_childs_export(program, child.report.drivers[death->driver]);
  }
  return child;
}

}  // namespace cleat
