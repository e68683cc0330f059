#include "command/os/console.h"

#include <io.h>

#include "os/windows/win32.h"

#include <shellapi.h>

namespace cleat::os {
namespace {

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

// All but the first.
Strings words_in(const std::wstring& line) {
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(line.c_str(), &count);
  Strings arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(narrow(wide[index]));
  LocalFree(wide);
  return arguments;
}

}  // namespace

Strings command_arguments(int /*count*/, char** /*arguments*/) {
  return words_in(GetCommandLineW());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): as on Linux
ProgramEnd run_in_place(Strings command, Strings environment, const std::string& loader_folder) {
  for (const auto& entry : environment) {
    const size_t equals = entry.find('=', 1);
    SetEnvironmentVariableW(widen(entry.substr(0, equals)).c_str(),
                            widen(entry.substr(equals + 1)).c_str());
  }
  // The program inherits this on Windows. Under Wine it has only PATH to go by.
  SetDllDirectoryW(widen(loader_folder).c_str());
  // Its own part of the command line, with the user's quoting.
  const std::wstring_view line = GetCommandLineW();
  std::wstring own;
  for (size_t at = line.size(); at > 0; --at) {
    if (line[at - 1] != L' ' || at == line.size() || line[at] == L' ') continue;
    if (words_in(std::wstring(L"x ").append(line.substr(at))) == command) own = line.substr(at);
  }
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  PROCESS_INFORMATION process{};
  if (CreateProcessW(nullptr, own.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &process) == 0) {
    return {GetLastError() == ERROR_FILE_NOT_FOUND ? 127 : 126, error_text(GetLastError())};
  }
  const Handle thread(process.hThread);
  const Handle program(process.hProcess);
  SetConsoleCtrlHandler(nullptr, TRUE);  // Ctrl+C is for the program to answer
  WaitForSingleObject(program.get(), INFINITE);
  DWORD status = 0;
  GetExitCodeProcess(program.get(), &status);
  return {static_cast<int>(status)};
}

Output::Output() : descriptor_(_dup(1)) { _dup2(2, 1); }

bool Output::shows_color() const {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor_), &mode) != 0 &&
         SetConsoleMode(handle_of(descriptor_), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void Output::write(std::string_view text) const { write_text(handle_of(descriptor_), text); }

}  // namespace cleat::os
