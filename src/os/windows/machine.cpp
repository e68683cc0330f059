#include "os/machine.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/archive.h"
#include "build_config.h"
#include "os/files.h"
#include "os/path.h"
#include "os/unconfined.h"
#include "os/windows/sources.h"

namespace cleat::os {
namespace {

std::string_view package_architecture() {
  if (build::processor == "x86-64") return "x64";
  return build::processor == "aarch64" ? "arm64" : build::processor;
}

Registrations drivers_in_package() {
  const auto list = system_function<LONG(WINAPI*)(PCWSTR, UINT32*, PWSTR*, UINT32*, WCHAR*)>(
      L"kernel32.dll", "GetPackagesByPackageFamily");
  const auto locate = system_function<LONG(WINAPI*)(PCWSTR, UINT32*, PWSTR)>(
      L"kernel32.dll", "GetPackagePathByFullName");
  constexpr const wchar_t* family = L"Microsoft.D3DMappingLayers_8wekyb3d8bbwe";
  UINT32 count = 0;
  UINT32 length = 0;
  if (list == nullptr || locate == nullptr ||
      list(family, &count, nullptr, &length, nullptr) != ERROR_INSUFFICIENT_BUFFER || count == 0) {
    return {};
  }
  std::vector<PWSTR> names(count);
  std::wstring text(length, L'\0');
  if (list(family, &count, names.data(), &length, text.data()) != ERROR_SUCCESS || count == 0) {
    return {};
  }
  const std::string folder = path_from([&](wchar_t* buffer, UINT32 size) {
    return locate(names.front(), &size, buffer) == ERROR_SUCCESS ? std::wstring_view(buffer).size()
                                                                 : 0;
  });
  if (folder.empty()) return {};
  return {{std::string(package_source),
           concat({folder, "\\", package_architecture(), "\\OpenCLOn12.dll"}),
           {}}};
}

uint64_t boot_identity() {
  DWORD id = 0;
  DWORD size = sizeof id;
  if (RegGetValueW(HKEY_LOCAL_MACHINE,
                   L"SYSTEM\\CurrentControlSet\\Control\\Session Manager\\Memory "
                   L"Management\\PrefetchParameters",
                   L"BootId", RRF_RT_REG_DWORD, nullptr, &id, &size) == ERROR_SUCCESS) {
    return id;
  }
  // The time of the boot, coarse enough that the clock's drift rarely changes it.
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  return (ticks_of(now) / 10'000 - GetTickCount64()) / 60'000;
}

}  // namespace

Strings system_vendor_folders() { return {}; }

Sources system_drivers() {
  Sources sources;
  for (const auto place : {kernel_source, device_source, package_source, vendors_key}) {
    sources.others.emplace_back(place);
  }
  for (const auto find : {drivers_of_kernel_adapters, drivers_of_devices, drivers_in_package,
                          drivers_in_vendors_key}) {
    for (auto& found : find()) {
      // One driver is normally named in several of these places, which is not worth reporting.
      const auto is_same = [&](const Registration& earlier) {
        return !earlier.refusal && earlier.library == found.library;
      };
      if (std::none_of(sources.registrations.begin(), sources.registrations.end(), is_same)) {
        sources.registrations.push_back(std::move(found));
      }
    }
  }
  return sources;
}

Sources system_layers() { return {{}, {}, layers_in_layers_key()}; }

std::optional<std::vector<DeviceNode>> forbidden_device_nodes(Confinement /*confinement*/) {
  return std::vector<DeviceNode>();
}

std::string account_for_shell() { return {}; }

// An instance ID starts as PCI\VEN_10DE&DEV_2684 does.
std::vector<Gpu> pci_gpus(Confinement /*confinement*/) {
  std::vector<Gpu> gpus;
  for (const auto& id : display_adapter_ids()) {
    if (!glob_matches("PCI\\VEN_????&DEV_????*", id)) continue;
    gpus.push_back({{}, lower(id.substr(8, 4)), lower(id.substr(17, 4)), {}});
  }
  return gpus;
}

std::vector<Gpu> other_render_devices() { return {}; }

std::string module_version(std::string_view /*module*/) { return {}; }

std::string render_node_of(const Gpu& /*gpu*/) { return {}; }

bool is_in_container() { return false; }

Strings files_in_driver_store(const Strings& names) {
  const auto entries_of = [](const std::string& folder) {
    Strings paths = list_folder(folder).names;
    for (auto& path : paths) path = path_in(folder, path);
    return paths;
  };
  Strings files;
  // AMD keeps its files one folder further down. A name with a dot is taken for a file, which
  // saves asking about each of many thousands.
  for (const auto& package :
       entries_of(path_from(GetSystemDirectoryW) + R"(\DriverStore\FileRepository)")) {
    Strings paths;
    for (const auto& path : entries_of(package)) {
      append(paths, contains(file_name(path), ".") ? Strings{path} : entries_of(path));
    }
    for (const auto& path : paths) {
      if (contains(names, lower(file_name(path)))) files.push_back(path);
    }
  }
  std::ranges::stable_sort(files, std::greater(),
                           [](const std::string& file) { return stamp_of(file).modified; });
  return files;
}

Strings paths_matching(const std::string& /*pattern*/) { return {}; }

// On Windows only an attempt to write can tell, so assume that it would work.
bool may_write(const std::string& /*path*/) { return true; }

SystemInfo describe_system() {
  // Unlike GetVersionEx, this does not depend on the program's manifest.
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  system_function<LONG(WINAPI*)(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion")(&version);
  return {"Windows",
          concat({"NT ", decimal(version.dwMajorVersion), ".", decimal(version.dwMinorVersion), ".",
                  decimal(version.dwBuildNumber), " ", build::processor}),
          {},
          machine_name()};
}

std::string boot_id() { return encode(machine_name(), boot_identity()); }

std::string reachable_devices() {
  DWORD session = 0;  // a remote session may see other adapters
  ProcessIdToSessionId(GetCurrentProcessId(), &session);
  return encode(session);
}

// The adapters and their drivers show in what is registered, which every plan is keyed by.
std::string hardware_state() { return describe_system().kernel; }

std::string machine_name() {
  std::array<wchar_t, MAX_COMPUTERNAME_LENGTH + 1> name{};
  auto size = static_cast<DWORD>(name.size());
  GetComputerNameW(name.data(), &size);
  return narrow(name.data());
}

}  // namespace cleat::os
