#include "os/memory.h"
#include "os/windows/win32.h"
#include "trace/system.h"

namespace cleat::trace {

uint64_t thread_id() { return GetCurrentThreadId(); }

bool append_to_file(const std::string& path, std::string_view text) {
  const os::Handle file(CreateFileW(os::widen(path).c_str(), FILE_APPEND_DATA,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
  return file && os::write_all(file.get(), text);
}

void run_in_forked_children(void (* /*function*/)()) {}

size_t copy_readable(const void* from, void* to, size_t size) {
  return os::read_memory(from, to, size, 0);
}

}  // namespace cleat::trace
