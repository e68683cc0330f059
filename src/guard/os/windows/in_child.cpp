// The child's side of the helper process.
//
// A driver's crash must be reported, and must not open a dialog or start a debugger. So an
// exception filter sends the last records and ends the process at once. Unlike on Linux, no driver
// gets to tidy up after a crash.
#include "guard/os/child.h"
#include "os/modules.h"
#include "os/windows/win32.h"

#include <psapi.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace cleat::os::in_child {
namespace {

HANDLE channel = nullptr;
void (*death_handler)(ChildEnd) = nullptr;
std::array<char, 3072> faulting_module{};

// Empty if it does not fit.
std::string_view path_of_module(HMODULE module, std::array<char, 3072>& path) {
  static std::array<wchar_t, 1024> wide;  // as the stack may have overflowed
  const DWORD length = GetModuleFileNameW(module, wide.data(), static_cast<DWORD>(wide.size()));
  const int bytes =
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(length), path.data(),
                          static_cast<int>(path.size() - 1), nullptr, nullptr);
  path[static_cast<size_t>(bytes)] = '\0';
  return path.data();
}

// This sees a fault before anyone handles it. The system handles one in a DllMain, and unloads the
// DLL.
LONG WINAPI note_fault(EXCEPTION_POINTERS* exception) {
  const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
  if (record.ExceptionCode != EXCEPTION_ACCESS_VIOLATION &&
      record.ExceptionCode != EXCEPTION_ILLEGAL_INSTRUCTION) {
    return EXCEPTION_CONTINUE_SEARCH;
  }
  MEMORY_BASIC_INFORMATION memory{};
  VirtualQuery(record.ExceptionAddress, &memory, sizeof memory);
  faulting_module[0] = '\0';
  if (memory.Type == MEM_IMAGE) {
    path_of_module(static_cast<HMODULE>(memory.AllocationBase), faulting_module);
  }
  return EXCEPTION_CONTINUE_SEARCH;
}

// Ending here keeps debuggers and crash dialogs from starting.
[[noreturn]] void end_with(DWORD exception) {
  // A DLL, or a function of one, could not be delay-loaded, which the program may be able to do.
  constexpr std::array<DWORD, 2> void_ones = {0xC06D007E, 0xC06D007F};
  const bool is_void = std::ranges::count(void_ones, exception) != 0;
  // Otherwise that fault was one that the driver has handled.
  if (exception != EXCEPTION_ACCESS_VIOLATION && exception != EXCEPTION_ILLEGAL_INSTRUCTION) {
    faulting_module[0] = '\0';
  }
  if (death_handler != nullptr) {
    const auto handler = std::exchange(death_handler, nullptr);
    handler({is_void ? ChildEnd::Kind::killed : ChildEnd::Kind::crash, exception});
  }
  TerminateProcess(GetCurrentProcess(), 0);  // unlike ExitProcess, this runs no driver's code
  std::_Exit(0);
}

LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  end_with(exception->ExceptionRecord->ExceptionCode);
}

}  // namespace

bool is_helper_program() { return lower(loaded_modules().front().soname) == helper_name; }

void close_inherited_descriptors() {}  // it has inherited none

void end_of_host() {}

void watch_for_death(void (*on_death)(ChildEnd)) {
  death_handler = on_death;
  SetUnhandledExceptionFilter(on_exception);
}

void begin_driver() {}  // a DLL cannot be told to tidy up after a crash

Strings replaced_signal_handlers() {
  const auto filter = SetUnhandledExceptionFilter(on_exception);
  return filter == on_exception ? Strings() : Strings{"unhandled exceptions"};
}

// The variable holds the channel, and then how the program has changed its search for DLLs, if it
// has: "12;first;FOLDER" after SetDllDirectory, or "12;only;FOLDER;FOLDER" after
// SetDefaultDllDirectories.
void initialise(const std::string& variable) {
  Strings parts = split(variable, ';');
  parts.resize(std::max<size_t>(parts.size(), 3));
  channel = reinterpret_cast<HANDLE>(static_cast<uintptr_t>(parse_number(parts[0]).value_or(0)));
  if (parts[1] == "first") SetDllDirectoryW(widen(parts[2]).c_str());
  if (parts[1] == "only") {
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_USER_DIRS | LOAD_LIBRARY_SEARCH_SYSTEM32);
    // The folder that is added last is searched first.
    for (size_t at = parts.size() - 1; at >= 2; --at) AddDllDirectory(widen(parts[at]).c_str());
  }
  // This runs if a driver exits, and not if the process is ended from outside.
  std::atexit([] {
    if (death_handler != nullptr) death_handler({ChildEnd::Kind::exit, ChildEnd::unknown_status});
  });
  SetHandleInformation(channel, HANDLE_FLAG_INHERIT, 0);
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  _set_error_mode(_OUT_TO_STDERR);
  AddVectoredExceptionHandler(1, note_fault);
  on_exception_in_dll = end_with;  // the system catches what a DllMain throws, so no filter sees it
  std::signal(SIGABRT, [](int) { end_with(abort_exception); });
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::setvbuf(stderr, nullptr, _IONBF, 0);
}

// The parent has written all of it before this process was allowed to run.
std::string read_request(int /*count*/, char** /*arguments*/) {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  DWORD size = 0;
  PeekNamedPipe(input, nullptr, 0, nullptr, &size, nullptr);
  std::string request(size, '\0');
  if (size == 0 || ReadFile(input, request.data(), size, &size, nullptr) == 0) return {};
  return request;
}

std::string_view crash_site() { return faulting_module.data(); }

void send(std::string_view bytes) { write_all(channel, bytes); }

void for_each_module(void (*visit)(std::string_view path)) {
  static std::array<HMODULE, 1024> modules;
  static std::array<char, 3072> buffer;
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &size);
  for (size_t index = 0; index < std::min<size_t>(modules.size(), size / sizeof(void*)); ++index) {
    if (const auto path = path_of_module(modules[index], buffer); !path.empty()) visit(path);
  }
}

void finish() {
  death_handler = nullptr;
  ExitProcess(0);
}

}  // namespace cleat::os::in_child
