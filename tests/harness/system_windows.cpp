#include "harness/system.h"

#include "clients/system.h"

namespace harness {
namespace {

// As the C runtime reads it back.
std::string as_argument(const std::string& word) {
  std::string text = "\"";
  size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') text.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    text += character;
  }
  return text.append(backslashes, '\\') + "\" ";
}

HANDLE open_for_child(const fs::path& file) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  return CreateFileW(file.c_str(), FILE_APPEND_DATA | SYNCHRONIZE,
                     FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                     OPEN_ALWAYS, 0, nullptr);
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): as on Linux
intptr_t start_process(Strings command, Strings environment, const fs::path& folder,
                       const fs::path& out, const fs::path& log) {
  std::wstring line;
  for (const auto& word : command) line += test_system::wide(as_argument(word));
  std::wstring block;
  for (const auto& entry : environment) block += test_system::wide(entry) + L'\0';
  // A scenario's crash must not wait for the user. The program inherits this.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdOutput = open_for_child(out);
  startup.hStdError = open_for_child(log);
  PROCESS_INFORMATION process{};
  CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                 block.data(), folder.c_str(), &startup, &process);
  for (const HANDLE handle : {startup.hStdOutput, startup.hStdError, process.hThread}) {
    CloseHandle(handle);
  }
  return reinterpret_cast<intptr_t>(process.hProcess);
}

std::optional<int> status_of(intptr_t process) {
  const auto handle = reinterpret_cast<HANDLE>(process);
  if (WaitForSingleObject(handle, 0) == WAIT_TIMEOUT) return std::nullopt;
  DWORD status = 0;
  GetExitCodeProcess(handle, &status);
  CloseHandle(handle);
  return static_cast<int>(status);
}

void kill_process(intptr_t process) { TerminateProcess(reinterpret_cast<HANDLE>(process), 1); }

void hide_machines_cache() {}

fs::path self_test_folder() {
  static const char anchor = 0;
  // MinGW would take each byte of a narrow string for a letter.
  return fs::path(test_system::wide(test_system::file_holding(&anchor)))
      .parent_path()
      .parent_path();
}

std::string variable_of_this_process(const char* name) {
  const wchar_t* value = _wgetenv(test_system::wide(name).c_str());
  return value != nullptr ? fs::path(value).string() : "";
}

void fix_addresses() {}

}  // namespace harness
