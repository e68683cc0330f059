// cleat-helper.exe, the program in which OpenCL.dll tries drivers. A vendor may sign it, so it
// loads nothing but a file of its own folder. Its command line is that file's name.
#include <windows.h>

#include <array>
#include <cwchar>

#include "build_config.h"

int WINAPI wWinMain(HINSTANCE /*instance*/, HINSTANCE /*previous*/, wchar_t* name, int /*show*/) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  static std::array<wchar_t, 32768> path;
  const DWORD length = GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size()));
  const size_t name_length = std::wcslen(name);
  if (length == 0 || length + name_length >= path.size() ||
      std::wcspbrk(name, L"\\/:") != nullptr) {
    return 2;
  }
  std::wmemcpy(std::wcsrchr(path.data(), L'\\') + 1, name, name_length + 1);
  const HMODULE library = LoadLibraryExW(path.data(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  void* run = library != nullptr ? reinterpret_cast<void*>(GetProcAddress(library, "CleatRunTrial"))
                                 : nullptr;
  if (run != nullptr) reinterpret_cast<void(WINAPI*)(const char*)>(run)(cleat::build::helper_tag);
  return 2;
}
