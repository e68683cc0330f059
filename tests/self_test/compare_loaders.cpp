// Usage: compare_loaders CLEAT OTHER
// Lists the devices of two loaders, each in a process of its own, and fails if the lists differ.
#include "clients/system.h"
#include "loader/api/api.h"

#include <shellapi.h>

namespace {

namespace slot = cleat::slot;

constexpr int exit_no_loader = 9;

template <size_t Slot>
cleat::Function<Slot> function_of(void* loader) {
  return reinterpret_cast<cleat::Function<Slot>>(
      test_system::find_symbol(loader, cleat::name_of[Slot]));
}

int list_devices(const wchar_t* path) {
  void* loader = LoadLibraryW(path);
  if (loader == nullptr) return exit_no_loader;
  std::array<cl_platform_id, 64> platforms{};
  function_of<slot::clGetPlatformIDs>(loader)(64, platforms.data(), nullptr);
  for (auto* platform : platforms) {
    if (platform == nullptr) break;
    std::array<char, 256> name{};
    std::array<cl_device_id, 64> devices{};
    function_of<slot::clGetPlatformInfo>(loader)(platform, CL_PLATFORM_NAME, name.size(),
                                                 name.data(), nullptr);
    std::printf("  platform %s\n", name.data());
    function_of<slot::clGetDeviceIDs>(loader)(platform, CL_DEVICE_TYPE_ALL, 64, devices.data(),
                                              nullptr);
    for (auto* device : devices) {
      if (device == nullptr) break;
      function_of<slot::clGetDeviceInfo>(loader)(device, CL_DEVICE_NAME, name.size(), name.data(),
                                                 nullptr);
      std::printf("    device %s\n", name.data());
    }
  }
  return 0;
}

// Returns the exit status.
int list_in_process(const std::wstring& self, const std::wstring& loader, std::string& list) {
  FILE* pipe = _wpopen((L"\"\"" + self + L"\" \"" + loader + L"\"\"").c_str(), L"r");
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) list += static_cast<char>(byte);
  return _pclose(pipe);
}

}  // namespace

int main() {
  int count = 0;
  wchar_t** arguments = CommandLineToArgvW(GetCommandLineW(), &count);
  if (count == 2) return list_devices(arguments[1]);
  if (count != 3) return 2;
  std::string ours;
  std::string theirs;
  const int our_status = list_in_process(arguments[0], arguments[1], ours);
  const int their_status = list_in_process(arguments[0], arguments[2], theirs);
  std::printf("Cleat (status %d):\n%sThe other loader (status %d):\n%s", our_status, ours.c_str(),
              their_status, theirs.c_str());
  if (their_status == exit_no_loader) {
    std::puts("There is no other loader to compare with.");
  } else {
    std::puts(ours == theirs ? "The lists are the same." : "The lists DIFFER.");
  }
  return our_status == 0 && (their_status != 0 || ours == theirs) ? 0 : 1;
}
