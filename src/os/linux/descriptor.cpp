#include "os/linux/descriptor.h"

#include <algorithm>
#include <climits>
#include <csignal>
#include <vector>

#include "base/text.h"

namespace cleat::os {

namespace {

int open_number(int folder, const char* path, int flags) {
  return uninterrupted(
      [&] { return openat(folder, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600); });
}

}  // namespace

Descriptor Descriptor::for_reading(const char* path, int more_flags) {
  Descriptor file;
  file.number_ = open_number(AT_FDCWD, path, O_RDONLY | more_flags);
  return file;
}

Descriptor open_descriptor(int folder, const char* path, int flags) {
  return Descriptor(open_number(folder, path, flags));
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = uninterrupted([&] { return write(descriptor, bytes.data(), bytes.size()); });
    if (count <= 0) return false;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

bool write_harmlessly(int descriptor, std::string_view bytes) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, &signals, &mask);
  sigset_t pending_before;
  sigpending(&pending_before);
  const bool written = write_all(descriptor, bytes);
  const int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;
  if (!written && sigismember(&pending_before, raised) == 0) {
    sigemptyset(&signals);
    sigaddset(&signals, raised);
    const timespec at_once{};
    uninterrupted([&] { return sigtimedwait(&signals, nullptr, &at_once); });
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return written;
}

std::string read_up_to(int descriptor, size_t limit) {
  std::string bytes;
  std::vector<char> buffer(4096);
  while (bytes.size() < limit) {
    const size_t wanted = std::min(buffer.size(), limit - bytes.size());
    const auto count = uninterrupted([&] { return read(descriptor, buffer.data(), wanted); });
    if (count <= 0) break;
    bytes.append(buffer.data(), static_cast<size_t>(count));
  }
  return bytes;
}

std::string read_kernel_file(const std::string& path) {
  const Descriptor file = Descriptor::for_reading(path.c_str());
  return file ? read_up_to(file.get(), size_t{64} << 20) : std::string();
}

uint64_t status_number(std::string_view status, std::string_view name) {
  const size_t at = status.find(concat({"\n", name, ":\t"}));
  if (at == std::string_view::npos) return 0;
  status.remove_prefix(at + name.size() + 3);
  return parse_number(status.substr(0, status.find_first_of("\t\n"))).value_or(0);
}

std::string read_link(const char* path) {
  std::vector<char> target(PATH_MAX);
  const auto length = readlink(path, target.data(), target.size());
  return length > 0 ? std::string(target.data(), static_cast<size_t>(length)) : std::string();
}

}  // namespace cleat::os
