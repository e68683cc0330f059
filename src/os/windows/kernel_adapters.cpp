// Drivers named through the graphics kernel. MinGW has no d3dkmthk.h, so the layouts stand here.
#include "os/windows/sources.h"

#include <dxgi.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace cleat::os {
namespace {

struct KernelAdapter {
  UINT handle;
  LUID luid;
  ULONG sources;
  BOOL precise_regions;
};

struct KernelAdapterList {
  ULONG count;
  KernelAdapter* adapters;
};

struct AdapterQuery {
  UINT handle;
  UINT type;
  void* data;
  UINT size;
};

struct alignas(8) RegistryQuery {
  UINT key_kind = 1;  // the adapter's key
  UINT flags = 1;     // translate the path
  std::array<wchar_t, 260> name{};
  ULONG value_type = 0;
  ULONG physical_adapter = 0;
  ULONG output_size = 0;
  UINT status = 0;
  std::array<wchar_t, 4> output{};  // runs on past the structure
};
static_assert(sizeof(KernelAdapter) == 20 && sizeof(RegistryQuery) == 552 &&
              offsetof(RegistryQuery, output) == 544);

template <class Argument>
auto kernel_function(const char* name) {
  return system_function<LONG(WINAPI*)(Argument*)>(L"gdi32.dll", name);
}

std::string driver_of_adapter(UINT adapter, ULONG value_type) {
  constexpr UINT registry_query = 48;
  constexpr UINT overflow = 1;
  constexpr size_t largest_value = size_t{1} << 20;
  const auto query = kernel_function<AdapterQuery>("D3DKMTQueryAdapterInfo");
  size_t output_size = 0;
  for (int attempt = 0; query != nullptr && attempt < 2 && output_size <= largest_value;
       ++attempt) {
    std::vector<RegistryQuery> storage(2 + output_size / sizeof(RegistryQuery));
    RegistryQuery& data = storage.front();
    std::wstring_view(driver_value_name()).copy(data.name.data(), data.name.size() - 1);
    data.value_type = value_type;
    AdapterQuery request{adapter, registry_query, &data,
                         static_cast<UINT>(sizeof data + output_size)};
    if (query(&request) < 0 || data.status > overflow) break;
    if (data.status != overflow) {
      const size_t room = sizeof data.output + output_size;
      const std::wstring_view text(data.output.data(),
                                   std::min<size_t>(data.output_size, room) / sizeof(wchar_t));
      return narrow(text.substr(0, text.find(L'\0')));
    }
    output_size = data.output_size;
  }
  return {};
}

uint64_t number_of(const LUID& luid) {
  return both_halves(static_cast<DWORD>(luid.HighPart), luid.LowPart);
}

std::vector<uint64_t> preferred_adapters() {
  constexpr GUID factory_interface = {
      0x7B7166EC, 0x21C7, 0x44AE, {0xB2, 0x1A, 0xC9, 0xAE, 0x32, 0x1A, 0xE3, 0x69}};
  const auto create = system_function<HRESULT(WINAPI*)(const GUID*, IDXGIFactory**)>(
      L"dxgi.dll", "CreateDXGIFactory");
  IDXGIFactory* factory = nullptr;
  if (create == nullptr || FAILED(create(&factory_interface, &factory))) return {};
  std::vector<uint64_t> luids;
  IDXGIAdapter* adapter = nullptr;
  for (UINT index = 0; index < 256 && SUCCEEDED(factory->EnumAdapters(index, &adapter)); ++index) {
    DXGI_ADAPTER_DESC description{};
    if (SUCCEEDED(adapter->GetDesc(&description))) {
      luids.push_back(number_of(description.AdapterLuid));
    }
    adapter->Release();
  }
  factory->Release();
  return luids;
}

std::vector<KernelAdapter> open_kernel_adapters() {
  // This export marks the Windows versions that can answer a registry query.
  if (kernel_function<void>("D3DKMTSubmitPresentBltToHwQueue") == nullptr) return {};
  const auto enumerate = kernel_function<KernelAdapterList>("D3DKMTEnumAdapters2");
  KernelAdapterList list{0, nullptr};
  if (enumerate == nullptr || enumerate(&list) < 0 || list.count == 0 || list.count > 4096) {
    return {};
  }
  std::vector<KernelAdapter> adapters(list.count);
  list.adapters = adapters.data();
  adapters.resize(enumerate(&list) < 0 ? 0 : std::min<size_t>(list.count, adapters.size()));
  return adapters;
}

}  // namespace

Registrations drivers_of_kernel_adapters() {
  std::vector<std::pair<uint64_t, std::string>> named;
  for (auto& adapter : open_kernel_adapters()) {
    std::string library = driver_of_adapter(adapter.handle, REG_SZ);
    if (library.empty()) library = driver_of_adapter(adapter.handle, REG_MULTI_SZ);
    if (!library.empty()) named.emplace_back(number_of(adapter.luid), library);
    if (const auto close = kernel_function<UINT>("D3DKMTCloseAdapter")) close(&adapter.handle);
  }
  Registrations drivers;
  const auto add = [&](std::string& library) {
    if (!library.empty()) {
      drivers.push_back({std::string(kernel_source), std::exchange(library, {}), {}});
    }
  };
  // DXGI is slow to start, and one driver needs no order.
  for (const uint64_t preferred :
       named.size() > 1 ? preferred_adapters() : std::vector<uint64_t>()) {
    for (auto& [luid, library] : named) {
      if (luid == preferred) add(library);
    }
  }
  for (auto& rest : named) add(rest.second);
  return drivers;
}

}  // namespace cleat::os
