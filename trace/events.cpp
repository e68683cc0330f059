#include "trace/events.h"

#include <exception>

#include "loader/settings/environment.h"
#include "os/files.h"
#include "os/process.h"
#include "os/unconfined.h"
#include "trace/call_text.h"
#include "trace/names.h"
#include "trace/objects.h"
#include "trace/output.h"
#include "trace/queries.h"
#include "trace/system.h"
#include "trace/totals.h"

namespace cleat::trace {

// Never freed, since a driver may call back late, or once for each device.
struct WatchedBuild {
  size_t slot;
  CallText text;
  ProgramCallback callback;
  void* data;
  uint64_t thread = thread_id();
  // Only the thread that called the build uses these two.
  bool has_returned = false;
  std::optional<Circumstances> failure{};
  WatchedBuild* earlier = nullptr;
};

namespace {

constinit std::atomic<WatchedBuild*> latest_watched_build{nullptr};  // for a leak check to find
constinit bool was_forked_after_a_call = false;

template <class Work>
void harmlessly(Work work) {
  const os::CallerShield shield;
  try {
    work();
  } catch (const std::exception&) {
    os::write_to_stderr("cleat-trace: out of memory, so a line is missing\n");
  }
}

void report_failure(size_t slot, const CallText& text, cl_int error, const Circumstances& found) {
  const Novelty novelty = count_failure(slot, error,
                                        concat({text.outline, found.place, found.kernel,
                                                join(found.log, "\n"), join(found.causes, "\n")}));
  if (novelty == Novelty::repeat && !prints_every_call) return;
  std::string line = concat({text.whole, " failed"});
  if (error != CL_SUCCESS) line += " with " + error_name(error);
  if (!found.kernel.empty()) line += " for kernel " + found.kernel;
  if (!found.place.empty()) line += " on " + found.place;
  Strings lines = {line};
  if (novelty != Novelty::repeat) {
    for (const auto& entry : found.log) lines.push_back("  | " + entry);
    for (const auto& cause : found.causes) lines.push_back("  cause: " + cause);
    if (was_forked_after_a_call) {
      lines.emplace_back(
          "  possible cause: this process was forked after its parent had started OpenCL, which "
          "few drivers allow. Fork before the first OpenCL call, or start the child afresh, as "
          "Python's multiprocessing does with \"spawn\"");
    }
  }
  if (novelty == Novelty::first_too_many && !prints_every_call) {
    lines.push_back(concat({"further such failures of ", name_of[slot], " are only counted"}));
  }
  print(lines);
}

// Empty for any other call, and for a handle that is not known to be a kernel.
std::string launched_kernel(const Call& call) {
  if (!is_launch(call.slot)) return {};
  const auto object = find_object(call.arguments[1]);
  if (!object || !makes_kernels(object->maker)) return {};
  return as_text(ask<slot::clGetKernelInfo>(as_pointer<cl_kernel>(call.arguments[1]),
                                            cl_uint{CL_KERNEL_FUNCTION_NAME}));
}

cl_int error_of_failed(size_t build) {
  if (build == slot::clCompileProgram) return CL_COMPILE_PROGRAM_FAILURE;
  return build == slot::clLinkProgram ? CL_LINK_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
}

void CL_CALLBACK on_build_end(cl_program program, void* data) {
  auto& build = *static_cast<WatchedBuild*>(data);
  harmlessly([&] {
    auto failure = failed_build_of(program);
    if (build.thread == thread_id() && !build.has_returned) {
      build.failure = std::move(failure);  // the call has yet to give its error
    } else if (failure) {
      report_failure(build.slot, build.text, error_of_failed(build.slot), *failure);
    }
  });
  build.callback(program, build.data);
}

void start_counting() {
  start_totals();
  start_objects();
}

}  // namespace

void start_tracing() {
  const os::CallerShield shield;
  const Environment environment = Environment::of_this_process();
  const std::string file = environment.get("CLEAT_TRACE_FILE");
  print_to(file.empty() ? file : os::absolute(file));
  const std::string level = lower(environment.get("CLEAT_TRACE"));
  prints_every_call = level == "all";
  if (!contains({"", "failures", "all"}, level)) {
    print({concat({"CLEAT_TRACE=", level, " is ignored; it takes failures or all"})});
  }
  start_counting();
  run_in_forked_children([] {
    was_forked_after_a_call = has_been_called;
    harmlessly(start_counting);
  });
  os::run_after_program_ends(print_summary);  // ocl-icd never calls clDeinitLayer
}

void before_call(const Call& call) {
  harmlessly([&] {
    if (!has_been_called.exchange(true)) print(describe_platforms());
    if (!prints_every_call) return;
    const std::string kernel = launched_kernel(call);
    print({concat({text_of(call).whole, kernel.empty() ? "" : " for kernel ", kernel})});
  });
}

void after_giving(size_t slot, const void* handles, size_t count) {
  harmlessly([&] {
    Strings texts;
    Strings lines;
    for (void* handle : std::span(static_cast<void* const*>(handles), count)) {
      if (prints_every_call) texts.push_back(hex_text(as_word(handle)));
      if (slot == slot::clGetDeviceIDs && is_new_device(as_word(handle))) {
        lines.push_back(describe_device(static_cast<cl_device_id>(handle)));
      }
    }
    if (!texts.empty()) {
      lines.insert(lines.begin(), concat({"  ", name_of[slot], " gave ", join(texts, ", ")}));
    }
    print(lines);
  });
}

void after_failure(const Call& call, cl_int error, void* made) {
  harmlessly([&] {
    report_failure(call.slot, text_of(call), error, circumstances_of(call, error, made));
  });
}

void after_making_context_or_queue(const Call& call, void* made) {
  harmlessly([&] {
    const bool is_context =
        call.slot == slot::clCreateContext || call.slot == slot::clCreateContextFromType;
    for (const auto& device : devices_used_by(call, made)) {
      (is_context ? count_context : count_queue)(device);
    }
  });
}

void print_summary() {
  harmlessly([] {
    Strings lines = take_summary();
    append(lines, take_unreleased());
    print(lines);
  });
}

WatchedBuild* watch_build(const Call& call, ProgramCallback& callback, void*& data) {
  WatchedBuild* build = nullptr;
  harmlessly([&] {
    build = new WatchedBuild{call.slot, text_of(call), callback, data};
    build->earlier = latest_watched_build.exchange(build);
    callback = on_build_end;
    data = build;
  });
  return build;
}

void after_watched_build(WatchedBuild& build, cl_int error) {
  build.has_returned = true;
  harmlessly([&] {
    const auto failure = std::exchange(build.failure, std::nullopt);
    if (error == CL_SUCCESS && !failure) return;
    report_failure(build.slot, build.text,
                   error != CL_SUCCESS ? error : error_of_failed(build.slot),
                   failure.value_or(Circumstances()));
  });
}

}  // namespace cleat::trace
