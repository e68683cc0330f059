// The functions of include/cleat/cleat.h.
#include "base/archive.h"
#include "base/escape.h"
#include "explain/latest_choice.h"
#include "explain/report/inventory.h"
#include "explain/report/kept_answer.h"
#include "explain/report/report.h"
#include "loader/explain.h"
#include "loader/exports/choose_device.h"
#include "loader/loading/answers.h"
#include "loader/start_up.h"

#include "cleat/cleat.h"
#include "loader/api/answers.h"

namespace cleat {
namespace {

constexpr cl_bitfield known_flags = CL_REPORT_JSON_CLEAT | CL_REPORT_VERBOSE_CLEAT |
                                    CL_REPORT_COLOR_CLEAT | CL_REPORT_NO_WARNINGS_CLEAT |
                                    CL_REPORT_DEVICES_CLEAT | CL_REPORT_SYSTEM_LOADER_CLEAT |
                                    report_needs_all;

constinit KeptAnswers kept_answers;  // of checks, and of reports before any choice

std::string words_for(const Report& report, cl_report_flags_cleat flags) {
  const bool json = (flags & CL_REPORT_JSON_CLEAT) != 0;
  if ((flags & CL_REPORT_DEVICES_CLEAT) != 0) {
    return json ? json_devices(report) : device_table(report);
  }
  const TextStyle style{(flags & CL_REPORT_VERBOSE_CLEAT) != 0,
                        (flags & CL_REPORT_COLOR_CLEAT) != 0};
  if (json) return json_report(report);
  return style.verbose ? text_report(report, style) : short_report(report, style);
}

Answer answer_from(Report report, const Inputs& inputs, cl_report_flags_cleat flags) {
  if ((flags & CL_REPORT_SYSTEM_LOADER_CLEAT) != 0) add_other_programs(report, inputs.settings);
  report.needs_all = (flags & report_needs_all) != 0;
  const bool has_failed =
      report.needs_all && (!faulty_drivers(report).empty() || has_unreadable_setting(report));
  return {words_for(report, flags), has_failed ? 0 : report.usable_devices(),
          report.is_incomplete()};
}

cl_int give(const Answer& answer, cl_uint* device_count, size_t size, void* value,
            size_t* size_ret) {
  if (device_count != nullptr) *device_count = static_cast<cl_uint>(answer.usable_devices);
  return answer_with_text(answer.text.c_str(), size, value, size_ret);
}

template <class Work>
cl_int at_c_boundary(cl_report_flags_cleat flags, cl_uint* device_count, Work work) {
  if (device_count != nullptr) *device_count = 0;
  if ((flags & ~known_flags) != 0) return CL_INVALID_VALUE;
  const os::CallerShield shield;
  return unless_out_of_memory(work);
}

cl_int CL_API_CALL get_loader_report(cl_report_flags_cleat flags, cl_uint* device_count,
                                     size_t size, void* value, size_t* size_ret) {
  return at_c_boundary(flags, device_count, [&] {
    // A program that had no time for start-up does not want to wait for it here either.
    const auto latest = latest_choice();
    const Choice* choice = latest ? &latest->choice : nullptr;
    const bool is_cut_short =
        choice != nullptr && choice->cut_short && finished_start_up == nullptr;
    if (!is_cut_short) start_up((flags & CL_REPORT_NO_WARNINGS_CLEAT) == 0);
    const StartUp* start = finished_start_up;
    if (start == nullptr && !is_cut_short) {
      return start_up_ran_out_of_memory() ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_OPERATION;
    }
    const Survey& survey = is_cut_short ? *choice->cut_short : start->survey;
    const std::string question = encode(flags, reinterpret_cast<uintptr_t>(&survey));
    KeptAnswers& kept = latest ? latest->reports : kept_answers;
    const Answer& answer = kept.answer_to(question, [&] {
      const auto no_layers = std::vector<LayerOutcome>(survey.inputs.discovery.layers.size());
      Report report =
          make_report(*with_fresh_answers(survey), is_cut_short ? no_layers : start->loading.layers,
                      ReportKind::full);
      if (choice != nullptr) {
        report.notes.insert(report.notes.end(), choice->notes.begin(), choice->notes.end());
      }
      return answer_from(std::move(report), survey.inputs, flags);
    });
    return give(answer, device_count, size, value, size_ret);
  });
}

cl_int CL_API_CALL check_required_devices(const char* terms, cl_report_flags_cleat flags,
                                          cl_check_progress_cleat progress, void* user_data,
                                          cl_uint* device_count, size_t size, void* value,
                                          size_t* size_ret) {
  return at_c_boundary(flags, device_count, [&] {
    const Survey* check = check_once([&](const std::string& driver) {
      if (progress != nullptr) {
        progress(printable(message_for(cause::waiting{driver}).reason).c_str(), user_data);
      }
    });
    if (check == nullptr) return CL_INVALID_OPERATION;
    const std::string required = terms != nullptr ? terms : "";
    const Answer& answer =
        kept_answers.answer_to(concat({"check ", std::to_string(flags), " ", required}), [&] {
          Report report = make_report(*check, {}, ReportKind::check);
          add_requirements(report, parse_selector(required, check->inputs.settings.local_rank));
          return answer_from(std::move(report), check->inputs, flags);
        });
    const cl_int code = give(answer, device_count, size, value, size_ret);
    return code == CL_SUCCESS && answer.is_incomplete ? CL_INVALID_OPERATION : code;
  });
}

cl_int CL_API_CALL check_devices_in_children(cl_report_flags_cleat flags,
                                             cl_check_progress_cleat progress, void* user_data,
                                             cl_uint* device_count, size_t size, void* value,
                                             size_t* size_ret) {
  return check_required_devices(nullptr, flags, progress, user_data, device_count, size, value,
                                size_ret);
}

cl_int CL_API_CALL count_working_devices(const char* terms, cl_uint* device_count) {
  return at_c_boundary(0, device_count, [&] {
    const Survey* check = check_once({});
    if (check == nullptr) return CL_INVALID_OPERATION;
    const Selector selector =
        parse_selector(terms != nullptr ? terms : "", check->inputs.settings.local_rank);
    for (const auto& term : selector) {
      if (term.kind == Term::Kind::mistake) return CL_INVALID_VALUE;
    }
    const size_t count =
        working_devices_chosen(make_report(*check, {}, ReportKind::check), selector);
    if (device_count != nullptr) *device_count = static_cast<cl_uint>(count);
    return CL_SUCCESS;
  });
}

cl_int CL_API_CALL choose_working_device(const char* terms, cl_uint time_limit_ms,
                                         cl_device_id* device) {
  if (device == nullptr) return CL_INVALID_VALUE;
  *device = nullptr;
  return at_c_boundary(0, nullptr, [&] {
    Choice choice = choose_device(terms != nullptr ? terms : "", time_limit_ms);
    auto* const chosen = choice.device;
    const cl_int code = choice.code;
    set_latest_choice(std::move(choice));
    *device = chosen;
    return code;
  });
}

cl_int CL_API_CALL give_inventory(const char* loader, TakeInventory take, void* user_data) {
  return at_c_boundary(0, nullptr, [&] {
    assume_place_of(loader);
    start_up(false);
    assume_place_of(nullptr);
    const StartUp* start = finished_start_up;
    if (start == nullptr) return CL_INVALID_OPERATION;
    const std::string bytes = encode_inventory(*with_fresh_answers(start->survey));
    take(bytes.data(), bytes.size(), user_data);
    return CL_SUCCESS;
  });
}

cl_int CL_API_CALL check_for_program(const char* loader, const char* const* program_paths,
                                     cl_check_progress_cleat progress) {
  assume_place_of(loader);
  assume_program(program_paths);
  const cl_int code = check_devices_in_children(0, progress, nullptr, nullptr, 0, nullptr, nullptr);
  assume_place_of(nullptr);
  assume_program(nullptr);
  return code;
}

}  // namespace

void* cleat_function(std::string_view wanted) {
  if (wanted == command_greeting) return address_of(start_as_command);
  if (wanted == inventory_function) return address_of<GiveInventory>(give_inventory);
  if (wanted == check_for_function) return address_of<CheckFor>(check_for_program);
  if (wanted == "clChooseDeviceCLEAT") {
    return address_of<clChooseDeviceCLEAT_fn>(choose_working_device);
  }
  if (wanted == "clCountWorkingDevicesCLEAT") {
    return address_of<clCountWorkingDevicesCLEAT_fn>(count_working_devices);
  }
  if (wanted == "clGetLoaderReportCLEAT") {
    return address_of<clGetLoaderReportCLEAT_fn>(get_loader_report);
  }
  if (wanted == "clCheckDevicesCLEAT") {
    return address_of<clCheckDevicesCLEAT_fn>(check_devices_in_children);
  }
  if (wanted == "clCheckRequiredDevicesCLEAT") {
    return address_of<clCheckRequiredDevicesCLEAT_fn>(check_required_devices);
  }
  return nullptr;
}

}  // namespace cleat
