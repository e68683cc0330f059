// The answer to the reader's question, in one line.
#include <algorithm>

#include "explain/report/gpus.h"

namespace cleat {
namespace {

Headline headline_on_requirements(const Report& report) {
  Strings mistakes;
  Strings unmet;
  for (const auto& required : report.required) {
    if (required.devices != 0) continue;
    Strings& terms = required.is_understood ? unmet : mistakes;
    terms.push_back(required.term);
  }
  if (!mistakes.empty()) {
    return {concat({"A requirement makes no sense: ", join(mistakes, ", ")}), Color::broken};
  }
  if (unmet.empty()) return {};
  return {
      concat({"A requirement is not met: no device that works matches ", join(unmet, ", "), "."}),
      Color::broken};
}

}  // namespace

void add_requirements(Report& report, const Selector& terms) {
  for (const auto& term : terms) {
    const bool is_understood = term.kind != Term::Kind::mistake;
    report.required.push_back(
        {term.text, is_understood ? working_devices_chosen(report, {term}) : 0, is_understood});
  }
}

Headline headline_of(const Report& report) {
  const size_t usable = report.usable_devices();
  if (usable == 0 && report.is_incomplete()) {
    return {"The devices could not be checked.", Color::idle};
  }
  if (Headline unmet = headline_on_requirements(report); !unmet.text.empty()) return unmet;

  const std::string gpu = unusable_gpu(report);
  if (usable == 0) {
    return {concat({"No OpenCL device is usable", gpu.empty() ? "" : ", not even the ", gpu, "."}),
            Color::broken};
  }
  const Strings faulty = report.needs_all ? faulty_drivers(report) : Strings();
  if (!faulty.empty()) {
    return {concat({"Not everything works: there is a fault in ", join(faulty, ", "), "."}),
            Color::broken};
  }
  if (report.needs_all && has_unreadable_setting(report)) {
    return {"Not everything works: a rule or a setting cannot be read.", Color::broken};
  }
  const std::string_view start = report.is_check ? "OpenCL works" : "OpenCL is available";
  if (!gpu.empty()) {
    const bool only_cpus = std::ranges::all_of(device_rows(report), [&](const DeviceRow& row) {
      return !is_usable(row, report) || is_of_type(*row.device, "cpu");
    });
    return {concat({start, only_cpus ? " on the CPU only" : " without a GPU", ": the ", gpu,
                    " is not usable."}),
            Color::idle};
  }
  return {concat({start, ": ", std::to_string(usable), usable == 1 ? " device" : " devices",
                  report.is_check ? " ran a kernel correctly." : "."})};
}

}  // namespace cleat
