#include "explain/report/triage.h"

#include <algorithm>

#include "explain/report/gpus.h"

namespace cleat {
namespace {

bool is_one_of(const Finding& finding, std::initializer_list<Cause> causes) {
  return std::ranges::count(causes, finding.cause) != 0;
}

bool is_deliberate(const Finding& failure) {
  using enum Cause;
  return is_one_of(failure,
                   {excluded, duplicate, not_chosen, removed_by_term, no_chosen_device, hidden,
                    spare_fallback, superseded, wrong_suffix, switched_off, disabled_in_registry});
}

Urgency urgency_of(const Finding& note) {
  using enum Cause;
  if (is_one_of(note, {hides_system_drivers, unsearched_folder, vendors_gone, nothing_chosen,
                       bad_term, bad_value, matches_nothing, default_platform_out_of_range,
                       drivers_variable_ignored})) {
    return Urgency::setting;
  }
  if (is_one_of(note, {gpu_without_driver, gpu_unsupported, gpu_needs_variable, gpu_not_passed_in,
                       no_gpu_under_wsl, no_kernel_module})) {
    return Urgency::gpu;
  }
  if (is_one_of(note, {device_withheld, device_listed_last, keeps_ending})) return Urgency::death;
  const bool is_tip = is_one_of(note, {same_device_twice, same_device_unchecked, duplicate_device,
                                       cpu_listed_first, slow_driver});
  return is_tip ? Urgency::tip : Urgency::note;
}

Urgency urgency_of(const DriverReport& driver, const Gpus& waiting) {
  if (driver.is_idle) return Urgency::note;
  const KnownDriver* known = known_driver_for(driver.candidate.library);
  const auto is_its = [&](const os::Gpu& gpu) { return known != nullptr && is_for(*known, gpu); };
  if (has_gpu(driver.result.platforms) || std::ranges::any_of(waiting, is_its)) return Urgency::gpu;
  const bool is_withheld = message_for(driver.result.failure).warn == Warn::always;
  return is_withheld ? Urgency::death : Urgency::fault;
}

// Its notes that have a remedy, and are not part of `said`.
void add_remedies(std::vector<Message>& said, const DriverReport& driver) {
  constexpr size_t most_messages = 3;
  for (const auto& note : driver.result.notes) {
    Message message = message_for(note, driver.candidate.label);
    const auto says_it = [&](const Message& other) {
      return contains(other.reason, message.reason);
    };
    if (note.cause != Cause::replaces_signals && !message.remedy.empty() &&
        said.size() < most_messages && std::ranges::none_of(said, says_it)) {
      said.push_back(std::move(message));
    }
  }
}

Problem problem_of(const DriverReport& driver, const Gpus& waiting) {
  Problem problem{urgency_of(driver, waiting),
                  driver.candidate.label,
                  driver.status(),
                  {driver.explanation()},
                  build_log_of(driver.result.failure)};
  add_remedies(problem.messages, driver);
  return problem;
}

void add_problems_of_working(std::vector<Problem>& problems, const DriverReport& driver,
                             bool checked) {
  const std::string& label = driver.candidate.label;
  for (const auto& platform : driver.result.platforms) {
    for (const auto& device : platform.devices) {
      if (!checked || !device.fault) continue;
      const Message message = message_for(device.fault, label);
      problems.push_back({is_of_type(device, "gpu") ? Urgency::gpu : Urgency::fault,
                          concat({device.name, " (", label, ")"}),
                          message.status,
                          {message},
                          build_log_of(device.fault)});
    }
  }
  std::vector<Message> messages;
  // Worth a note, since every other loader still fails on that entry.
  if (driver.candidate.repair) messages.push_back(message_for(driver.candidate.repair));
  add_remedies(messages, driver);
  if (!messages.empty()) problems.push_back({Urgency::note, label, driver.status(), messages});
}

void add_notes(std::vector<Problem>& problems, const Report& report) {
  const bool is_search_at_fault = std::ranges::any_of(report.notes, [](const Finding& note) {
    return is_one_of(note, {Cause::hides_system_drivers, Cause::unsearched_folder});
  });
  const bool knows_a_driver = is_search_at_fault || !report.drivers.empty() ||
                              std::ranges::any_of(report.notes, [](const Finding& note) {
                                return urgency_of(note) == Urgency::gpu;
                              });
  for (const auto& note : report.notes) {
    // These say to install any driver at all.
    const bool is_empty_search =
        is_one_of(note, {Cause::empty_folder, Cause::no_folder, Cause::nothing_registered});
    const bool is_said = is_search_at_fault && note.cause == Cause::vendors_gone;
    if (note.cause == Cause::empty_platform_listed || is_said) continue;
    Message message = message_for(note);
    if (is_empty_search && knows_a_driver) message.remedy.clear();
    problems.push_back({urgency_of(note), {}, Status::ok, {message}});
  }
  for (const auto& [layer, outcome] : report.layers) {
    if (!outcome.failure || outcome.failure.cause == Cause::duplicate) continue;
    problems.push_back(
        {Urgency::fault, "Layer " + layer.label, Status::skipped, {message_for(outcome.failure)}});
  }
}

}  // namespace

bool has_unreadable_setting(const Report& report) {
  return std::ranges::any_of(report.notes, [](const Finding& note) {
    using enum Cause;
    return is_one_of(note, {bad_value, bad_term, not_a_setting, settings_not_text, rules_not_text,
                            rule_action, rule_field, rule_version, rule_type, rule_identity,
                            rule_quote, rule_size, rule_extension, is_a_folder, not_a_regular_file,
                            dangling_link, unreadable, file_too_large});
  });
}

Strings faulty_drivers(const Report& report) {
  Strings names;
  for (const auto& driver : report.drivers) {
    using enum Cause;
    const Finding& failure = driver.result.failure;
    const bool has_failed = failure && !driver.is_idle && !is_deliberate(failure) &&
                            device_count(driver.result.platforms) == 0 &&
                            !is_one_of(failure, {denied, other_architecture, not_registered,
                                                 installed_without_icd, in_driver_store});
    const bool is_withheld =
        message_for(failure).warn == Warn::always || failure.cause == held_by_process;
    if (has_failed || is_withheld ||
        std::ranges::count(driver.result.notes, hangs_at_exit, &Finding::cause) != 0) {
      add_once(names, driver.candidate.label);
    }
  }
  for (const auto& row : device_rows(report)) {
    const DeviceInfo& device = *row.device;
    const bool is_unwanted = device.choice.removal && device.standing != Standing::withheld;
    // A device without a compiler is no fault. A busy or full one is, since jobs could not use it.
    if (device.fault && !is_unwanted &&
        (!device.is_excused || device.fault.cause == Cause::device_busy)) {
      add_once(names, row.driver->candidate.label);
    }
  }
  return names;
}

Triage triage(const Report& report) {
  Triage sorted;
  const Gpus waiting = unlisted_gpus(report);
  const bool has_none = report.usable_devices() == 0;
  const bool lacks_gpu = !unusable_gpu(report).empty();
  for (const auto& driver : report.drivers) {
    if (!driver.result.failure) {
      add_problems_of_working(sorted.problems, driver, report.is_check);
    } else if (!driver.is_idle) {
      Problem problem = problem_of(driver, waiting);
      const bool matters = has_none || (lacks_gpu && problem.urgency == Urgency::gpu);
      if (is_deliberate(driver.result.failure) && !matters) {
        // A second entry for one library leaves nothing out.
        if (driver.result.failure.cause != Cause::duplicate) {
          sorted.left_out.push_back(driver.candidate.label);
        }
      } else {
        sorted.problems.push_back(std::move(problem));
      }
    }
  }
  // What a driver says of itself comes before a note of the same urgency.
  add_notes(sorted.problems, report);

  // The idle drivers get their own words only if nothing else explains why there is no device.
  const bool is_explained = std::ranges::any_of(
      sorted.problems, [](const Problem& problem) { return problem.urgency == Urgency::gpu; });
  for (const auto& driver : report.drivers) {
    if (!driver.is_idle) continue;
    if (has_none && !is_explained) {
      sorted.problems.push_back(problem_of(driver, waiting));
    } else {
      sorted.idle.push_back(driver.candidate.label);
    }
  }
  std::ranges::stable_sort(sorted.problems, {}, &Problem::urgency);
  return sorted;
}

}  // namespace cleat
