#include "loading/stand_in.h"

#include "api/answers.h"
#include "dispatch/handles.h"
#include "dispatch/routes.h"
#include "messages/log.h"
#include "os/exceptions.h"
#include "os/process_lock.h"

namespace cleat {
namespace {

struct UnloadedDriver {
  const DriverPlan& planned;
  const LoadOptions options;
  const Markers& markers;
  ProcessLock lock{};
  std::atomic<const Driver*> loaded{nullptr};
};

// It starts as a driver's object does, so that any loader can dispatch on it.
struct StandIn {
  Object object;
  UnloadedDriver* driver;
  size_t number;
};

constinit thread_local bool is_loading_for_stand_in = false;

const StandIn& stand_in_for(cl_platform_id platform) {
  return *reinterpret_cast<const StandIn*>(platform);
}

void load_at_last(UnloadedDriver& driver) {
  const LoadRequest& request = driver.planned.request;
  log(LogLevel::debug, request.name, cause::loading{request.library});
  const OpenedDriver opened =
      open_driver(request, driver.options);  // under no lock, as at start-up
  driver.lock.hold_for(
      [&] {
        if (driver.loaded.load() != nullptr) return;
        auto* started = new Driver;
        os::survives([&] { *started = start_driver(opened, driver.options, announce_nothing); });
        driver.loaded = started;
      },
      default_timeout_ms);
}

// Null if the driver fails, or is itself the one that asks.
const Platform* real_platform(cl_platform_id platform) {
  const StandIn& stand_in = stand_in_for(platform);
  UnloadedDriver& driver = *stand_in.driver;
  if (driver.loaded.load() == nullptr && !std::exchange(is_loading_for_stand_in, true)) {
    const os::CallerShield shield;
    Markers::Scope marker(driver.markers);
    runs_out_of_memory([&] {
      marker.mark(driver.planned.request.library);
      load_at_last(driver);
    });
    is_loading_for_stand_in = false;
  }
  const Driver* loaded = driver.loaded;
  return loaded != nullptr && stand_in.number < loaded->platforms.size()
             ? &loaded->platforms[stand_in.number]
             : nullptr;
}

template <size_t Slot, class = Function<Slot>>
struct PassOn;

template <size_t Slot, class Return, class... Rest>
struct PassOn<Slot, Return(CL_API_CALL*)(cl_platform_id, Rest...)> {
  static Return CL_API_CALL call(cl_platform_id platform, Rest... rest) {
    const Platform* real = real_platform(platform);
    if (real == nullptr) return fail_with<Return>(CL_INVALID_PLATFORM, platform, rest...);
    return function_in<Slot>(real->table->slots)(real->id, rest...);
  }
};

using Properties = std::array<cl_context_properties, 65>;

// Copies the list, with the driver's platform in place of the stand-in.
const Platform* with_real_platform(const cl_context_properties* given, Properties& copy) {
  const Platform* real = nullptr;
  for (size_t at = 0; given != nullptr && given[at] != 0 && at + 2 < copy.size(); at += 2) {
    copy[at] = given[at];
    copy[at + 1] = given[at + 1];
    if (given[at] != CL_CONTEXT_PLATFORM) continue;
    if (real == nullptr) real = real_platform(reinterpret_cast<cl_platform_id>(given[at + 1]));
    if (real == nullptr) break;
    copy[at + 1] = reinterpret_cast<cl_context_properties>(real->id);
  }
  return real;
}

template <size_t Slot, class Return, class... Rest>
struct PassOn<Slot, Return(CL_API_CALL*)(const cl_context_properties*, Rest...)> {
  static Return CL_API_CALL call(const cl_context_properties* properties, Rest... rest) {
    Properties copy{};
    const Platform* real = with_real_platform(properties, copy);
    if (real == nullptr) return fail_with<Return>(CL_INVALID_PLATFORM, rest...);
    if (real->table->source[Slot] == SlotSource::missing) {
      return fail_with<Return>(report_missing(*real->table, Slot), rest...);
    }
    return function_in<Slot>(real->table->slots)(copy.data(), rest...);
  }
};

cl_int CL_API_CALL info_from_plan(cl_platform_id platform, cl_platform_info name, size_t size,
                                  void* value, size_t* size_ret) {
  const StandIn& stand_in = stand_in_for(platform);
  for (const auto& answer : stand_in.driver->planned.result.platforms[stand_in.number].answers) {
    if (answer.name != name) continue;
    return answer.code != CL_SUCCESS ? answer.code
                                     : answer_with_bytes(answer.bytes, size, value, size_ret);
  }
  return PassOn<slot::clGetPlatformInfo>::call(platform, name, size, value, size_ret);
}

cl_int CL_API_CALL list_no_device(cl_platform_id /*platform*/, cl_device_type type,
                                  cl_uint capacity, cl_device_id* devices, cl_uint* count) {
  return is_device_type(type) ? answer_with_devices({}, capacity, devices, count)
                              : CL_INVALID_DEVICE_TYPE;
}

void serve_slot(Table& table, size_t index, void* function) {
  table.slots[index] = function;
  table.source[index] = SlotSource::native;
}

template <size_t... Slot>
void pass_on(Table& table) {
  (serve_slot(table, Slot, address_of(&PassOn<Slot>::call)), ...);
}

// Only the calls that take a platform can reach it.
const Table* new_stand_in_table(const std::string& name) {
  auto* table = new Table{routes_to_drivers()};
  auto* owner = new TableOwner;
  owner->name = name;
  table->owner = owner;
  serve_slot(*table, slot::clGetPlatformInfo, address_of(&info_from_plan));
  serve_slot(*table, slot::clGetDeviceIDs, address_of(&list_no_device));
  pass_on<slot::clCreateContext, slot::clCreateContextFromType, slot::clGetGLContextInfoKHR,
          slot::clUnloadPlatformCompiler, slot::clGetExtensionFunctionAddressForPlatform>(*table);
  return register_table(table, &table->slots);
}

}  // namespace

std::vector<Platform> make_stand_ins(const DriverPlan& planned, const LoadOptions& options,
                                     const Markers& markers) {
  std::vector<Platform> platforms;
  if (planned.result.platforms.empty()) return platforms;
  auto* driver = new UnloadedDriver{planned, options, markers};
  const Table* table = new_stand_in_table(planned.request.name);
  for (const auto& info : planned.result.platforms) {
    auto* stand_in = new StandIn{{table->key, nullptr}, driver, platforms.size()};
    // With siblings, a context's properties always name the platform.
    Platform platform{reinterpret_cast<cl_platform_id>(stand_in), table, {}, true};
    for (const auto& answer : info.answers) {
      if (answer.name == CL_PLATFORM_ICD_SUFFIX_KHR) {
        platform.suffix = answer.bytes.substr(0, answer.bytes.find('\0'));
      }
    }
    platforms.push_back(std::move(platform));
  }
  return platforms;
}

}  // namespace cleat
