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

// Ending here keeps debuggers and crash dialogs from starting.
[[noreturn]] void end_with(DWORD exception) {
  // A DLL, or a function of one, could not be delay-loaded, which the program may be able to do.
  constexpr std::array<DWORD, 2> void_ones = {0xC06D007E, 0xC06D007F};
  const bool is_void = std::ranges::count(void_ones, exception) != 0;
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

// The variable holds the channel, and then what SetDllDirectory is to be given, if anything.
void initialise(const std::string& variable) {
  const size_t end = variable.find(';');
  channel = reinterpret_cast<HANDLE>(
      static_cast<uintptr_t>(parse_number(variable.substr(0, end)).value_or(0)));
  if (end != std::string::npos) SetDllDirectoryW(widen(variable.substr(end + 1)).c_str());
  // This runs if a driver exits, and not if the process is ended from outside.
  std::atexit([] {
    if (death_handler != nullptr) death_handler({ChildEnd::Kind::exit, ChildEnd::unknown_status});
  });
  SetHandleInformation(channel, HANDLE_FLAG_INHERIT, 0);
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  _set_error_mode(_OUT_TO_STDERR);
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

void send(std::string_view bytes) { write_all(channel, bytes); }

void for_each_module(void (*visit)(std::string_view path)) {
  static std::array<HMODULE, 1024> modules;
  static std::array<wchar_t, 1024> wide;
  static std::array<char, 3 * wide.size()> path;
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &size);
  for (size_t index = 0; index < std::min<size_t>(modules.size(), size / sizeof(void*)); ++index) {
    const DWORD length =
        GetModuleFileNameW(modules[index], wide.data(), static_cast<DWORD>(wide.size()));
    const int bytes =
        WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(length), path.data(),
                            static_cast<int>(path.size()), nullptr, nullptr);
    if (bytes > 0) visit({path.data(), static_cast<size_t>(bytes)});
  }
}

void finish() {
  death_handler = nullptr;
  ExitProcess(0);
}

}  // namespace cleat::os::in_child
