#include "os/files.h"

#include "os/path.h"
#include "os/unconfined.h"
#include "os/windows/win32.h"

namespace cleat::os {

FileStamp stamp_of(const std::string& path) {
  const Handle file = open_shared(path, FILE_READ_ATTRIBUTES);
  if (!file) {
    const bool denied = !path.empty() && GetLastError() == ERROR_ACCESS_DENIED;
    return {.kind = denied ? FileKind::inaccessible : FileKind::missing};
  }
  BY_HANDLE_FILE_INFORMATION info{};
  if (GetFileType(file.get()) != FILE_TYPE_DISK ||
      GetFileInformationByHandle(file.get(), &info) == 0) {
    return {.kind = FileKind::special};
  }
  return {(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileKind::folder
                                                                  : FileKind::regular,
          info.dwVolumeSerialNumber,
          both_halves(info.nFileIndexHigh, info.nFileIndexLow),
          both_halves(info.nFileSizeHigh, info.nFileSizeLow),
          ticks_of(info.ftLastWriteTime),
          ticks_of(info.ftCreationTime)};
}

uint64_t file_clock() {
  FILETIME now{};
  GetSystemTimePreciseAsFileTime(&now);
  return ticks_of(now);
}

bool is_dangling_link(const std::string& path) {
  return GetFileAttributesW(widen(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

Listing list_folder(const std::string& path) {
  WIN32_FIND_DATAW entry{};
  const HANDLE search = FindFirstFileW(widen(path_in(path, "*")).c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return {{}, error_text(GetLastError())};
  Listing listing;
  do {
    const std::wstring_view name = entry.cFileName;
    if (name != L"." && name != L"..") listing.names.push_back(narrow(name));
  } while (FindNextFileW(search, &entry) != 0);
  FindClose(search);
  sort_unique(listing.names);
  return listing;
}

bool is_absolute(std::string_view path) {
  const auto is_separator = [&](size_t at) { return path[at] == '\\' || path[at] == '/'; };
  return path.size() >= 3 &&
         (path[1] == ':' ? is_separator(2) : is_separator(0) && is_separator(1));
}

std::string absolute(const std::string& path) {
  const std::string full = path_from([&](wchar_t* buffer, DWORD size) {
    return GetFullPathNameW(widen(path).c_str(), size, buffer, nullptr);
  });
  return full.empty() ? path : full;
}

std::string real_path(const std::string& path) {
  const Handle file = open_shared(path, FILE_READ_ATTRIBUTES);
  if (!file) return path;
  const std::string resolved = path_from([&](wchar_t* buffer, DWORD size) {
    return GetFinalPathNameByHandleW(file.get(), buffer, size, 0);
  });
  // It starts with \\?\, which a drive letter does not need.
  return resolved.size() > 6 && resolved[5] == ':' ? resolved.substr(4) : absolute(path);
}

std::string started_file() { return {}; }

std::string first_operand() { return {}; }

File::File(const std::string& path) {
  Handle file = open_shared(path, GENERIC_READ);
  LARGE_INTEGER size{};
  if (!file || GetFileSizeEx(file.get(), &size) == 0) {
    error_ = error_text(GetLastError());
    return;
  }
  size_ = static_cast<uint64_t>(size.QuadPart);
  handle_ = reinterpret_cast<intptr_t>(file.release());
}

File::~File() {
  if (handle_ != -1) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

std::string File::read(uint64_t offset, size_t length) const {
  return handle_ == -1 ? std::string() : read_at(reinterpret_cast<HANDLE>(handle_), offset, length);
}

}  // namespace cleat::os
