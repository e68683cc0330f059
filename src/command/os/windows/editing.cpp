#include "command/os/editing.h"

#include "os/files.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"
#include "os/windows/win32.h"

namespace cleat::os {

EditLock::EditLock(const std::string& folder) {
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find_first_of("\\/", end + 1);
    CreateDirectoryW(widen(folder.substr(0, end)).c_str(), nullptr);
  }
  // The file stays: one that is being deleted cannot be told from one that may not be opened.
  Handle file(CreateFileW(widen(path_in(folder, ".lock")).c_str(), GENERIC_READ | GENERIC_WRITE,
                          FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_ALWAYS,
                          FILE_ATTRIBUTE_HIDDEN, nullptr));
  if (!file) return;
  OVERLAPPED start{};
  LockFileEx(file.get(), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &start);
  handle_ = reinterpret_cast<intptr_t>(file.release());
}

EditLock::~EditLock() {
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::string replace_contents(const std::string& path, std::string_view bytes) {
  const std::string file = real_path(path);
  const std::wstring draft = widen(concat({file, ".", decimal(process_id())}));
  std::string error;
  {
    const Handle opened(CreateFileW(draft.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS,
                                    FILE_ATTRIBUTE_NORMAL, nullptr));
    if (!opened || !write_all(opened.get(), bytes) || FlushFileBuffers(opened.get()) == 0) {
      error = error_text(GetLastError());
    }
  }
  if (error.empty() && MoveFileExW(draft.c_str(), widen(file).c_str(),
                                   MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0) {
    error = error_text(GetLastError());
  }
  if (!error.empty()) DeleteFileW(draft.c_str());
  return error;
}

}  // namespace cleat::os
