// The Vendors and Layers keys. A 32-bit process is redirected to their WOW6432Node twins.
#include <algorithm>

#include "os/windows/sources.h"

namespace cleat::os {
namespace {

struct NumberedValue {
  Registration registration;
  DWORD number = 0;
};

std::vector<NumberedValue> values_of(std::string_view key_name) {
  const std::wstring path = widen(key_name.substr(key_name.find('\\') + 1));
  HKEY key = nullptr;
  if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, path.c_str(), 0, KEY_QUERY_VALUE, &key) != ERROR_SUCCESS) {
    return {};
  }
  std::vector<NumberedValue> values;
  std::wstring name(16384, L'\0');  // the registry's limit
  for (DWORD index = 0; index < 65536; ++index) {
    auto length = static_cast<DWORD>(name.size());
    DWORD type = REG_NONE;
    // The data is read apart, so that an oversized value is one bad entry and no more.
    const LSTATUS code =
        RegEnumValueW(key, index, name.data(), &length, nullptr, &type, nullptr, nullptr);
    if (code == ERROR_NO_MORE_ITEMS) break;
    if (code != ERROR_SUCCESS || length == 0) continue;
    NumberedValue value{{std::string(key_name), narrow({name.data(), length}), {}}};
    DWORD size = sizeof value.number;
    if (type != REG_DWORD ||
        RegQueryValueExW(key, name.c_str(), nullptr, nullptr,
                         reinterpret_cast<BYTE*>(&value.number), &size) != ERROR_SUCCESS) {
      value.registration.refusal = cause::bad_registry_value{"REG_DWORD"};
    }
    values.push_back(std::move(value));
  }
  RegCloseKey(key);
  return values;
}

}  // namespace

const wchar_t* driver_value_name() {
  BOOL wow = FALSE;
  IsWow64Process(GetCurrentProcess(), &wow);
  return wow != 0 ? L"OpenCLDriverNameWow" : L"OpenCLDriverName";
}

Registrations drivers_in_vendors_key() {
  Registrations drivers;
  for (auto& [registration, number] : values_of(vendors_key)) {
    if (number != 0 && !registration.refusal) {
      registration.refusal = cause::disabled_in_registry{};
    }
    drivers.push_back(std::move(registration));
  }
  return drivers;
}

Registrations layers_in_layers_key() {
  auto values = values_of(layers_key);
  std::stable_sort(values.begin(), values.end(),
                   [](const auto& one, const auto& other) { return one.number < other.number; });
  Registrations layers;
  for (auto& value : values) layers.push_back(std::move(value.registration));
  return layers;
}

}  // namespace cleat::os
