// The little that fakes and clients need from the operating system.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#ifdef _WIN32
#include <windows.h>
#define TEST_EXPORT extern "C" __declspec(dllexport)
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>
#define TEST_EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace test_system {

constexpr size_t page_size = 65536;  // a multiple of every system's

#ifdef _WIN32

inline std::wstring wide(const std::string& text) {
  std::wstring result(text.size() + 1, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, text.c_str(), -1, result.data(), static_cast<int>(result.size()));
  return result.substr(0, result.find(L'\0'));
}

inline std::string file_holding(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<const wchar_t*>(address),
                     &module);
  std::wstring name(4096, L'\0');
  GetModuleFileNameW(module, name.data(), 4096);
  std::string path(4096, '\0');
  WideCharToMultiByte(CP_UTF8, 0, name.c_str(), -1, path.data(), 4096, nullptr, nullptr);
  return path.substr(0, path.find('\0'));
}

inline FILE* open_file(const std::string& path, const char* mode) {
  return _wfopen(wide(path).c_str(), wide(mode).c_str());
}
inline void remove_file(const std::string& path) { _wremove(wide(path).c_str()); }
inline void* open_library(const std::string& path) { return LoadLibraryW(wide(path).c_str()); }
inline void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
inline void* loader_library() { return GetModuleHandleW(L"OpenCL.dll"); }
inline void sleep_ms(int milliseconds) { Sleep(static_cast<DWORD>(milliseconds)); }
inline void set_variable(const std::string& name) { _putenv((name + "=1").c_str()); }
inline void* open_library_for_all(const std::string& path) { return open_library(path); }
inline void throw_foreign_exception() {
  RaiseException(0xE06D7363, EXCEPTION_NONCONTINUABLE, 0, nullptr);
}

// The end of a writable page that an unreadable one follows.
inline char* memory_before_a_gap() {
  auto* pages =
      static_cast<char*>(VirtualAlloc(nullptr, 2 * page_size, MEM_RESERVE, PAGE_NOACCESS));
  VirtualAlloc(pages, page_size, MEM_COMMIT, PAGE_READWRITE);
  return pages + page_size;
}

#else

inline std::string file_holding(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fname;
}

inline FILE* open_file(const std::string& path, const char* mode) {
  return std::fopen(path.c_str(), mode);
}
inline void remove_file(const std::string& path) { std::remove(path.c_str()); }
inline void* open_library(const std::string& path) { return dlopen(path.c_str(), RTLD_LAZY); }
inline void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
inline void* loader_library() { return RTLD_DEFAULT; }
inline void sleep_ms(int milliseconds) { usleep(static_cast<useconds_t>(milliseconds) * 1000); }
inline void set_variable(const std::string& name) { setenv(name.c_str(), "1", 1); }
inline void* open_library_for_all(const std::string& path) {
  return dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
}
inline void throw_foreign_exception() {
  static _Unwind_Exception exception{};
  _Unwind_RaiseException(&exception);
  std::abort();
}

// The end of a writable page that an unreadable one follows.
inline char* memory_before_a_gap() {
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages, page_size, PROT_READ | PROT_WRITE);
  return pages + page_size;
}

#endif

// AddressSanitizer cannot see a fake's own C++ runtime unwind the stack, and must be told.
inline void prepare_to_throw() {
  if (void* tell = find_symbol(loader_library(), "__asan_handle_no_return")) {
    reinterpret_cast<void (*)()>(tell)();
  }
}

inline void make_file(const std::string& path) { std::fclose(open_file(path, "wb")); }

inline void await_file(const std::string& path) {
  FILE* file = nullptr;
  while ((file = open_file(path, "rb")) == nullptr) sleep_ms(5);
  std::fclose(file);
}

template <class Pointer>
Pointer loader_function(const char* name) {
  return reinterpret_cast<Pointer>(find_symbol(loader_library(), name));
}

}  // namespace test_system
