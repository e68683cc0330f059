// File descriptors that stay out of the application's way.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace cleat::os {

// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

inline std::string error_text(int code) { return std::strerror(code); }

class Descriptor {
 public:
  // Below this are the standard streams, which the application may have closed and may still
  // write to.
  static constexpr int lowest = 3;

  Descriptor() = default;
  explicit Descriptor(int number, int at_least = lowest) : number_(number) {
    if (number >= 0 && number < at_least) {
      number_ = fcntl(number, F_DUPFD_CLOEXEC, at_least);
      close(number);
    }
  }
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

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1], Descriptor::lowest + 1);  // clear of the child's record channel
  }
  explicit operator bool() const { return reader && writer; }

  Descriptor reader;
  Descriptor writer;
};

Descriptor open_descriptor(int folder, const char* path, int flags);
bool write_all(int descriptor, std::string_view bytes);
// As write_all(), but a broken pipe or a file size limit raises no signal in the application.
bool write_harmlessly(int descriptor, std::string_view bytes);
// From the current position to the end, or `limit` bytes.
std::string read_up_to(int descriptor, size_t limit);
// For the files of /proc and /sys, which have no size. Empty if it cannot be read.
std::string read_kernel_file(const std::string& path);
std::string read_link(const char* path);

}  // namespace cleat::os
