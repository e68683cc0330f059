#include <algorithm>
#include <array>
#include <charconv>

#include "base/archive.h"
#include "build_config.h"
#include "driver/driver.h"
#include "driver/query.h"
#include "messages/log.h"
#include "os/child.h"
#include "os/exceptions.h"
#include "os/process.h"
#include "rehearsal/child/protocol.h"
#include "settings/environment.h"

namespace cleat {
namespace {

constinit Strings* modules_sent = nullptr;

// Allocates nothing, since it also runs after a crash, and needs little of a copy's stack.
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

// The application may never see the exit status, and the cache must watch what was loaded.
void send_last_records(os::Ending ending) {
  std::array<char, 24> digits{};
  std::to_chars(digits.data(), &digits.back(), static_cast<uint32_t>(ending.code));
  Record kind = ending.kind == os::Ending::Kind::exit ? Record::exit : Record::crash;
  if (ending.kind == os::Ending::Kind::unknown) kind = Record::vanished;
  send_short(kind, digits.data());
  os::in_child::for_each_module([](std::string_view path) {
    if (!contains(*modules_sent, path)) send_short(Record::module, path);
  });
}

void announce_call(const char* call) { send_short(Record::call, call); }

void mark_output() { os::write_to_stderr({&output_mark, 1}); }

template <class... Values>
void begin_phase(Record kind, const Values&... values) {
  mark_output();
  os::in_child::begin_driver();
  send_values(kind, values...);
}

struct TriedDriver {
  Driver driver;
  Strings signals;  // whose handlers it has replaced
  std::vector<PlatformInfo> platforms{};
};

TriedDriver load_one(const Request& request, size_t index) {
  begin_phase(Record::driver, index);
  const size_t earlier = os::loaded_modules().size();
  const auto opened = open_driver(request.drivers[index], request.options);
  TriedDriver tried{start_driver(opened, request.options, announce_call),
                    os::in_child::replaced_signal_handlers()};
  send_new_modules();
  const auto modules = os::loaded_modules();
  if (modules.size() > earlier && std::any_of(modules.begin() + static_cast<ptrdiff_t>(earlier),
                                              modules.end(), os::is_global)) {
    send_short(Record::global, {});
  }
  return tried;
}

void list_devices(const Request& request, size_t index, TriedDriver& tried) {
  begin_phase(Record::listing, index);
  Driver& driver = tried.driver;
  announce_call("clGetDeviceIDs");
  refuse_if_too_many_devices(driver);
  auto& platforms = tried.platforms = describe(driver.platforms, announce_call);
  for (size_t at = 0; request.kernels == Kernels::of_all && at < platforms.size(); ++at) {
    announce_call("clGetExtensionFunctionAddressForPlatform");
    platforms[at].calls = call_support(driver.platforms[at]);
  }
  send_new_modules();
  for (const auto& name : os::in_child::replaced_signal_handlers()) add_once(tried.signals, name);
  Findings notes;
  if (!tried.signals.empty()) notes.push_back(cause::replaces_signals{join(tried.signals, " ")});
  send_values(Record::loaded, driver.failure, notes, platforms);
}

std::vector<TriedDriver> load_all(const Request& request) {
  std::vector<TriedDriver> drivers;
  for (size_t listed = 0; listed < request.drivers.size(); ++listed) {
    while (drivers.size() < (request.loads_all_first ? request.drivers.size() : listed + 1)) {
      drivers.push_back(load_one(request, drivers.size()));
    }
    list_devices(request, listed, drivers[listed]);
  }
  return drivers;
}

void run_all_kernels(const std::vector<TriedDriver>& drivers, const Request& request) {
  size_t number = 0;
  for (size_t driver = request.kernels == Kernels::of_all ? 0 : drivers.size() - 1;
       driver < drivers.size(); ++driver) {
    const auto& platforms = drivers[driver].driver.platforms;
    for (size_t platform = 0; platform < platforms.size(); ++platform) {
      const auto devices = devices_of(platforms[platform]);
      for (size_t device = 0; device < devices.size(); ++device, ++number) {
        if (number < request.first_device) continue;
        begin_phase(Record::device, driver, platform, device, number);
        const Finding fault =
            run_test_kernel(platforms[platform].id, devices[device], announce_call);
        send_new_modules();
        send_values(Record::checked, fault);
      }
    }
  }
}

void identify_all(std::vector<TriedDriver>& drivers, const Request& request) {
  for (size_t index = 0; index < drivers.size(); ++index) {
    begin_phase(Record::identifying, index);
    auto& platforms = drivers[index].platforms;
    identify(platforms);
    const bool for_stand_in =
        request.drivers[index].may_get_stand_in && device_count(platforms) == 0;
    for (size_t at = 0; for_stand_in && at < platforms.size(); ++at) {
      platforms[at].answers = platform_answers(drivers[index].driver.platforms[at]);
      platforms[at].calls = call_support(drivers[index].driver.platforms[at]);
    }
    send_values(Record::identified, platforms);
  }
}

}  // namespace

void serve(const Request& request) {
  modules_sent = new Strings;
  os::in_child::watch_for_death(send_last_records);
  os::let_exceptions_end_the_process();
  set_log_level(LogLevel::off);
  send_short(Record::hello, build::version);
  send_new_modules();
  os::in_child::replaced_signal_handlers();
  auto drivers = load_all(request);
  if (request.kernels != Kernels::none) run_all_kernels(drivers, request);
  if (request.identifies) identify_all(drivers, request);
  send_short(Record::done, {});
}

void run_if_child(int count, char** arguments) {
  const std::string marker = Environment::of_this_process().get(os::child_variable);
  if (marker.empty()) return;
  os::in_child::initialise(marker);
  if (Request wanted; decode(os::in_child::read_request(count, arguments), wanted)) serve(wanted);
  os::in_child::finish();
}

}  // namespace cleat
