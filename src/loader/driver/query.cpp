#include "loader/driver/query.h"

#include "loader/dispatch/fallbacks.h"
#include "os/conventions.h"

namespace cleat {
namespace {

constexpr cl_uint most_devices = 4096;  // of one driver
constexpr size_t longest_extension_list = size_t{16} << 10;

std::string shortened(std::string_view text) { return std::string(trim(text.substr(0, 256))); }

cl_uint count_of_type(const Platform& platform, cl_device_type type) {
  cl_uint count = 0;
  const auto get_devices = driver_function<slot::clGetDeviceIDs>(*platform.table);
  return get_devices(platform.id, type, 0U, nullptr, &count) == CL_SUCCESS ? count : 0;
}

DeviceInfo describe_device(cl_device_id device) {
  DeviceInfo info;
  info.handle = device;
  const Table* table = table_for(device, slot::clGetDeviceInfo);
  if (table == nullptr) return info;
  const auto get_info = driver_function<slot::clGetDeviceInfo>(*table);
  const auto text = [&](cl_device_info name) {
    return query_text([&](size_t size, void* value, size_t* size_ret) {
      return get_info(device, name, size, value, size_ret);
    });
  };
  info.name = shortened(text(CL_DEVICE_NAME));
  info.vendor = shortened(text(CL_DEVICE_VENDOR));
  info.version = shortened(text(CL_DEVICE_VERSION));
  info.driver_version = shortened(text(CL_DRIVER_VERSION));
  const auto ask = [&](cl_device_info name, auto& value) {
    get_info(device, name, sizeof value, &value, nullptr);
  };
  ask(CL_DEVICE_TYPE, info.type);
  // Nearly every program asks these too. Dying of a rarer question must cost no program the driver.
  info.extensions = text(CL_DEVICE_EXTENSIONS).substr(0, longest_extension_list);
  ask(CL_DEVICE_GLOBAL_MEM_SIZE, info.memory);
  cl_uint number = 0;
  ask(CL_DEVICE_MAX_COMPUTE_UNITS, number);
  ask(CL_DEVICE_AVAILABLE, number);
  return info;
}

void add_devices_of_type(const Platform& platform, cl_device_type type,
                         std::vector<cl_device_id>& devices) {
  const cl_uint count = std::min(count_of_type(platform, type), most_devices);
  std::vector<cl_device_id> found(count);
  const auto get_devices = driver_function<slot::clGetDeviceIDs>(*platform.table);
  if (count == 0 || get_devices(platform.id, type, count, found.data(), nullptr) != CL_SUCCESS) {
    return;
  }
  std::erase_if(found, [&](cl_device_id device) {
    return device == nullptr || std::find(devices.begin(), devices.end(), device) != devices.end();
  });
  devices.insert(devices.end(), found.begin(), found.end());
}

DeviceCounts counts_of(const Platform& platform) {
  const cl_uint all = count_of_type(platform, CL_DEVICE_TYPE_ALL);
  if (all == 0) return {.customs = count_of_type(platform, CL_DEVICE_TYPE_CUSTOM)};
  return {count_of_type(platform, CL_DEVICE_TYPE_GPU), count_of_type(platform, CL_DEVICE_TYPE_CPU),
          all};
}

void describe_platform(const Platform& platform, PlatformInfo& info, Announce announce) {
  announce("clGetPlatformInfo");
  const auto get_info = function_in<slot::clGetPlatformInfo>(platform.table->slots);
  info.name = shortened(platform_text(get_info, platform.id, CL_PLATFORM_NAME));
  info.vendor = shortened(platform_text(get_info, platform.id, CL_PLATFORM_VENDOR));
  info.version = shortened(platform_text(get_info, platform.id, CL_PLATFORM_VERSION));
  announce("clGetDeviceIDs");
  const auto devices = devices_of(platform);
  announce("clGetDeviceInfo");
  info.devices.clear();
  for (auto* device : devices) info.devices.push_back(describe_device(device));
}

}  // namespace

CallSupport call_support(const Platform& platform) {
  Strings missing;
  Strings fallbacks;
  for (size_t index = 0; index < slot::count; ++index) {
    const bool reaches_drivers = index != slot::clGetPlatformIDs &&
                                 index != slot::clUnloadCompiler &&
                                 index != slot::clGetExtensionFunctionAddress &&
                                 (os::conventions.has_direct3d || !is_direct3d(block_of[index]));
    const SlotSource source = platform.table->source[index];
    if (!reaches_drivers || source == SlotSource::native) continue;
    const bool served = source == SlotSource::fallback ||
                        os::call_foreign(khr_form, std::cref(*platform.table), index) != nullptr;
    Strings& names = served ? fallbacks : missing;
    names.emplace_back(name_of[index]);
  }
  return {join(missing, " "), join(fallbacks, " ")};
}

void count_devices(Driver& driver, Announce announce) {
  announce("clGetDeviceIDs");
  std::vector<PlatformInfo> infos(driver.platforms.size());
  int64_t total = 0;
  for (size_t at = 0; at < infos.size(); ++at) {
    infos[at].counts = counts_of(driver.platforms[at]);
    total += infos[at].counts.all;
  }
  if (total > most_devices) driver.result.failure = cause::too_many_devices{decimal(total)};
  driver.result.platforms = std::move(infos);
}

std::vector<cl_device_id> devices_of(const Platform& platform) {
  std::vector<cl_device_id> devices;
  add_devices_of_type(platform, CL_DEVICE_TYPE_ALL, devices);
  add_devices_of_type(platform, CL_DEVICE_TYPE_CUSTOM, devices);
  return devices;
}

void describe(Driver& driver, Announce announce) {
  for (size_t at = 0; at < driver.platforms.size(); ++at) {
    describe_platform(driver.platforms[at], driver.result.platforms[at], announce);
  }
}

}  // namespace cleat
