#include "os/windows/win32.h"

#include <array>

#include "base/text.h"

namespace cleat::os {

std::wstring widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(
      static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                          static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

std::string error_text(DWORD code) {
  std::array<wchar_t, 512> buffer{};
  const DWORD length =
      FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, code, 0,
                     buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
  std::string text = narrow({buffer.data(), length});
  // These stand for a file, or for details that only the system knew.
  text = replace_all(text, "%1", "that file");
  for (const char* place : {"%2", "%3", "%hs"}) text = replace_all(text, place, "...");
  return concat({trim(text), " (error ", decimal(code), ")"});
}

Handle open_shared(const std::string& path, DWORD access, DWORD flags) {
  return Handle(CreateFileW(widen(path).c_str(), access,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

std::string read_at(HANDLE file, uint64_t offset, size_t length) {
  std::string bytes(length, '\0');
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  DWORD count = 0;
  if (ReadFile(file, bytes.data(), static_cast<DWORD>(length), &count, &position) == 0) count = 0;
  bytes.resize(count);
  return bytes;
}

bool write_all(HANDLE file, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (WriteFile(file, bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr) == 0 ||
        count == 0) {
      return false;
    }
  }
  return true;
}

void write_text(HANDLE file, std::string_view text) {
  DWORD unused = 0;
  if (GetConsoleMode(file, &unused) == 0) {
    write_all(file, text);
    return;
  }
  const std::wstring wide = widen(text);
  WriteConsoleW(file, wide.data(), static_cast<DWORD>(wide.size()), &unused, nullptr);
}

std::vector<char> token_information(TOKEN_INFORMATION_CLASS kind) {
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened) == 0) return {};
  const Handle token(opened);
  std::vector<char> buffer(sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE);
  DWORD size = 0;
  if (GetTokenInformation(token.get(), kind, buffer.data(), static_cast<DWORD>(buffer.size()),
                          &size) == 0) {
    return {};
  }
  return buffer;
}

}  // namespace cleat::os
