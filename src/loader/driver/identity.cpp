// The rarer questions, which tell one device from another.
#include <algorithm>

#include "loader/driver/query.h"

namespace cleat {
namespace {

class DeviceQuestions {
 public:
  DeviceQuestions(const DeviceInfo& device, const Table& table)
      : device_(static_cast<cl_device_id>(device.handle)),
        get_info_(function_in<slot::clGetDeviceInfo>(table.slots)),
        extensions_(split(device.extensions, ' ')) {}

  bool shares_host_memory() const {
    cl_bool shares = CL_FALSE;
    return ask(CL_DEVICE_HOST_UNIFIED_MEMORY, shares) && shares != CL_FALSE;
  }

  std::string uuid() const {
    constexpr cl_device_info uuid_query = 0x106A;
    std::array<unsigned char, 16> bytes{};
    if (!has("cl_khr_device_uuid") || !ask(uuid_query, bytes) ||
        *std::max_element(bytes.begin(), bytes.end()) == 0) {
      return {};
    }
    std::string text;
    for (size_t at = 0; at < bytes.size(); ++at) {
      if (at >= 4 && at <= 10 && at % 2 == 0) text += '-';
      text += hexadecimal(bytes[at], 2);
    }
    return text;
  }

  std::string pci_address() const {
    constexpr cl_device_info khr_query = 0x410F;
    std::array<cl_uint, 4> khr{};
    if (has("cl_khr_pci_bus_info") && ask(khr_query, khr)) {
      return address(khr[0], khr[1], khr[2], khr[3]);
    }

    constexpr cl_device_info amd_query = 0x4037;
    struct {
      cl_uint type;  // 1 for PCI Express
      std::array<unsigned char, 20> bytes;
    } amd{};
    if (has("cl_amd_device_attribute_query") && ask(amd_query, amd) && amd.type == 1) {
      return address(0, amd.bytes[17], amd.bytes[18], amd.bytes[19]);
    }
    return {};
  }

 private:
  bool has(std::string_view extension) const { return contains(extensions_, extension); }

  template <class Value>
  bool ask(cl_device_info name, Value& value) const {
    return os::call_foreign(get_info_, device_, name, sizeof value, &value, nullptr) == CL_SUCCESS;
  }

  // All zeros is the host bridge, and so means that the driver does not know.
  static std::string address(cl_uint domain, cl_uint bus, cl_uint device, cl_uint function) {
    if ((domain | bus | device | function) == 0) return {};
    return concat({hexadecimal(domain, domain > 0xFFFF ? 5 : 4), ":", hexadecimal(bus, 2), ":",
                   hexadecimal(device, 2), ".", hexadecimal(function, 1)});
  }

  cl_device_id device_;
  Function<slot::clGetDeviceInfo> get_info_;
  Strings extensions_;
};

}  // namespace

void identify(std::vector<PlatformInfo>& platforms) {
  for (auto& platform : platforms) {
    for (auto& device : platform.devices) {
      const Table* table =
          device.identity.known ? nullptr : table_for(device.handle, slot::clGetDeviceInfo);
      if (table == nullptr) continue;
      const DeviceQuestions questions(device, *table);
      device.identity = {true, questions.shares_host_memory(), questions.uuid(),
                         questions.pci_address()};
    }
  }
}

}  // namespace cleat
