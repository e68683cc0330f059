// File descriptors that stay out of the application's way.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cleat::os {

// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

inline std::string error_text(int code) { return std::strerror(code); }

// As exec takes them.
inline std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

class Descriptor {
 public:
  // Below this are the standard streams, which the application may have closed and may still
  // write to.
  static constexpr int lowest = 3;

  Descriptor() = default;
  // Moves it above the standard streams.
  explicit Descriptor(int number) : number_(number) {
    if (number >= 0 && number < lowest) {
      number_ = fcntl(number, F_DUPFD_CLOEXEC, lowest);
      close(number);
    }
  }
  // Keeps whatever number it gets, as dlopen does, since a sandbox may forbid the move. Nothing
  // that the application writes to a closed stream can reach such a file.
  static Descriptor for_reading(const char* path, int more_flags = 0);
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

Descriptor open_descriptor(int folder, const char* path, int flags);
bool write_all(int descriptor, std::string_view bytes);
// As write_all(), but a broken pipe or a file size limit raises no signal in the application.
bool write_harmlessly(int descriptor, std::string_view bytes);
// From the current position to the end, or `limit` bytes.
std::string read_up_to(int descriptor, size_t limit);
// For the files of /proc and /sys, which have no size. Empty if it cannot be read.
std::string read_kernel_file(const std::string& path);
// A field of /proc/PID/status, or 0.
uint64_t status_number(std::string_view status, std::string_view name);
std::string read_link(const char* path);

}  // namespace cleat::os
