#include "os/console.h"

#include <io.h>

#include "os/windows/win32.h"

#include <shellapi.h>

namespace cleat::os {
namespace {

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

}  // namespace

Strings command_arguments(int /*count*/, char** /*arguments*/) {
  int count = 0;
  wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
  Strings arguments;
  for (int index = 1; index < count; ++index) arguments.push_back(narrow(wide[index]));
  LocalFree(wide);
  return arguments;
}

Output::Output() : descriptor_(_dup(1)) { _dup2(2, 1); }

bool Output::shows_color() const {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor_), &mode) != 0 &&
         SetConsoleMode(handle_of(descriptor_), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void Output::write(std::string_view text) const { write_text(handle_of(descriptor_), text); }

}  // namespace cleat::os
