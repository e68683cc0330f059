#include "os/modules.h"

#include "os/windows/win32.h"

#include <psapi.h>

#include <algorithm>
#include <cstring>

#include "os/exceptions.h"
#include "os/files.h"
#include "os/memory.h"
#include "os/path.h"
#include "os/process_lock.h"
#include "os/unconfined.h"

namespace cleat::os {
namespace {

std::string path_of(HMODULE module) {
  return path_from(
      [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); });
}

std::optional<Module> module_of(HMODULE handle) {
  MODULEINFO info{};
  if (handle == nullptr ||
      GetModuleInformation(GetCurrentProcess(), handle, &info, sizeof info) == 0) {
    return std::nullopt;
  }
  const std::string path = path_of(handle);
  const auto begin = reinterpret_cast<uintptr_t>(info.lpBaseOfDll);
  return Module{path, std::string(file_name(path)), {begin, begin + info.SizeOfImage}};
}

HMODULE handle_at(const void* address, DWORD flag = GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) {
  HMODULE handle = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flag,
                     static_cast<const wchar_t*>(address), &handle);
  return handle;
}

// The region around `address`, if it has one of the `protections`.
Range region_with(const void* address, DWORD protections) {
  MEMORY_BASIC_INFORMATION info{};
  if (VirtualQuery(address, &info, sizeof info) == 0 || info.State != MEM_COMMIT ||
      (info.Protect & protections) == 0 || (info.Protect & PAGE_GUARD) != 0) {
    return {};
  }
  const auto begin = reinterpret_cast<uintptr_t>(info.BaseAddress);
  return {begin, begin + info.RegionSize};
}

constexpr DWORD readable_code = PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;

}  // namespace

void* Library::find(const char* symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), symbol));
}

std::optional<Module> Library::module() const { return module_of(static_cast<HMODULE>(handle)); }

void* find_global_symbol(const char* /*name*/) { return nullptr; }

bool is_global(const Module& /*module*/) { return false; }

void* first_export(std::string_view /*name*/) { return nullptr; }

void* export_of(const Library& library, const char* name) { return library.find(name); }

bool can_bind_deeply() { return false; }

Library open_library(const std::string& path, Binding /*binding*/) {
  assert_no_lock_is_held();
  const auto load = foreign(LoadLibraryExW);
  const bool bare = is_bare_name(path);
  const std::wstring name = widen(bare ? path : absolute(path));
  // As the Khronos loader does. Then with the program's folder, in the two ways that Windows has.
  HMODULE handle = load(name.c_str(), nullptr, bare ? 0 : DWORD{LOAD_WITH_ALTERED_SEARCH_PATH});
  for (const DWORD flags :
       {DWORD{LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS}, DWORD{0}}) {
    if (handle != nullptr || bare || GetLastError() != ERROR_MOD_NOT_FOUND) break;
    handle = load(name.c_str(), nullptr, flags);
  }
  if (handle != nullptr) return {handle, {}};
  const DWORD error = GetLastError();
  // Windows turns an exception in a DLL's start-up into a failure, but the damage is done.
  if (on_exception_in_dll != nullptr && (error == ERROR_NOACCESS || error > 0xFFFFFF)) {
    on_exception_in_dll(error == ERROR_NOACCESS ? EXCEPTION_ACCESS_VIOLATION : error);
  }
  return {nullptr, error_text(error)};
}

bool exports(const Module& /*module*/, std::string_view /*name*/) { return false; }

bool dlopen_is_wrapped() { return false; }

std::string own_file(Confinement /*confinement*/) {
  return path_of(handle_at(reinterpret_cast<void*>(&own_file)));
}

std::string program_file(Confinement /*confinement*/) { return path_of(nullptr); }

void pin_own_file() {
  handle_at(reinterpret_cast<void*>(&own_file), GET_MODULE_HANDLE_EX_FLAG_PIN);
}

// No documented call says what SetDefaultDllDirectories and AddDllDirectory have done.
Strings dll_search_path() {
  using GetPath = LONG(WINAPI*)(const wchar_t*, ULONG, wchar_t**, wchar_t**);
  using ReleasePath = void(WINAPI*)(wchar_t*);
  const auto get_path = system_function<GetPath>(L"ntdll.dll", "LdrGetDllPath");
  const auto release_path = system_function<ReleasePath>(L"ntdll.dll", "RtlReleasePath");
  wchar_t* path = nullptr;
  wchar_t* unused = nullptr;
  if (get_path == nullptr || release_path == nullptr ||
      get_path(L"any.dll", 0, &path, &unused) != 0) {
    return {};
  }
  const std::string list = narrow(path);
  release_path(path);
  return split_list(list, ';');
}

Strings process_library_folders() {
  Strings folders = {folder_of(path_of(nullptr))};
  for (const auto& folder : dll_search_path()) {
    if (is_absolute(folder)) add_once(folders, folder);
  }
  return folders;
}

std::vector<Module> loaded_modules() {
  std::vector<HMODULE> handles(4096);
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), handles.data(),
                     static_cast<DWORD>(handles.size() * sizeof(void*)), &size);
  handles.resize(std::min<size_t>(handles.size(), size / sizeof(void*)));
  std::vector<Module> modules;
  for (const HMODULE handle : handles) {
    if (auto module = module_of(handle)) modules.push_back(std::move(*module));
  }
  return modules;
}

std::optional<Module> module_at(const void* address) { return module_of(handle_at(address)); }

std::optional<Range> known_memory_around(const void* address, Access access) {
  constexpr DWORD data = PAGE_READONLY | PAGE_READWRITE | PAGE_WRITECOPY;
  return region_with(address, readable_code | (access == Access::execute ? PAGE_EXECUTE : data));
}

std::optional<Range> code_around(const void* address) {
  return known_memory_around(address, Access::execute);
}

size_t read_memory(const void* from, void* to, size_t size, size_t /*presumed*/) {
  size_t done = 0;
  while (done < size) {
    const uintptr_t next = reinterpret_cast<uintptr_t>(from) + done;
    const auto* source = reinterpret_cast<const char*>(next);
    const Range region = *known_memory_around(source, Access::read);
    if (!region.holds(source)) break;
    const size_t part = std::min<size_t>(size - done, region.end - next);
    std::memcpy(static_cast<char*>(to) + done, source, part);
    done += part;
  }
  return done;
}

std::vector<const void*> call_stack() {
  std::vector<void*> frames(62);
  frames.resize(
      RtlCaptureStackBackTrace(0, static_cast<DWORD>(frames.size()), frames.data(), nullptr));
  return {frames.begin(), frames.end()};
}

Strings system_library_folders() { return {path_from(GetSystemDirectoryW)}; }

std::string linker_cache_file() { return {}; }

}  // namespace cleat::os
