#include "loader/loading/stand_in.h"

#include "loader/api/answers.h"
#include "loader/dispatch/handles.h"
#include "loader/dispatch/routes.h"

namespace cleat {
namespace {

// It starts as a driver's object does, so that any loader can dispatch on it.
struct StandIn {
  Object object;
  const PlatformInfo* info;
};

cl_int CL_API_CALL forecast_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                 void* value, size_t* size_ret) {
  for (const auto& answer : reinterpret_cast<const StandIn*>(platform)->info->answers) {
    if (answer.name != name) continue;
    return answer.code != CL_SUCCESS ? answer.code
                                     : answer_with_bytes(answer.bytes, size, value, size_ret);
  }
  return CL_INVALID_VALUE;
}

cl_int why_no_device_of(cl_device_type type) {
  const cl_device_type known_types = 2 * cl_device_type{CL_DEVICE_TYPE_CUSTOM} - 1;
  return (type & known_types) != 0 ? CL_DEVICE_NOT_FOUND : CL_INVALID_DEVICE_TYPE;
}

cl_int CL_API_CALL list_no_device(cl_platform_id /*platform*/, cl_device_type type,
                                  cl_uint capacity, cl_device_id* devices, cl_uint* count) {
  if (devices == nullptr ? count == nullptr : capacity == 0) return CL_INVALID_VALUE;
  if (count != nullptr) *count = 0;
  return why_no_device_of(type);
}

cl_context CL_API_CALL no_context_of_type(const cl_context_properties* /*properties*/,
                                          cl_device_type type, ContextErrorCallback /*notify*/,
                                          void* /*user_data*/, cl_int* error) {
  return fail_with<cl_context>(why_no_device_of(type), error);
}

template <size_t Slot, cl_int Code, class = Function<Slot>>
struct Always;

template <size_t Slot, cl_int Code, class Return, class... Arguments>
struct Always<Slot, Code, Return(CL_API_CALL*)(Arguments...)> {
  static Return CL_API_CALL call(Arguments... arguments) {
    return fail_with<Return>(Code, arguments...);
  }
};

template <size_t Slot>
void serve(Table& table, Function<Slot> function) {
  table.slots[Slot] = address_of(function);
  table.source[Slot] = SlotSource::native;
}

template <size_t Slot, cl_int Code>
void always_answer(Table& table) {
  serve<Slot>(table, &Always<Slot, Code>::call);
}

// Only the calls that take a platform can reach it.
const Table* new_stand_in_table(const std::string& name) {
  auto* table = new Table{routes_to_drivers()};
  auto* owner = new TableOwner;
  owner->name = name;
  table->owner = owner;
  serve<slot::clGetPlatformInfo>(*table, forecast_info);
  serve<slot::clGetDeviceIDs>(*table, list_no_device);
  serve<slot::clCreateContextFromType>(*table, no_context_of_type);
  always_answer<slot::clCreateContext, CL_INVALID_DEVICE>(*table);
  always_answer<slot::clGetGLContextInfoKHR, CL_INVALID_OPERATION>(*table);
  always_answer<slot::clUnloadPlatformCompiler, CL_SUCCESS>(*table);
  always_answer<slot::clGetExtensionFunctionAddressForPlatform, CL_SUCCESS>(*table);
  return register_table(table, &table->slots);
}

}  // namespace

std::vector<Platform> make_stand_ins(const DriverRecord& driver) {
  std::vector<Platform> platforms;
  const auto& infos = driver.forecast.result.platforms;
  const Table* table = infos.empty() ? nullptr : new_stand_in_table(driver.candidate.label);
  for (const auto& info : infos) {
    auto* stand_in = new StandIn{{table->key, nullptr}, &info};
    platforms.push_back({reinterpret_cast<cl_platform_id>(stand_in), table, {}});
  }
  return platforms;
}

}  // namespace cleat
