// Handles, wide strings and error texts.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cleat::os {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);
std::string error_text(DWORD code);

// For the functions that take a buffer and return the length: big enough for any path.
template <class Fill>
std::string path_from(Fill fill) {
  std::wstring buffer(32768, L'\0');
  const auto length = static_cast<size_t>(fill(buffer.data(), static_cast<DWORD>(buffer.size())));
  return length < buffer.size() ? narrow({buffer.data(), length}) : std::string();
}

class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE release() { return std::exchange(handle_, nullptr); }

 private:
  HANDLE handle_ = nullptr;
};

inline constexpr std::string_view helper_name = "cleat-helper.exe";

// The folders in which Windows now seeks a DLL for this process, in order. "." is the current one.
std::vector<std::string> dll_search_path();

// STATUS_FATAL_APP_EXIT, by which the child reports abort().
inline constexpr DWORD abort_exception = 0x40000015;

// How abort() ends a process in any C runtime but the child's own, unless it fast-fails.
inline constexpr DWORD status_after_abort = 3;

// A child sets this, to hear of an exception while a DLL was being loaded.
inline void (*on_exception_in_dll)(DWORD exception) = nullptr;

// Opens a file or folder without getting in anyone's way.
Handle open_shared(const std::string& path, DWORD access, DWORD flags = 0);
std::string read_at(HANDLE file, uint64_t offset, size_t length);
bool write_all(HANDLE file, std::string_view bytes);
// As write_all(), but converts the text for a console.
void write_text(HANDLE file, std::string_view text);
// A TOKEN_* structure of this process, or empty.
std::vector<char> token_information(TOKEN_INFORMATION_CLASS kind);

inline uint64_t both_halves(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }
inline uint64_t ticks_of(const FILETIME& time) {
  return both_halves(time.dwHighDateTime, time.dwLowDateTime);
}

// A function that not every Windows has, or that should not be loaded until it is needed.
template <class Pointer>
Pointer system_function(const wchar_t* library, const char* name) {
  const HMODULE module = LoadLibraryExW(library, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (module == nullptr) return nullptr;
  return reinterpret_cast<Pointer>(reinterpret_cast<void*>(GetProcAddress(module, name)));
}

}  // namespace cleat::os
