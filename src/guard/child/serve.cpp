// The child's side: running the request, and reporting each step.
//
// The child opens the program's libraries, runs the load sequence, and then any test kernels. It
// may die at any point, so it sends a record before each thing that it does: `step`, then `call
// clGetDeviceIDs`, and only then the call. record_reader.h reads these in the parent. What runs
// after a crash must not allocate, since the driver may have corrupted the heap.
#include <algorithm>
#include <array>
#include <charconv>

#include "base/archive.h"
#include "base/log.h"
#include "build_config.h"
#include "guard/child/protocol.h"
#include "guard/child/test_kernel.h"
#include "guard/os/child.h"
#include "loader/driver/driver.h"
#include "loader/driver/query.h"
#include "loader/guard.h"
#include "loader/settings/environment.h"
#include "os/exceptions.h"
#include "os/process.h"
#include "os/process_lock.h"

namespace cleat {
namespace {

constinit Strings* modules_sent = nullptr;  // null outside a child
constinit std::atomic<bool> was_called = false;
constinit bool has_begun = false;  // with the drivers

// Allocates nothing, since it also runs after a crash.
void send_short(Record kind, std::string_view contents) {
  std::array<char, 16> head{};
  char* end = std::to_chars(head.data(), head.data() + 8, contents.size() + 1).ptr;
  *end++ = ':';
  *end++ = static_cast<char>(kind);
  os::in_child::send({head.data(), static_cast<size_t>(end - head.data())});
  os::in_child::send(contents);
}

template <class... Values>
void send_values(Record kind, const Values&... values) {
  os::in_child::send(encode(static_cast<char>(kind) + encode(values...)));
}

void send_new_modules() {
  os::in_child::for_each_module([](std::string_view path) {
    if (contains(*modules_sent, path)) return;
    modules_sent->emplace_back(path);
    send_short(Record::module, path);
  });
}

void send_reentry() {
  if (was_called.exchange(false) && has_begun) send_short(Record::reentry, {});
}

// The application may never see the exit status, and the cache must watch what was loaded.
void send_last_records(os::ChildEnd ending) {
  std::array<char, 24> digits{};
  std::to_chars(digits.data(), &digits.back(), static_cast<uint32_t>(ending.code));
  send_reentry();
  if (const auto site = os::in_child::crash_site(); !site.empty()) send_short(Record::site, site);
  const Record if_signal =
      ending.kind == os::ChildEnd::Kind::killed ? Record::killed : Record::crash;
  send_short(ending.kind == os::ChildEnd::Kind::exit ? Record::exit : if_signal, digits.data());
  os::in_child::for_each_module([](std::string_view path) {
    if (!contains(*modules_sent, path)) send_short(Record::module, path);
  });
}

void announce_call(const char* call) { send_short(Record::call, call); }

template <class... Values>
void begin_phase(Record kind, const Values&... values) {
  send_reentry();
  has_begun = true;
  os::write_to_stderr({&output_mark, 1});
  send_values(kind, values...);
}

class Reporter final : public StepObserver {
 public:
  Reporter(const Request& request, std::vector<Driver>& drivers)
      : request_(request), drivers_(drivers), signals_(drivers.size()) {
    announce = announce_call;
  }

  void around(const Step& step, const std::function<void()>& work) override {
    if (step.stage != Stage::start) os::in_child::begin_driver();
    if (step.stage == Stage::open) modules_before_ = os::loaded_modules().size();
    begin_phase(Record::step);
    work();
  }

  void end(const Step& step) override {
    send_new_modules();
    Strings& signals = signals_[step.driver];
    for (const auto& name : os::in_child::replaced_signal_handlers()) add_once(signals, name);
    const bool is_rehearsal = request_.sequence.drivers[step.driver].goal == Stage::identify;
    if (is_rehearsal && step.stage == Stage::start && has_made_a_library_global()) {
      send_short(Record::global, {});
    }
    if (step.stage < Stage::describe) return;

    Driver& driver = drivers_[step.driver];
    auto& platforms = driver.result.platforms;
    const bool is_check = request_.kernels.driver == KernelRequest::every_driver;
    for (size_t at = 0; at < platforms.size() && is_check; ++at) {
      announce_call("clGetExtensionFunctionAddressForPlatform");
      platforms[at].calls = call_support(driver.platforms[at]);
    }
    Findings notes;
    if (!signals.empty()) notes.push_back(cause::replaces_signals{join(signals, " ")});
    send_values(Record::result, driver.result.failure, notes, platforms);
  }

 private:
  bool has_made_a_library_global() const {
    const auto modules = os::loaded_modules();
    const auto before = static_cast<ptrdiff_t>(std::min(modules_before_, modules.size()));
    return std::any_of(modules.begin() + before, modules.end(), os::is_global);
  }

  const Request& request_;
  std::vector<Driver>& drivers_;
  std::vector<Strings> signals_;  // whose handlers each driver has replaced
  size_t modules_before_ = 0;
};

void run_kernels(const std::vector<Driver>& drivers, const KernelRequest& request) {
  size_t number = 0;
  for (size_t driver = 0; driver < drivers.size(); ++driver) {
    if (request.driver != KernelRequest::every_driver && request.driver != driver) continue;
    const auto& platforms = drivers[driver].result.platforms;
    for (size_t platform = 0; platform < platforms.size(); ++platform) {
      const auto& devices = platforms[platform].devices;
      for (size_t device = 0; device < devices.size(); ++device, ++number) {
        if (number < request.first_device ||
            (request.only_first && number > request.first_device)) {
          continue;
        }
        os::in_child::begin_driver();
        begin_phase(Record::device, driver, platform, device, number);
        const KernelResult result =
            run_test_kernel(drivers[driver].platforms[platform].id,
                            static_cast<cl_device_id>(devices[device].handle),
                            request.newer_queue_call, announce_call);
        send_new_modules();
        send_values(Record::checked, result);
      }
    }
  }
}

void serve(const Request& request) {
  modules_sent = new Strings;
  os::let_exceptions_end_the_process();
  os::allow_linker_under_lock();
  set_up_log(LogLevel::off, os::Confinement::none);
  if (!request.keeps_descriptors) os::in_child::close_inherited_descriptors();
  os::in_child::watch_for_death(send_last_records);
  send_short(Record::hello, build::version);
  for (const auto& library : request.host_libraries) {
    send_short(Record::host, {});
    os::open_library(library.path, library.is_global ? os::Binding::global : os::Binding::lazy);
  }
  os::in_child::end_of_host();
  os::in_child::watch_for_death(send_last_records);  // ahead of any handler of theirs
  send_new_modules();
  os::in_child::replaced_signal_handlers();

  std::vector<Driver> drivers(request.sequence.drivers.size());
  std::vector<Driver*> places;
  for (auto& driver : drivers) places.push_back(&driver);
  SharedSteps steps;
  StepWalker walker(steps);
  Reporter reporter(request, drivers);
  run(request.sequence, places, walker, reporter);
  run_kernels(drivers, request.kernels);
  send_short(Record::done, {});
}

}  // namespace

// A library's constructor may call OpenCL before the child's main function has begun.
bool guard::is_child(const Environment& environment) {
  return modules_sent != nullptr ||
         (environment.has(os::child_variable) && os::in_child::is_helper_program());
}

void guard::note_early_call() noexcept {
  if (modules_sent != nullptr) was_called = true;
}

void run_if_child(int count, char** arguments) {
  const std::string variable = Environment::of_this_process().get(os::child_variable);
  if (variable.empty()) return;
  os::in_child::initialise(variable);
  if (Request wanted; decode(os::in_child::read_request(count, arguments), wanted)) serve(wanted);
  os::in_child::finish();
}

}  // namespace cleat
